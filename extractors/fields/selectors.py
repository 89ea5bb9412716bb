"""Users' CSS selectors and XPath expressions, in parsel's dialect, as XPath that any tree can be asked."""

import re
from typing import Any

_XPATH = re.compile(r"\(*(/|\.\.?(/|$)|@\w|(string|normalize-space|concat|count|substring[\w-]*|text)\()")
_QUOTED = "\"[^\"]*\"|'[^']*'"
_ROW = re.compile(rf"({_QUOTED})|(?<!/)(?<!tbody)(?<!thead)(?<!tfoot)/tr(?![\w-])")
_EXSLT = {"re": "http://exslt.org/regular-expressions", "set": "http://exslt.org/sets"}


def is_xpath(selector: str) -> bool:
    """How a selector is taken when the job does not say which kind it is."""
    return bool(_XPATH.match(selector))


def with_plain_spaces(selector: str) -> str:
    """CSS would take a pasted no-break space, or a full-width one, for part of a name."""
    return re.sub(f"({_QUOTED})|[\xa0\u3000]", lambda found: found[1] or " ", selector)


def from_css(selector: str) -> str:
    import cssselect
    import parsel

    try:
        return from_xpath(parsel.css2xpath(with_plain_spaces(selector)))
    except (cssselect.SelectorError, ValueError, RecursionError) as error:
        raise ValueError(f'"{selector}" is not a CSS selector ({error})') from None


def from_xpath(expression: str) -> str:
    """Pages are parsed as by a browser, which puts rows in a tbody. `table/tr` is made to find them too."""
    from lxml import etree

    try:
        result = compiled(expression)(etree.Element("html"))
    except (etree.XPathError, ValueError) as error:
        raise ValueError(f'"{expression}" is not an XPath expression ({error})') from None
    in_tbody = _ROW.sub(lambda found: found[1] or "/tbody/tr", expression)
    if in_tbody == expression:
        return expression
    if isinstance(result, list):
        return f"{expression} | {in_tbody}"
    return re.sub(r"(?<=table)/tr\b", "/tbody/tr", expression)


def from_either(selector: str) -> str:
    return from_xpath(selector) if is_xpath(selector) else from_css(selector)


def compiled(expression: str) -> Any:
    """A function from an lxml element to what the expression selects there."""
    import parsel  # noqa: F401  # defines has-class()
    from lxml import etree

    # Each namespace has its functions registered anew on every call.
    namespaces = {prefix: uri for prefix, uri in _EXSLT.items() if f"{prefix}:" in expression}
    return etree.XPath(expression, namespaces=namespaces, regexp="re" in namespaces, smart_strings=False)

"""Finds the nodes that a field, an item or a link is made from."""

import re
from collections.abc import Iterable
from typing import Any

import jmespath
import parsel
import regex

from longline.extractors.fields import selectors
from longline.extractors.fields.nodes import Element, Node, View, parse_json, source_of, text_of
from longline.extractors.fields.options import Source

_LOWER = "translate(@{}, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')"


class Picker:
    """A Source, compiled. Raises ValueError for a malformed selector.

    A bare selector is JMESPath where its scope is a JSON value, which it can be only if `within_data`.
    """

    def __init__(self, source: Source, *, within_data: bool = False) -> None:
        self._source = source
        self._xpath = self._json = self._bare_json = None
        if source.select:
            try:
                self._xpath = selectors.compiled(selectors.from_either(source.select))
            except ValueError:
                if not within_data:
                    raise
            try:
                self._bare_json = _jmespath(source.select) if within_data else None
            except ValueError:
                if self._xpath is None:
                    raise
        elif source.css:
            self._xpath = selectors.compiled(selectors.from_css(source.css))
        elif source.xpath:
            self._xpath = selectors.compiled(selectors.from_xpath(source.xpath))
        elif source.meta:
            name = source.meta.lower().replace("'", "")
            tests = (f"{_LOWER.format(each)} = '{name}'" for each in ("name", "property", "itemprop"))
            self._xpath = selectors.compiled(f"//meta[{' or '.join(tests)}]/@content")
        if source.json or source.jsonld:
            self._json = _jmespath(source.json or source.jsonld)
        self.gives_data = within_data or bool(self._json or source.regex)
        self.is_plain = self._xpath and not (self.gives_data or source.attr)

    def pick(self, view: View, scope: Node = None) -> list[Node]:
        """With no scope, in the whole page."""
        if self.is_plain and (scope is None or isinstance(scope, Element)):
            return self._select(view.root if scope is None else scope)
        source, query = self._source, self._json
        if source.value is not None:
            return [source.value]
        if source.source:
            scope = view.page.url if source.source == "url" else view.page.link.anchor
        elif isinstance(scope, regex.Match):
            scope = scope.groupdict() if scope.groupdict() and not source.regex else source_of(scope)
        elif scope is None and query and not source.jsonld:
            scope = view.data
        is_data = isinstance(scope, dict | list)
        if source.jsonld:
            nodes, query = _search(query, view.linked_data), None
        elif is_data and source.select:
            nodes = _search(self._bare_json, [scope]) if self._bare_json else []
        elif is_data and query:
            nodes, query = _search(query, [scope]), None
        elif scope is None:
            nodes = [view.root] if self._xpath else [view.page.text] if source.regex or query else [view.root]
        else:
            nodes = [source_of(scope) if source.regex and not (self._xpath or source.attr) else scope]
        if self._xpath and not (is_data and source.select):
            nodes = [found for node in nodes for found in self._select(_as_element(node))]
        if source.attr:
            nodes = [node.get(source.attr, "") for node in nodes if isinstance(node, Element)]
        if source.regex:
            nodes = [found for node in nodes for found in source.regex.find_all(text_of(node))]
        return _search(query, (parse_json(text_of(node)) for node in nodes)) if query else nodes

    def _select(self, element: Element) -> list[Node]:
        assert self._xpath
        found = self._xpath(element)
        if isinstance(found, list):
            return found
        return (
            [int(found) if isinstance(found, float) and found.is_integer() else found]
            if found == found
            else []
        )


def _as_element(node: Node) -> Element:
    return node if isinstance(node, Element) else parsel.Selector(source_of(node) or " ", type="html").root


def _jmespath(expression: str) -> Any:
    # JMESPath wants quotes round a key such as 标题, 1 or @type, which in a plain path can mean nothing else.
    if re.fullmatch(r"@?\w+(\.@?\w+)*", expression):
        expression = ".".join(f'"{key}"' for key in expression.split("."))
    try:
        return jmespath.compile(expression)
    except (ValueError, RecursionError):
        raise ValueError(f'"{expression}" is not a JMESPath expression') from None


def _search(query: Any, values: Iterable[Node]) -> list[Node]:
    found = []
    for value in values:
        try:
            result = query.search(value)
        except jmespath.exceptions.JMESPathTypeError:  # a function was given a key that this value lacks
            continue
        found += result if isinstance(result, list) else [result]
    return [each for each in found if each is not None]

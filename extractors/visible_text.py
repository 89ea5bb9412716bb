"""The text of an HTML tree as a reader sees it: a line for each block, with phrases whole.

The parser's own `to_text` is many times quicker than any walk in Python, but it lays out tables and lists,
and runs some blocks together. So the tree is first reduced to the elements that it renders plainly.
"""

import re
from typing import cast

from turbohtml import Element, Node, Text, XPath

_PLAIN = (
    "div,li,p,dd,dt,section,br,h2,h3,h1,h4,h5,h6,hr,nav,main,header,footer,article,aside,figure,figcaption"
)
_LAID_OUT = (
    "ul,td,tr,dl,th,table,tbody,thead,tfoot,caption,ol,dir,menu,blockquote,button,center,details,summary,dialog,"
    "address,fieldset,legend,form,hgroup,noscript,select,optgroup,option,search"
)
_PREFORMATTED = "pre,textarea,listing,plaintext,xmp"
_UNSEEN = "script,style,template,title,iframe,noembed,noframes,rp,rt"
# Unknown elements are inline, as in a browser. Naming the commonest first spares them the long test.
_INLINE = f"a,span,code,:not({_PLAIN},{_LAID_OUT},{_PREFORMATTED},{_UNSEEN},text)"
_BECOMES = {
    tag: replacement
    for tags, replacement in ((_LAID_OUT, "div"), (_PREFORMATTED, "pre"), (_UNSEEN, ""), ("text", "label"))
    for tag in tags.split(",")
}
_CHANGED = tuple(_BECOMES)

_HAN = (
    "\u2e80-\u312f\u3190-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"  # and kana: written unspaced
)
_QUOTES = "“”‘’…—·"
_HAN_LEAD_BYTES = (*range(0xE3, 0xEA), 0xEF, 0xF0)
_BREAK = "[ \t]*+\n[ \t\n]*+"
_BREAK_IN_PHRASE = re.compile(
    f"(?<=[{_HAN}]){_BREAK}(?=[{_HAN}{_QUOTES}])|(?<=[{_QUOTES}]){_BREAK}(?=[{_HAN}])"
)
_WITH_BREAKS = XPath("descendant-or-self::*[text()[contains(., '\n') and normalize-space()]]")


def visible_text(root: Element) -> str:
    """Takes the tree apart as it goes."""
    root.strip_tags(_INLINE)
    preformatted: list[Element] = []
    for element in list(root.iter_elements(_CHANGED, include_self=True)):
        becomes = _BECOMES[element.tag]
        if not becomes:
            element.clear()
        elif becomes == "label":  # in an SVG drawing, where nothing is a block
            element.append(Text(" "))
        else:
            element.tag = becomes
            if becomes == "pre" and not (preformatted and preformatted[-1] in element.ancestors):
                preformatted.append(element)
    for element in preformatted:
        for block in list(element.iter_elements()):
            block.insert_before(Text("\n"))
            block.insert_after(Text("\n"))
    text = root.to_text()
    if _may_hold_han(text) and _close_up_phrases(root):
        text = root.to_text()
    return "\n".join(filter(None, text.split("\n"))).replace("\xa0", " ").strip()


def one_line(text: str) -> str:
    """A title or a heading, with its white space collapsed."""
    return " ".join((_BREAK_IN_PHRASE.sub("", text) if "\n" in text else text).split())


def _may_hold_han(text: str) -> bool:
    if text.isascii():
        return False
    encoded = text.encode("utf-8", "replace")  # many times quicker to search than the text is
    return any(map(encoded.__contains__, _HAN_LEAD_BYTES))


def _close_up_phrases(root: Element) -> bool:
    """A line break in the source is a space between Latin words, but nothing within a Chinese phrase.

    One that stood alone between two elements, as in a menu, stays a space. Returns whether any was removed.
    """
    changed = False
    for parent in cast(list[Element], _WITH_BREAKS(root)):
        for node in () if parent.closest("pre") else parent.children:
            if isinstance(node, Text) and "\n" in (data := node.data) and not data.isspace():
                padded = _edge(node.previous_sibling)[-1] + data + _edge(node.next_sibling)[0]
                if (closed := _BREAK_IN_PHRASE.sub("", padded)[1:-1]) != data:
                    node.data, changed = closed, True
    return changed


def _edge(neighbour: Node | None) -> str:
    """A neighbouring text's first and last characters, as something that the pattern cannot remove."""
    data = neighbour.data if isinstance(neighbour, Text) else ""
    return (data[:1].strip() or ".") + (data[-1:].strip() or ".")

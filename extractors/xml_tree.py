"""Parses the XML that sites send: sitemaps, feeds and APIs' answers. Much of it is not well-formed."""

import codecs
import re
from typing import Any

from lxml import etree

from longline.core.page import Page

_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")
_LIMIT = re.compile("XML_PARSE_HUGE|huge text")  # libxml2's own, on depth and on the length of one text
_CDATA = re.compile(rb"(?s)(<!\[CDATA\[.*?(?:]]>|\Z))")


def parse_xml(page: Page, body: bytes) -> Any:
    """The root of as much as can be read. No entity is expanded, and nothing is fetched."""
    # Generators leave blank lines before the declaration, and ampersands in URLs unescaped.
    parts = _CDATA.split(page.within_tags(body, b"<&").strip())
    if not body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        parts[::2] = [_BARE_AMPERSAND.sub(b"&amp;", part) for part in parts[::2]]
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(b"".join(parts), parser)
    except etree.XMLSyntaxError:
        root = None
    if any(_LIMIT.search(error.message) for error in parser.error_log):
        page.mark_part_parsed()
    return etree.Element("empty") if root is None else root

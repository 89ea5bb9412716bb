"""The `pages` extractor, which the job's `pages:` section sets up."""

from typing import TYPE_CHECKING

from longline.core.contracts import Component, Context, Extractor
from longline.core.options import Zone
from longline.core.response import Response
from longline.extractors.links import forwarding
from longline.extractors.rules.attachments import (
    SaveAttachments,
    describe_attachment,
    is_attachment,
    is_linked_page,
)
from longline.extractors.rules.notes import Turn, carried_by
from longline.extractors.rules.options import PageRule
from longline.extractors.rules.summary import ListAlarm, RuleSummary
from longline.extractors.rules.turning import Turning
from longline.extractors.sitemaps import Sitemaps

if TYPE_CHECKING:
    from longline.core.page import Page
    from longline.extractors.rules.reader import RuleReader


class Pages(Extractor):
    """Applies to each page the first rule whose pattern is found in its URL."""

    name = "pages"
    before = "links"
    rules: list[PageRule]
    timezone: Zone | None = None

    @property
    def is_selective(self) -> bool:
        """Whether only the links that rules select are fetched."""
        return any(rule.follow is not None for rule in self.rules)

    def brings(self) -> list[Component]:
        brought: list[Component] = [RuleSummary(rules=[rule.name for rule in self.rules])]
        if any(rule.is_list for rule in self.rules):
            brought.append(ListAlarm())
        if any(rule.next for rule in self.rules):
            brought.append(Turning())
        if any(rule.attachments for rule in self.rules):
            brought.append(SaveAttachments())
        return brought

    def field_names(self) -> list[str]:
        own = [name for rule in self.rules if rule.save for name in rule.fields]
        carried = [name for rule in self.rules for follow in rule.follow or () for name in follow.fields]
        return [*own, *carried, *(["attachments"] if any(rule.attachments for rule in self.rules) else [])]

    def start(self, context: Context) -> None:
        from longline.extractors.rules.reader import RuleReader

        self._readers = [RuleReader(rule, self.timezone) for rule in self.rules]
        self._selective = self.is_selective
        self._takes_files = self._selective or any(rule.attachments for rule in self.rules)

    def wants(self, response: Response) -> bool:
        return self._takes_files or _is_readable(response)

    def extract(self, page: "Page") -> None:
        if self._selective and _is_forwarded(page):
            return
        reader = self._reader_of(page)
        # A URL is fetched once, so a notice that another lists among its files must still give its fields.
        if is_attachment(page.link) and not (reader and reader.rule.match and is_linked_page(page)):
            describe_attachment(page)
            page.discover = False
            return
        if reader:
            reader.read(page)
        else:
            page.explanation.append("no rule matches this URL")
            if (carried := carried_by(page.link)) or page.link.chosen:
                page.record.fields |= carried
                if not _is_readable(page.response):
                    page.record.title = page.record.text = page.link.anchor
        if self._selective:
            page.discover = False

    def _reader_of(self, page: "Page") -> "RuleReader | None":
        if not _is_readable(page.response):
            return None
        for reader in self._readers:
            if reader.rule.covers(page.url):
                return reader
        # A list's later pages often come from a script at another address.
        turn = Turn.of(page.link)
        return next((reader for reader in self._readers if turn and reader.rule.name == turn.rule), None)


class NoSitemaps(Sitemaps):
    """Stands in for `sitemaps` when rules choose the links. A feed is then a page like any other."""

    errands = False

    def wants(self, response: Response) -> bool:
        return False


def _is_forwarded(page: "Page") -> bool:
    """No rule would select a meta refresh, so it is taken for the redirect that it is."""
    source = page.link
    href = None if Turn.of(source) else forwarding(page)
    link = page.follow(href, anchor=source.anchor, cost=0, data=source.data, chosen=True) if href else None
    if link and link.url == page.url:
        page.links.pop()
    elif link:
        page.explanation.append(f"it forwards to {link.url}")
        page.end("forwards")
    return page.ended


def _is_readable(response: Response) -> bool:
    if response.is_html or response.type.startswith("text/"):
        return not response.body.startswith((b"%PDF", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    return response.type.endswith(("json", "/xml", "+xml", "javascript")) or (
        not response.type and response.body.lstrip()[:1] in (b"{", b"[", b"<")
    )

"""What the frontier knows of each host, and of each origin (a scheme on a host) with its robots.txt."""

import msgspec

from longline.core.lease import Errand, Outcome, Release
from longline.core.link import Hop, Link, fingerprint
from longline.core.status import describe
from longline.frontier.database import Database, Space
from longline.frontier.gate import PATIENCE, SET_ASIDE, Gate
from longline.frontier.health import Health, is_ominous
from longline.frontier.queue import Queue

_ROBOTS_LIFE = 24 * 3600.0  # RFC 9309, section 2.4


class HostNote(msgspec.Struct, array_like=True):
    """The part of a host's state that outlives a run."""

    witness: str = ""
    asked_to_wait_until: float = 0.0
    pass_number: int = 0
    pages: int = 0
    bytes: int = 0


class Host:
    __slots__ = (
        "_database",
        "address",
        "gate",
        "health",
        "idle_workers",
        "name",
        "note",
        "origins",
        "trouble",
    )

    def __init__(self, name: str, database: Database, pass_number: int) -> None:
        self.name = name
        self._database = database
        stored = database.get(Space.HOST + name.encode())
        self.note = msgspec.msgpack.decode(stored, type=HostNote) if stored else HostNote()
        if self.note.pass_number != pass_number:
            self.note.pass_number, self.note.pages, self.note.bytes = pass_number, 0, 0
        self.gate = Gate()
        self.gate.pause(self.note.asked_to_wait_until)
        self.health = Health(self.note.witness)
        self.origins: list[Origin] = []
        self.address = ""
        self.trouble = "it asked us to wait"
        """Why it is paused, if it is."""
        self.idle_workers: list[int] = []
        """Workers that hold an idle connection to it, once for each."""

    def released(self, release: Release, now: float) -> None:
        self.address = release.address or self.address
        if release.retry_after:
            self.note.asked_to_wait_until = max(self.note.asked_to_wait_until, now + release.retry_after)
            self.save()

    def page_ended(self, link: Link, status: int, asked: float) -> set[bytes]:
        """Returns the URLs that failed through no fault of their own."""
        if is_ominous(status):
            return self.health.failed(asked, link.key)
        if status > 0 and status != 429:
            self.health.answered(asked, link.url if status == 200 and link.method == "GET" else "")
            if self.health.witness and not self.note.witness:
                self.save()
        return set()

    def probe_ended(self, outcome: Outcome, now: float) -> set[bytes]:
        """Returns the URLs that failed through no fault of their own."""
        if not is_ominous(outcome.status):
            self.health.probe_answered()
            return set()
        wronged, pause = self.health.probe_failed()
        self.gate.pause(now + pause)
        what = "it seems to have blocked us" if outcome.status == 403 else "it seems to be down"
        self.trouble = (
            f"{what} ({outcome.error or describe(outcome.status)}, even for a page that it served before)"
        )
        self.save()
        return wronged

    def save(self) -> None:
        self.note.witness = self.health.witness
        self._database.put(Space.HOST + self.name.encode(), msgspec.msgpack.encode(self.note))


class Origin:
    __slots__ = (
        "_database", "_has_robots", "_robots_link", "closed_until", "crawl_delay", "errand_crashes", "errand_out",
        "held", "host", "last_retry",
        "listed", "queue", "robots_tries", "robots_until", "trouble", "wakes_at",
    )  # fmt: skip

    def __init__(self, queue: Queue, host: Host, database: Database) -> None:
        self.queue = queue
        self.host = host
        self.listed: bytes | None = None
        """The rank under which it is among the ready origins."""
        self.wakes_at = 0.0
        self.held = 0
        """Its URLs that wait for their queue key."""
        self.last_retry = 0.0
        """When the last of its URLs that failed is to be tried again."""
        self.errand_out = False
        self.robots_until = self.closed_until = self.crawl_delay = 0.0
        self.robots_tries = self.errand_crashes = 0
        self.trouble = ""
        """Why it is closed, if it is."""
        self._database = database
        self._robots_link: Link | None = None
        self._has_robots = False
        host.origins.append(self)

    def errand(self, errand: Errand, cause: Link | None) -> Link:
        if errand is Errand.ROBOTS and self._robots_link:
            return self._robots_link
        url = f"{self.queue.origin}/robots.txt" if errand is Errand.ROBOTS else self.host.health.witness
        link = Link(url, Hop.PREREQUISITE, cost=0, key=fingerprint(url), hops=1, path=Hop.PREREQUISITE)
        if cause:
            link.descend_from(cause)
        return link

    def is_away(self, now: float) -> bool:
        """Whether it is to be left alone for so long that a run should not wait. A job's own delay is not that."""
        if self._robots_link:  # it waits for the host to which its robots.txt redirects
            return self.wakes_at > now + PATIENCE
        return max(self.closed_until, self.host.gate.paused_until) > now + PATIENCE

    def robots_text(self) -> str:
        """Kept on disk: a hundred thousand of them would not fit in memory."""
        return (self._database.get(self._robots_key()) or b"").decode() if self._has_robots else ""

    def robots_ended(self, outcome: Outcome, now: float) -> None:
        if outcome.robots is not None:
            self._has_robots = bool(outcome.robots.text)
            if self._has_robots:
                self._database.put(self._robots_key(), outcome.robots.text.encode())
            self.crawl_delay = min(outcome.robots.delay, _ROBOTS_LIFE)
            self.robots_until = now + _ROBOTS_LIFE
            self.robots_tries, self._robots_link = 0, None
        elif outcome.redirect:
            self._robots_link, _ = outcome.redirect
        else:
            cause = outcome.error or describe(outcome.status)
            self.trouble = cause if outcome.status < 0 else f"robots.txt could not be fetched: {cause}"
            self.robots_tries += 1
            self._robots_link = None
            self.closed_until = now + (SET_ASIDE if outcome.retry_in is None else outcome.retry_in)

    def _robots_key(self) -> bytes:
        return Space.ROBOTS + self.queue.origin.encode()

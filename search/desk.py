"""The search service of a server: many askers, one pass at a time.

    async with Desk(folders) as desk:
        results = await desk.ask(Request("robots", site="example.com", since="2027-01", facets=True))
        record = await desk.record(id=results.hits[0].id)     # or url=...; None if there is none

Open it in the event loop that will use it. Pass what a visitor sent as the Request's values. Make the Request
inside the same `try`, since it checks them too.

    QueryError      a 400: malformed, too large or too costly. The message is fit for a visitor
    Busy            a 429: too many are waiting. So is this message
    LonglineError   any other is a 503, and may name files: log it, and show a visitor none of it

Cancel the task that awaits `ask` when its client goes away, and the query costs nothing more.
`Results.warnings` is for the visitor. `Results.damage` names files, so the desk logs it and leaves it empty.
Records that were fetched with credentials do not exist for a desk, unless it is made with `private=True`.
"""

import asyncio
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Self

from longline.core.errors import LonglineError, QueryError
from longline.core.record import Record
from longline.scanner.labels import is_private, record_id
from longline.scanner.pool import Forks, Pool
from longline.scanner.request import Request, Results
from longline.scanner.searcher import Searcher
from longline.scanner.shares import cut
from longline.scanner.stored import Stored

MOST_WAITING = 256
MOST_QUERY_CHARS = 1_000
MOST_HITS = 100
MOST_DEPTH = 10_000
"""The greatest `offset + limit`."""


class Busy(LonglineError):
    """Too many queries are waiting."""


class Desk:
    def __init__(
        self,
        folders: Iterable[str | os.PathLike[str]],
        pool: Pool | None = None,
        *,
        private: bool = False,
        history: bool = False,
        workers: int | None = None,
        most_waiting: int = MOST_WAITING,
    ) -> None:
        """With no `pool`, it starts and ends `workers` scanning processes of its own, one a core by default."""
        self._folders, self._private, self._most_waiting = list(folders), private, most_waiting
        self._searcher = Searcher(self._folders, pool or Forks(1), public=not private, history=history)
        self.waiting = 0
        """How many queries have been asked and not yet answered."""
        self.passes = 0

    async def __aenter__(self) -> Self:
        """Raises FolderError for a folder that cannot be searched."""
        cut(self._folders, 1 << 40)
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    async def ask(self, request: Request) -> Results:
        if len(request.query) > MOST_QUERY_CHARS:
            raise QueryError(f"a query may have {MOST_QUERY_CHARS:,} characters at most")
        if request.limit is None or request.limit > MOST_HITS or request.offset + request.limit > MOST_DEPTH:
            raise QueryError(f"ask for {MOST_HITS} hits at most, among the first {MOST_DEPTH:,}")
        if self.waiting >= self._most_waiting:
            raise Busy("too many searches are waiting; try again in a moment")
        self.waiting += 1
        try:
            [outcome] = await asyncio.to_thread(self._searcher.run, [self._searcher.plan(request)])
        finally:
            self.waiting -= 1
        self.passes += 1
        if isinstance(outcome, QueryError):
            raise outcome
        return replace(outcome, damage=[])

    async def record(self, *, id: str = "", url: str = "") -> Record | None:
        """The record with a hit's `id`, or else the newest with this URL."""
        return await asyncio.to_thread(self._record, id, url)

    def _record(self, id: str, url: str) -> Record | None:
        from longline.core.record_xml import decode

        found = None
        for share in cut(self._folders, 1 << 40):
            for block in share:
                with block.mapped() as (data, ranges):
                    for start, end in ranges:
                        while start < end:
                            stored = Stored(data, start, start := data.find(b"\n", start) + 1)
                            wanted = record_id(stored) == id if id else stored.url == url
                            if wanted and (self._private or not is_private(stored)):
                                found = decode(data[stored.start : stored.end])
        return found

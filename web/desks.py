"""The server's two search desks: one over the present pages, and one over every article in the news logs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Iterable
from contextlib import aclosing, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, FastAPI, HTTPException, Request

from longline.core.folder import JobFolder
from longline.core.record import Record
from longline.core.store import STORE
from longline.scanner import request as scanner
from longline.scanner.desk import Desk
from longline.web.settings import Settings

_Answer = TypeVar("_Answer")
_log = logging.getLogger("longline.web")


class Desks:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pages, self._news = _Seat(settings, history=False), _Seat(settings, history=True)

    @asynccontextmanager
    async def lifespan(self, app: FastAPI) -> AsyncIterator[None]:
        for folder in self._settings.folders:
            if not (_has_store(folder) or JobFolder(folder).in_use()):
                _log.warning("%s has no XML records, so it is left out of the search until it has", folder)
        async with aclosing(self._pages), aclosing(self._news):
            await self._pages.over(self._settings.folders)
            yield

    @property
    def pages(self) -> Desk:
        """The desk that answered last, for its counters."""
        assert self._pages.desk
        return self._pages.desk

    async def ask(self, question: scanner.Request) -> scanner.Results:
        return await (await self._pages.over(self._settings.folders)).ask(question)

    async def record(self, *, id: str, url: str) -> Record | None:
        return await (await self._pages.over(self._settings.folders)).record(id=id, url=url)

    async def ask_news(self, question: scanner.Request, folders: Iterable[Path]) -> scanner.Results:
        return await (await self._news.over(folders)).ask(question)


class _Seat:
    """A desk's folders are fixed. When one gains its first record, log or archive, a new desk takes over."""

    def __init__(self, settings: Settings, *, history: bool) -> None:
        self._settings, self._history = settings, history
        self._folders: list[Path] = []
        self._changing = asyncio.Lock()
        self._leaving: dict[Desk, asyncio.Task[None]] = {}
        self.desk: Desk | None = None

    async def over(self, folders: Iterable[Path]) -> Desk:
        async with self._changing:
            stored = list(filter(_has_store, folders))
            if self.desk is None or stored != self._folders:
                opened = await self._new_desk(stored).__aenter__()
                if self.desk:
                    self._leaving[self.desk] = asyncio.create_task(self._dismiss(self.desk))
                self.desk, self._folders = opened, stored
            return self.desk

    async def aclose(self) -> None:
        await asyncio.gather(*self._leaving.values())
        if self.desk:
            await self.desk.__aexit__()

    async def _dismiss(self, desk: Desk) -> None:
        while desk.waiting:
            await asyncio.sleep(0.1)
        await desk.__aexit__()
        del self._leaving[desk]

    def _new_desk(self, folders: list[Path]) -> Desk:
        chosen = self._settings
        pools = None
        if chosen.cluster is not None:
            from longline.engine.cluster.scan_pool import ScanPool

            pools = partial(ScanPool, chosen.cluster, folders, _log.warning)
        return Desk(
            folders,
            pools,
            private=chosen.show_private,
            history=self._history,
            workers=chosen.workers,
            most_waiting=chosen.most_waiting,
        )


def _has_store(folder: Path) -> bool:
    return (folder / STORE).is_dir()


async def _desks(request: Request) -> Desks:
    desks: Desks = request.app.state.desks
    return desks


OpenDesks = Annotated[Desks, Depends(_desks)]


async def while_connected(request: Request, work: Awaitable[_Answer]) -> _Answer:
    """Await a desk's answer, but withdraw the question if its asker hangs up."""

    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    answer, gone = asyncio.ensure_future(work), asyncio.create_task(hang_up())
    try:
        await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise HTTPException(499, "The client closed the connection.")
        return answer.result()
    finally:
        answer.cancel()
        gone.cancel()

"""The server's two search desks: one over the present pages, and one over every article in the news logs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import Depends, FastAPI, HTTPException, Request

from longline.core.errors import FolderError
from longline.core.folder import JobFolder
from longline.core.store import live_spans
from longline.scanner.desk import Desk
from longline.web.settings import Settings

_Answer = TypeVar("_Answer")
_log = logging.getLogger("longline.web")


class Desks:
    pages: Desk

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._closing = AsyncExitStack()
        self._news: dict[tuple[Path, ...], Desk] = {}
        self._opening = asyncio.Lock()

    @asynccontextmanager
    async def lifespan(self, app: FastAPI) -> AsyncIterator[None]:
        async with self._closing:
            self.pages = await self._open(tuple(filter(_searchable, self._settings.folders)))
            yield

    async def news(self, folders: tuple[Path, ...]) -> Desk:
        """Opened on first use, and again in the rare case that a folder has gained a log or an archive."""
        async with self._opening:
            if folders not in self._news:
                self._news[folders] = await self._open(folders, history=True)
        return self._news[folders]

    async def _open(self, folders: tuple[Path, ...], *, history: bool = False) -> Desk:
        chosen = self._settings
        pools = None
        if chosen.cluster is not None:
            from longline.engine.cluster.scan_pool import ScanPool

            pools = partial(ScanPool, chosen.cluster, folders, _log.warning)
        desk = Desk(
            folders,
            pools,
            private=chosen.show_private,
            history=history,
            workers=chosen.workers,
            most_waiting=chosen.most_waiting,
        )
        return await self._closing.enter_async_context(desk)


def _searchable(folder: Path) -> bool:
    """A job that writes no XML still has a console."""
    try:
        live_spans(JobFolder(folder))
    except FolderError as error:
        _log.warning("%s, so it is left out of the search", error)
        return False
    return True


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

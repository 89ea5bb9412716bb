"""The news of every served folder, as one."""

import asyncio
import heapq
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path

import numpy as np
from fastapi import HTTPException
from numpy.typing import NDArray

from longline.analysis.news_archive import folders_with_news
from longline.analysis.news_log import NEWS_LOG, Mention, NewsItem, NewsLog
from longline.core.errors import QueryError
from longline.core.folder import JobFolder
from longline.scanner.request import Request
from longline.subscribing import EVERY_MATCH, matched_urls
from longline.web.desks import Desks
from longline.web.settings import Settings

_LISTS_KEPT = 32


@dataclass(frozen=True, slots=True)
class Article(NewsItem):
    """All of its text is as it was crawled: escape it wherever it is shown."""

    job: int
    """Its folder's place among those served, from 1. Articles are numbered within their job."""


@dataclass(frozen=True, slots=True)
class Articles:
    total: int
    articles: list[Article]


class Newsstand:
    """A folder may gain its log while we run, so each call looks again. Those not `async` read the disk."""

    def __init__(self, settings: Settings, desks: Desks) -> None:
        self._settings, self._desks = settings, desks
        # Both read every article, which takes half a second for 100,000. Their first argument is only a key.
        self._counted = lru_cache(1)(lambda _: self._count())
        self._listed = lru_cache(_LISTS_KEPT)(
            lambda _, category, by_story: self._list(None, category, by_story)
        )

    def __bool__(self) -> bool:
        return bool(self._folders())

    def categories(self) -> dict[str, int]:
        return self._counted(self._versions())

    def article(self, job: int, number: int) -> Article:
        with self._log(job) as log:
            return _in_job(job, log.article(number))

    def timeline(self, job: int, number: int) -> list[Mention]:
        """The story that has this article, in brief, earliest first."""
        with self._log(job) as log:
            return log.timeline(number)

    def story(self, job: int, number: int, *, limit: int, offset: int) -> Articles:
        with self._log(job) as log:
            steps = log.timeline(number)
            items = log.articles(step.number for step in steps[offset : offset + limit])
        return Articles(len(steps), [_in_job(job, item) for item in items])

    async def latest(self, query: str, category: str, *, by_story: bool, limit: int, offset: int) -> Articles:
        """Newest first. An article that several jobs have is given once."""
        urls = None
        if query:
            folders = [
                each for path in self._folders().values() for each in folders_with_news(JobFolder(path))
            ]
            urls = matched_urls(await self._desks.ask_news(Request(query, **EVERY_MATCH), folders))
        return await asyncio.to_thread(self._latest, urls, category, by_story, slice(offset, offset + limit))

    def _latest(self, urls: list[str] | None, category: str, by_story: bool, page: slice) -> Articles:
        if urls is None:
            places = self._listed(self._versions(), category, by_story)
        else:
            places = self._list(urls, category, by_story)
        logs = self._logs()
        shown = [_in_job(job, logs[job].article(number)) for job, number in places[page].tolist()]
        return Articles(len(places), shown)

    def _list(self, urls: list[str] | None, category: str, by_story: bool) -> NDArray[np.int32]:
        """A row of job and number for each article."""
        logs = self._logs()
        if category:
            logs = {job: log for job, log in logs.items() if log.category_named(category)}
            if not logs:
                raise HTTPException(404, "There is no such category.")
        lists = [
            [(entry, job) for entry in log.entries(category=category or None, urls=urls, by_story=by_story)]
            for job, log in logs.items()
        ]
        places: dict[str, tuple[int, int]] = {}
        for entry, job in heapq.merge(*lists, key=lambda pair: -pair[0].time):
            places.setdefault(entry.url, (job, entry.number))
        return np.array(list(places.values()), np.int32)

    def _count(self) -> dict[str, int]:
        counts = Counter[str]()
        for log in self._logs().values():
            counts.update(log.categories())
        return dict(sorted(counts.items()))

    def _versions(self) -> Hashable:
        return tuple((job, log.version()) for job, log in self._logs().items())

    @contextmanager
    def _log(self, job: int) -> Iterator[NewsLog]:
        try:
            yield self._logs()[job]
        except (KeyError, QueryError):
            raise HTTPException(404, "There is no such article.") from None

    def _folders(self) -> dict[int, Path]:
        return {job: path for job, path in enumerate(self._settings.folders, 1) if (path / NEWS_LOG).exists()}

    def _logs(self) -> dict[int, NewsLog]:
        public = not self._settings.show_private
        return {job: NewsLog(JobFolder(path), public=public) for job, path in self._folders().items()}


def _in_job(job: int, item: NewsItem) -> Article:
    return Article(job=job, **{field.name: getattr(item, field.name) for field in fields(item)})

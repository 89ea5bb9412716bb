"""Longline's public names. Each is imported on first use, so that `import longline` costs nothing."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from longline.analysis.news_log import NewsItem as NewsItem
    from longline.articles import extract_article as extract_article
    from longline.articles import extract_list as extract_list
    from longline.core.contracts import AppendingWriter as AppendingWriter
    from longline.core.contracts import Canonicaliser as Canonicaliser
    from longline.core.contracts import Context as Context
    from longline.core.contracts import Extractor as Extractor
    from longline.core.contracts import Fill as Fill
    from longline.core.contracts import Observer as Observer
    from longline.core.contracts import Order as Order
    from longline.core.contracts import Processor as Processor
    from longline.core.contracts import QueuePolicy as QueuePolicy
    from longline.core.contracts import Remark as Remark
    from longline.core.contracts import Rule as Rule
    from longline.core.contracts import Schedule as Schedule
    from longline.core.contracts import Shelf as Shelf
    from longline.core.contracts import Transport as Transport
    from longline.core.contracts import Verdict as Verdict
    from longline.core.contracts import Writer as Writer
    from longline.core.errors import ClusterError as ClusterError
    from longline.core.errors import CrawlError as CrawlError
    from longline.core.errors import FolderError as FolderError
    from longline.core.errors import JobError as JobError
    from longline.core.errors import LonglineError as LonglineError
    from longline.core.errors import QueryError as QueryError
    from longline.core.hooks import hookimpl as hookimpl
    from longline.core.lease import Lease as Lease
    from longline.core.lease import Outcome as Outcome
    from longline.core.link import Hop as Hop
    from longline.core.link import Link as Link
    from longline.core.options import Duration as Duration
    from longline.core.options import Options as Options
    from longline.core.options import Size as Size
    from longline.core.page import Page as Page
    from longline.core.pattern import Pattern as Pattern
    from longline.core.record import Record as Record
    from longline.core.response import Response as Response
    from longline.core.visits import Visits as Visits
    from longline.crawling import run as run
    from longline.engine.status import Summary as Summary
    from longline.exporting import export as export
    from longline.extractors.article.reading import Article as Article
    from longline.jobs.job import Job as Job
    from longline.jobs.job import Section as Section
    from longline.ranking import Ranks as Ranks
    from longline.ranking import rank as rank
    from longline.reading import read as read
    from longline.scanner.request import Hit as Hit
    from longline.scanner.request import Results as Results
    from longline.searching import search as search
    from longline.searching import search_many as search_many
    from longline.subscribing import News as News
    from longline.writers.exporting import Exported as Exported

_HOMES = {
    "core.contracts": "AppendingWriter Canonicaliser Context Extractor Observer Order Processor QueuePolicy "
    "Fill Remark Rule Schedule Shelf Transport Verdict Writer",
    "core.lease": "Lease Outcome",
    "core.link": "Hop Link",
    "core.options": "Duration Options Size",
    "core.page": "Page",
    "core.visits": "Visits",
    "jobs.job": "Job Section",
    "core.pattern": "Pattern",
    "core.response": "Response",
    "articles": "extract_article extract_list",
    "extractors.article.reading": "Article",
    "crawling": "run",
    "engine.status": "Summary",
    "core.errors": "LonglineError JobError FolderError CrawlError ClusterError QueryError",
    "core.hooks": "hookimpl",
    "core.record": "Record",
    "reading": "read",
    "exporting": "export",
    "writers.exporting": "Exported",
    "ranking": "rank Ranks",
    "subscribing": "News",
    "analysis.news_log": "NewsItem",
    "scanner.request": "Hit Results",
    "searching": "search search_many",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> object:
    if name == "testing":
        return importlib.import_module("longline.testing")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'longline' has no attribute {name!r}")
    return getattr(importlib.import_module(f"longline.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__

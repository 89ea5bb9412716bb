"""Job folders to serve."""

from datetime import UTC, datetime

import msgspec

import longline
from tests.jobs import newsroom
from tests.search.stores import page, write_store
from tests.server import Site


def university(path):
    """25 notices about 招生 on two sites, of which the last 5 are PDFs from 2020, and one page in English."""
    notices = [
        page(
            f"http://{'grad' if number % 5 == 0 else 'www'}.example.edu/notice/{number}",
            f"本校第{number}批硕士研究生招生即将开始。\n请按时报名。",
            f"研究生招生通知（{number}）",
            category="通知" if number <= 3 else "公告",
        )
        for number in range(1, 26)
    ]
    old = {"type": "application/pdf", "fetched": datetime(2020, 5, 1, tzinfo=UTC)}
    notices[20:] = [msgspec.structs.replace(notice, **old) for notice in notices[20:]]
    library = page("http://www.example.edu/library", "The library opens at eight.", "Library hours")
    return write_store(path, [*notices, library])


def daily(path):
    """Three editions of the newsroom, really crawled: 11 articles and a reprint, with two stories."""
    site = Site({})
    try:
        for number in (1, 2, 3):
            site.pages = newsroom.edition(number)
            longline.run(newsroom.job(site), path)
    finally:
        site.stop()
    return path

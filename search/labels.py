"""What a search page knows a record by: its site, type, category and date, and whether it is private."""

import zlib
from collections import Counter
from typing import NamedTuple

import numpy as np

from longline.core.errors import QueryError
from longline.scanner.census import Census, Mask
from longline.scanner.request import FACETS, Request
from longline.scanner.stored import Stored
from longline.scanner.values import as_date


class Labels(NamedTuple):
    site: str
    type: str
    category: str
    date: str


def labels_of(record: Stored) -> Labels:
    dates = map(as_date, record.values("fields.published") + record.values("fetched"))
    category = next(iter(record.values("fields.category")), "")
    return Labels(record.site, record.values("type")[0], category, next(filter(None, dates), "")[:10])


def is_private(record: Stored) -> bool:
    return bool(record.values("marks.credentials"))


def record_id(record: Stored) -> str:
    return f"{zlib.crc32(record.url.encode()):08x}{zlib.crc32(record.data[record.start : record.end]):08x}"


class Filters:
    def __init__(self, request: Request) -> None:
        self._request, self._since, self._until = request, _day(request.since), _day(request.until) + "~"

    def apply(self, census: Census, matching: Mask) -> dict[str, dict[str, int]]:
        request = self._request
        counts: dict[str, dict[str, int]] = {name: Counter() for name in FACETS if request.facets}
        if counts or request.site or request.type or request.category or request.since or request.until:
            records = np.flatnonzero(matching)
            for record, labels in zip(
                records, census.read(records, labels_of, Labels("", "", "", "")), strict=True
            ):
                failed = {
                    name for name in FACETS if getattr(request, name) not in ("", getattr(labels, name))
                }
                dated = self._since <= labels.date <= self._until
                matching[record] = dated and not failed
                for name in counts:
                    if dated and failed <= {name} and (value := getattr(labels, name)):
                        counts[name][value] += 1
        return counts


def _day(text: str) -> str:
    if not text or (len(text) == 4 and text.isdigit()):
        return text
    if not (day := as_date(text)):
        raise QueryError("a date must be written as 2027-01-31, 2027-01 or 2027")
    return day[:10]

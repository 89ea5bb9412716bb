"""A job's seeds: written in the job, or streamed from a file."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from longline.core.errors import JobError
from longline.core.options import Options
from longline.core.text_files import read_lines
from longline.core.urls import typed_credentials, typed_url

_URL_LIKE = re.compile(
    r"\w+://|(localhost|\[[\da-f:]+\]|[\w-]+(\.[\w-]+)+\.?)(:\d+)?([/?#]|$)", re.IGNORECASE
)
_MOST_TITLE_ROWS = 10


class SeedUrl(str):
    """A URL with any user and password taken out of it, so that they reach no log."""

    credentials: tuple[str, str] | None = None


def seed_url(text: str) -> SeedUrl:
    if re.search(r"[\s,，;；]https?://", text) and "?" not in text:
        raise ValueError("one URL (separate several with `, ` inside [brackets])")
    seed = SeedUrl(typed_url(text))
    seed.credentials = typed_credentials(text) if "@" in text else None
    return seed


class Seeds(Options):
    """Where the crawl starts: a URL, a list of them, or `{file: urls.txt}`."""

    urls: list[Annotated[SeedUrl, seed_url]] = []
    """The scheme may be left out."""
    file: Path | None = None
    """One URL a line, or a table with a column of URLs. Empty lines and those starting with # are skipped."""

    def __iter__(self) -> Iterator[str]:
        yield from map(str, self.urls)
        if self.file:
            seeds = read_seeds(self.file)
            if not (first := next(seeds, None)):
                raise JobError(f"{self.file} holds no URLs")
            yield first
            yield from seeds

    def signature(self) -> str:
        """Changes when the seeds do, and is quick even for a long file."""
        stat = self.file.stat() if self.file else None
        return repr((self.urls, stat and (str(self.file), stat.st_size, stat.st_mtime_ns)))


def read_seeds(file: Path) -> Iterator[str]:
    lines = read_lines(file, JobError)
    head = list(itertools.islice(lines, 3 * _MOST_TITLE_ROWS))
    reader = csv.reader(itertools.chain(head, lines), delimiter=_separator(head, file))
    column = None
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if not any(cells) or cells[0].startswith("#"):
                continue
            if (
                column is None
                and (column := _url_column(cells)) is None
                and reader.line_num <= _MOST_TITLE_ROWS
            ):
                continue
            cell = cells[column or 0] if (column or 0) < len(cells) else ""
            if cell:
                yield _seed(re.sub(r"\s+#.*", "", cell), f"{file}:{reader.line_num}")
    except csv.Error as error:
        raise JobError(f"{file}:{reader.line_num}: {error}") from None


def _seed(cell: str, where: str) -> str:
    try:
        seed = seed_url(cell) if _URL_LIKE.match(cell) else None
    except ValueError:
        seed = None
    if seed is None:
        raise JobError(f'{where}: "{"***" if "@" in cell else cell[:100]}" is not one http or https URL')
    if seed.credentials:
        raise JobError(f"{where}: a seed file cannot hold a password; give it as fetch.auth under `sites`")
    return str(seed)


def _url_column(cells: list[str]) -> int | None:
    found = [
        index
        for index, cell in enumerate(cells)
        if _URL_LIKE.match(cell) and not re.fullmatch(r"\d+\.\d+", cell)
    ]
    return min(found, key=lambda index: "://" not in cells[index], default=None)


def _separator(head: Iterable[str], file: Path) -> str:
    """URLs may hold commas and semicolons, so those separate columns only in what is plainly a table."""
    lines = [line.strip(' "') for line in head if line.strip() and not line.lstrip().startswith("#")]
    is_table = file.suffix.lower() == ".csv" or any(not _URL_LIKE.match(line) for line in lines)
    data = [line for line in lines if "." in line or "://" in line]
    for separator in "\t,;|" if is_table else "\t":
        if data and all(separator in line for line in data):
            return separator
    return "\t"

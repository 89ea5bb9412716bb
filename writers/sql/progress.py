"""Keeps the SQL feed's note of its progress true when `compact` moves records and drops old ones."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from longline.core.errors import FolderError
from longline.core.folder import JobFolder, Span, replace_file
from longline.core.store import STORE

if TYPE_CHECKING:
    from longline.writers.sql.feed import Progress

_PROGRESS = "sql/progress.json"


def check(folder: JobFolder, superseded: int) -> None:
    """The feed learns from old records which rows are gone, as a run ends. They must stay until it has."""
    if (progress := _progress(folder)) and progress.superseded < superseded and not _fed_to_the_end(folder):
        raise FolderError(
            f"the last run in {folder.path} did not finish updating its SQL table; run the job again first"
        )


def follow(
    folder: JobFolder,
    replaced: list[str],
    moves: list[tuple[Span, Span]],
    place_of: Callable[[Span], Span | None],
) -> None:
    """`moves` are in stored order. Doing this twice changes nothing."""
    if not (progress := _progress(folder)):
        return
    sent = progress.sent
    reached: dict[str, int] = {}
    for old, new in moves:
        # What follows a record that was not sent is sent again, which does no harm.
        if reached.setdefault(new.file, new.start) == new.start:
            reached[new.file] += max(min(sent.get(old.file, 0), old.end) - old.start, 0)
    for name in replaced:
        sent.pop(name, None)
    progress.sent = {name: end for name, end in reached.items() if name.startswith(f"{STORE}/")} | sent
    progress.refused = [(place, reason) for span, reason in progress.refused if (place := place_of(span))]
    progress.superseded = 0
    replace_file(folder.path / _PROGRESS, msgspec.json.encode(progress))


def _progress(folder: JobFolder) -> "Progress | None":
    if not (folder.path / _PROGRESS).exists():
        return None
    from longline.writers.sql.feed import Progress  # and with it SQLAlchemy

    return msgspec.json.decode((folder.path / _PROGRESS).read_bytes(), type=Progress)


def _fed_to_the_end(folder: JobFolder) -> bool:
    try:
        status = msgspec.json.decode(folder.status_file.read_bytes())
    except (OSError, msgspec.DecodeError):
        return False
    # Remarks are made only when a run has ended in good order.
    remarks = [remark["text"] for remark in status["remarks"] if remark["text"].startswith("sql:")]
    ended = bool(remarks) or status["phase"] not in ("running", "paused")
    return ended and not any(text.endswith("run again to send the rest") for text in remarks)

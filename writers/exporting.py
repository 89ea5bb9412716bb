"""Writes a job folder's present records through any writer that works from records."""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from longline.core import record_xml, store
from longline.core.contracts import AppendingWriter, Remark
from longline.core.folder import JobFolder
from longline.core.record import Record
from longline.writers import markdown
from longline.writers.columns import page_identity
from longline.writers.file_tree import FileTree
from longline.writers.sql.writer import SqlWriter


class Export:
    def __init__(self, folder: JobFolder, warn: Callable[[str], None], *, history: bool = False) -> None:
        self._folder = folder
        self._spans = store.live_spans(folder, history=history)
        self._warn = warn
        self.count = 0

    def to_file(self, writer: AppendingWriter, file: BinaryIO) -> None:
        if type(writer).expect is not AppendingWriter.expect:
            writer.expect(self._field_names())
        file.write(writer.opening())
        for record in self._records():
            file.write(writer.serialize(record))
        file.write(writer.footer)

    def to_markdown(self, root: Path) -> None:
        tree = FileTree(root)
        try:
            for _, records in itertools.groupby(self._records(), page_identity):
                markdown.save(tree, list(records))
        finally:
            tree.close()

    def to_database(self, writer: SqlWriter) -> list[Remark]:
        from longline.writers.sql.feed import Feed

        writer.expect(self._field_names())
        feed = Feed(writer, self._folder, remember=False)
        feed.deadline = time.monotonic() + writer.patience
        finishing = threading.Event()
        finishing.set()
        return feed.run(finishing)

    def _field_names(self) -> list[str]:
        names: dict[str, None] = {}
        for span in self._spans:
            for line in store.lines(self._folder, span):
                if b"<fields>" in line:
                    with contextlib.suppress(ValueError):  # reported on the second reading
                        names.update(dict.fromkeys(record_xml.decode(line).fields))
        return list(names)

    def _records(self) -> Iterator[Record]:
        for _, record in store.records(self._folder, self._spans, self._warn):
            self.count += 1
            yield record

"""A scanning process on a machine of the cluster."""

import contextlib
import os
import pickle
from collections import deque
from multiprocessing.connection import Connection
from typing import Any, NamedTuple


class Order(NamedTuple):
    job: int
    """One of another number ends the job before it."""
    directory: str
    task: bytes
    """Pickled. It comes with the first order of a job only."""
    items: list[tuple[int, Any]]
    """Each with its place among the job's items."""


class Reply(NamedTuple):
    job: int
    place: int
    result: Any
    error: Exception | None


def main(descriptor: int, copies: dict[str, str]) -> None:
    line: Connection[Any, Any] = Connection(descriptor)
    first, task, items = Order(0, "", b"", []), None, deque[tuple[int, Any]]()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            while not items or line.poll():
                order: Order = line.recv()
                if order.job != first.job:
                    first, task, items = order, None, deque()
                items += order.items
            place, item = items.popleft()
            try:
                if task is None:
                    with contextlib.suppress(OSError):  # then no folder was named by a relative path
                        os.chdir(first.directory)
                    task = pickle.loads(first.task)
                reply = pickle.dumps(Reply(first.job, place, task(item), None), pickle.HIGHEST_PROTOCOL)
            except Exception as error:
                reply = pickle.dumps(Reply(first.job, place, None, error))
            line.send_bytes(reply)
    os._exit(0)

"""A pool of processes that outlive a pass, for a server or a program that searches again and again.

They are started afresh and never forked, so the program may have threads. Each ends when its parent does.
"""

import os
import pickle
import queue
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

from longline.core.errors import LonglineError
from longline.scanner.pool import ATTEMPTS, DiedError, cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_BUFFER_BYTES = 1 << 20


class Residents:
    """Of n processes, each takes every nth item, and so meets the same shares at every pass.

    One map runs at a time. Its task is sent to each process once. A process is started when it is first
    needed, and again if it has died, or has ended after `idle_seconds` with nothing to do.
    """

    def __init__(self, processes: int | None = None, *, nice: int = 0, idle_seconds: float = 0) -> None:
        self.processes = processes or cores()
        self._arguments = [str(nice), str(idle_seconds)]
        self._residents: dict[int, _Resident] = {}
        self._mapping, self._changing = threading.Lock(), threading.Lock()
        self._job = self._interrupted = 0
        self._closed = False

    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Generator[Result, None, None]:
        with self._mapping:
            self._job += 1
            stride = min(self.processes, len(items))
            owed = {turn: deque(range(turn, len(items), stride)) for turn in range(stride)}
            replies: dict[int, tuple[Any, Exception | None]] = {}
            deaths, pickled = [0] * len(items), pickle.dumps(task)

            def assign(turn: int) -> None:
                self._resident(turn).send((self._job, Path.cwd(), pickled, [items[at] for at in owed[turn]]))

            try:
                for turn in owed:
                    assign(turn)
                for index in range(len(items)):
                    while index not in replies:
                        turns = {self._residents[turn].line: turn for turn in owed if owed[turn]}
                        for turn in map(turns.__getitem__, wait(turns)):  # type: ignore[arg-type]
                            if (message := self._residents[turn].receive()) is None:
                                self._residents[turn].end()
                                deaths[owed[turn][0]] += 1
                                if deaths[owed[turn][0]] == ATTEMPTS:
                                    raise DiedError
                                assign(turn)
                            elif message[0] == self._job:
                                replies[owed[turn].popleft()] = message[1:]
                    result, error = replies.pop(index)
                    if error:
                        raise error
                    yield result
            except (KeyboardInterrupt, SystemExit):  # a message may be half read
                self._end_all()
                raise
            finally:
                for turn in owed.keys() & self._residents.keys():
                    if owed[turn]:
                        self._residents[turn].send((0, "", b"", []))

    def interrupt(self) -> None:
        """From any thread: end the processes wherever they are. The map that is running raises."""
        with self._changing:
            self._interrupted = self._job
            for resident in self._residents.values():
                resident.process.kill()

    def close(self) -> None:
        self._closed = True
        self.interrupt()
        with self._mapping:
            self._end_all()

    def _resident(self, turn: int) -> "_Resident":
        with self._changing:
            if self._closed or self._interrupted == self._job:
                raise LonglineError("the scan was interrupted")
            if turn in self._residents and self._residents[turn].process.poll() is not None:
                self._residents.pop(turn).end()
            if turn not in self._residents:
                self._residents[turn] = _Resident(self._arguments)
            return self._residents[turn]

    def _end_all(self) -> None:
        with self._changing:
            while self._residents:
                self._residents.popitem()[1].end()


class _Resident:
    def __init__(self, arguments: list[str]) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            with suppress(OSError):
                theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
            ours.setblocking(True)  # whatever default the program has set
            theirs.setblocking(True)
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), *arguments],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                process_group=0,  # Ctrl-C is for the parent to act on
            )
            self.line: Connection[Any, Any] = Connection(ours.detach())
        self.send(sys.path)

    def send(self, message: object) -> None:
        with suppress(OSError):  # its death shows when it is next heard from
            self.line.send(message)

    def receive(self) -> Any:
        """None if it has died."""
        try:
            return self.line.recv()
        except (EOFError, OSError):
            return None

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self.line.close()


def _serve(line: "Connection[Any, Any]", idle_seconds: float) -> None:
    """A newer job ends the one before it, at its next item."""
    jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                jobs.put(line.recv_bytes())
        finally:
            os._exit(0)

    sys.path[:] = line.recv()
    threading.Thread(target=listen, daemon=True).start()
    while True:
        job, directory, pickled, items = pickle.loads(jobs.get(timeout=idle_seconds or None))
        task = None
        for item in items:
            if not jobs.empty():
                break
            try:
                if task is None:
                    os.chdir(directory)
                    task = pickle.loads(pickled)
                reply = pickle.dumps((job, task(item), None), pickle.HIGHEST_PROTOCOL)
            except Exception as error:
                reply = pickle.dumps((job, None, error))
            line.send_bytes(reply)


if __name__ == "__main__":
    os.nice(int(sys.argv[2]))
    with suppress(queue.Empty, EOFError, OSError):
        _serve(Connection(int(sys.argv[1])), float(sys.argv[3]))
    os._exit(0)

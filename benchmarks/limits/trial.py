"""A limit, the probe that tries it, and the capped process in which a probe runs."""

import contextlib
import json
import os
import re
import resource
import signal
import tempfile
import traceback
from collections.abc import Callable
from typing import NamedTuple

from longline import LonglineError

MEMORY = 3_000_000_000
SECONDS = 90
_RSS_PER_MEGABYTE = 10**6 if os.uname().sysname == "Darwin" else 977


class Limit(NamedTuple):
    what: str
    """The first cell of its row."""
    value: float
    """From the product's own constant, where there is one."""
    probe: Callable[[float], str | None]
    """Gives the product an input of this size. Returns nothing if all was taken, and else what the user sees."""
    sign: str
    """A regular expression for what the user must see past the limit."""
    below: float
    past: float
    slow: str
    """Which trials the tests leave to the benchmark: "below", "both" or neither."""


class Result(NamedTuple):
    passed: bool
    seen: str
    seconds: float
    megabytes: int


LIMITS: list[Limit] = []


def limit(what, value, sign, *, below=None, past=None, slow=""):
    def register(probe):
        LIMITS.append(Limit(what, value, probe, sign, below or value, past or 10 * value, slow))
        return probe

    return register


def attempt(each: Limit, side: str) -> Result:
    """In a process of its own, in an empty folder."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as answer:
        if not (child := os.fork()):
            try:
                os.setpgrp()
                os.chdir(folder)
                json.dump(_capped(each.probe, getattr(each, side)), answer)
                answer.flush()
            finally:
                os._exit(0)
        _, status, usage = os.wait4(child, 0)
        if status:
            _end_group(child)
        answer.seek(0)
        is_orderly, seen = json.loads(answer.read() or f'[false, "killed by signal {status & 127}"]')
    passed = is_orderly and (not seen if side == "below" else bool(re.search(each.sign, seen)))
    return Result(passed, seen, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // _RSS_PER_MEGABYTE)


def _capped(probe, size):
    if os.uname().sysname == "Linux":  # macOS refuses
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    signal.alarm(SECONDS)
    try:
        return True, probe(size) or ""
    except LonglineError as error:
        return True, str(error)
    except Exception as error:
        return False, "".join(traceback.format_exception(error, limit=-2))


def _end_group(leader):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)

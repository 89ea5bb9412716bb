"""Made-up sites whose timing we control, served from another process that also keeps the score."""

import asyncio
import contextlib
import multiprocessing
import resource
import time
from collections import Counter
from dataclasses import dataclass, field

import uvloop

from benchmarks.sites import free_port


@dataclass
class Score:
    served: Counter = field(default_factory=Counter)  # by host
    refused: int = 0
    peak: Counter = field(default_factory=Counter)  # the most requests in flight at once, by host
    first: float = 0.0
    last: dict = field(default_factory=dict)  # when each host served its last page


def page(links, paragraphs):
    anchors = "".join(f'<li><a href="{link}">Read about {link}</a>' for link in links)
    text = "<p>Some <b>ordinary</b> words, and <span class=note>more of them</span>, to fill a line of the page.\n"
    return f"<!doctype html><meta charset=utf-8><title>A page</title><ul>{anchors}</ul>{text * paragraphs}".encode()


class _Connection(asyncio.Protocol):
    def __init__(self, behaviour, score, loads):
        self.behaviour, self.score, self.loads, self.received = behaviour, score, loads, b""

    def connection_made(self, transport):
        self.transport, self.host = transport, transport.get_extra_info("sockname")[0]

    def data_received(self, data):
        self.received += data
        if not self.received.endswith(b"\r\n\r\n"):
            return
        path, self.received = self.received.split(b" ", 2)[1].decode(), b""
        self.loads[self.host] += 1
        self.score.first = self.score.first or time.monotonic()
        self.score.peak[self.host] = max(self.score.peak[self.host], self.loads[self.host])
        delay, status, body = self.behaviour(self.host, path, self.loads[self.host])
        self.answered = False
        if delay:
            asyncio.get_running_loop().call_later(delay, self.answer, status, body)
        else:
            self.answer(status, body)

    def answer(self, status, body):
        if self.transport.is_closing():
            return
        self.answered = True
        self.loads[self.host] -= 1
        self.score.refused += status == 429
        if status == 200:
            self.score.served[self.host] += 1
            self.score.last[self.host] = time.monotonic()
        head = b"HTTP/1.1 %d X\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % (status, len(body))
        self.transport.write(head + body)

    def connection_lost(self, error):
        if not getattr(self, "answered", True):
            self.loads[self.host] -= 1


async def _serve(behaviour, hosts, port, pipe):
    loop, score, loads = asyncio.get_running_loop(), Score(), Counter()
    for host in hosts:
        await loop.create_server(lambda: _Connection(behaviour, score, loads), host, port, backlog=512)
    pipe.send(score)
    with contextlib.suppress(EOFError):
        while await loop.run_in_executor(None, pipe.recv):
            pipe.send(score)


def _main(*arguments):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    uvloop.run(_serve(*arguments))


@contextlib.contextmanager
def made_site(behaviour, hosts=("127.0.0.1",), port=None):
    """behaviour(host, path, requests in flight) gives (delay, status, body). Yields the port, and a score getter."""
    port, (ours, theirs) = port or free_port(), multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=_main, args=(behaviour, hosts, port, theirs))
    server.start()
    try:
        ours.recv()
        yield port, lambda: ours.send(True) or ours.recv()
    finally:
        server.kill()
        server.join()


def tree(path, pages, branches=20):
    """The page at a path of a site that is a tree of numbered pages, with /0 at its root."""
    if not path[1:].isdigit():
        return 404, b""
    first = int(path[1:]) * branches + 1
    return 200, page([f"/{child}" for child in range(first, min(first + branches, pages))], 20)

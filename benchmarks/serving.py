"""Times `longline serve` over HTTP: one query at a time, bursts of different queries, and a steady load.

    python -m benchmarks.search_corpus corpus
    python -m benchmarks.serving corpus/* [--only single burst load] [--seed N]

Each request asks for ten hits with snippets, and the counts for the filters. No query is asked twice, except
under the steady load. The clients run on the server's machine. Memory is anonymous memory, so Linux only.
"""

import argparse
import asyncio
import itertools
import json
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from benchmarks.serving_queries import KINDS, draw

LONGLINE = str(Path(sys.executable).with_name("longline"))
CLIENTS = 64
Queries = dict[str, Iterator[str]]


class Server(NamedTuple):
    pid: int
    port: int

    async def ask(self, query: str) -> tuple[int, float]:
        """The status, and the seconds from connecting to the last byte."""
        began = time.perf_counter()
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        target = f"/api/search?facets=true&q={quote(query)}"
        writer.write(f"GET {target} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n".encode())
        head, _, body = (await reader.read()).partition(b"\r\n\r\n")
        seconds, status = time.perf_counter() - began, int(head.split()[1])
        writer.close()
        if status == 200 and not json.loads(body)["hits"]:
            print(f"  nothing found for {query}")
        return status, seconds

    def megabytes(self) -> float:
        tasks = Path(f"/proc/{self.pid}/task").glob("*/children")
        family = [self.pid, *(child for task in tasks for child in task.read_text().split())]
        states = "".join(Path(f"/proc/{pid}/status").read_text() for pid in family)
        return sum(map(int, re.findall(r"RssAnon:\s*(\d+)", states))) / 1024


@asynccontextmanager
async def serving(folders: list[str]) -> AsyncIterator[Server]:
    began = time.perf_counter()
    process = await asyncio.create_subprocess_exec(
        LONGLINE, "serve", *folders, "--port", "0", stdout=asyncio.subprocess.PIPE
    )
    try:
        assert process.stdout
        port = re.search(rb":(\d+)/", await process.stdout.readline())
        assert port, "the server did not start"
        print(f"ready in {time.perf_counter() - began:.1f} s")
        yield Server(process.pid, int(port[1]))
    finally:
        process.terminate()
        await process.wait()


async def single(server: Server, queries: Queries, each: int) -> None:
    times: list[tuple[float, str]] = []
    for kind in KINDS:
        for query in itertools.islice(queries[kind], each):
            status, seconds = await server.ask(query)
            assert status == 200, query
            times.append((seconds, query))
        _report(kind, times[-each:])
    _report("all", times)
    print(f"{sum(seconds <= 0.3 for seconds, _ in times)} of {len(times)} within 300 ms")


async def burst(server: Server, queries: Queries, rounds: int) -> None:
    for name, kinds in {"of every kind": KINDS, "vocabulary and Chinese": (KINDS[0], KINDS[-1])}.items():
        times = []
        for _ in range(rounds):
            asked = [next(queries[kind]) for kind in itertools.islice(itertools.cycle(kinds), CLIENTS)]
            began = time.perf_counter()
            answers = await asyncio.gather(*map(server.ask, asked))
            times.append(time.perf_counter() - began)
            assert {status for status, _ in answers} == {200}
        print(f"{CLIENTS} at once, {name}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s")


async def load(server: Server, queries: Queries, seconds: float) -> None:
    asking = itertools.cycle(itertools.chain.from_iterable(zip(*queries.values(), strict=False)))
    answers: list[tuple[int, float]] = []
    end = time.monotonic() + seconds

    async def client() -> None:
        while time.monotonic() < end:
            answers.append(await server.ask(next(asking)))

    clients, memory = asyncio.gather(*(client() for _ in range(CLIENTS))), []
    for _ in range(6):
        readings = [await asyncio.sleep(seconds / 60, server.megabytes()) for _ in range(10)]
        memory.append(f"{statistics.median(readings):.0f}")
    await clients
    times = [taken for _, taken in answers]
    print(f"{CLIENTS} clients for {seconds:g} s: statuses {dict(Counter(status for status, _ in answers))}")
    print(f"  median {statistics.median(times):.2f} s, worst {max(times):.2f} s")
    print(f"  MB in all processes, in each sixth of the time: {', '.join(memory)}")


def _report(name: str, times: list[tuple[float, str]]) -> None:
    median, (worst, query) = statistics.median(seconds for seconds, _ in times), max(times)
    print(f"{name:24} median {median * 1000:4.0f} ms, worst {worst * 1000:4.0f} ms ({query})")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--only", nargs="+", choices=["single", "burst", "load"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=20, help="single queries of each kind")
    parser.add_argument("--rounds", type=int, default=3, help="bursts of each mix")
    parser.add_argument("--seconds", type=float, default=60, help="of steady load")
    options = parser.parse_args()
    drawn = draw(options.folders, options.seed, options.each + (options.rounds + 2) * CLIENTS)
    queries = {kind: iter(each) for kind, each in drawn.items()}
    async with serving(options.folders) as server:
        for part, size in ((single, options.each), (burst, options.rounds), (load, options.seconds)):
            if part.__name__ in (options.only or [part.__name__]):
                await part(server, queries, size)


if __name__ == "__main__":
    asyncio.run(main())

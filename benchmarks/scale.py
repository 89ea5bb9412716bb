"""Memory, rate and the time to resume, with millions of URLs, seeds or hosts. Linux only.

Each case's folder is built by `longline run` from a site on loopback, and each trial runs on a copy of it.
Hosts are named *.localhost, which libcurl takes for loopback without asking a name server.
"""

import argparse
import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks import peers
from benchmarks.made_sites import made_site, page
from benchmarks.sites import free_port

FAN = 1000  # links on each page that fills the queues
SIZES = {"urls": (1_000_000, 10_000_000), "hosts": (100_000,), "seeds": (1_000_000,)}
ROBOTS = b"User-agent: *\n" + b"".join(b"Disallow: /private/%d/\n" % number for number in range(40))
ARTICLE = page(["FIRST", "SECOND", *(f"/menu/#part{number}" for number in range(90))], 200)  # 25 KB


def behaviour(host, path, load):
    if path == "/robots.txt":
        return 0, 203, ROBOTS  # a 200 would count as a page
    if path.startswith("/lists/"):
        return 0, 200, page([f"/list/{n}/{FAN}" for n in range(int(path.removeprefix("/lists/")))], 0)
    if path.startswith("/list/"):
        _, _, section, count = path.split("/")
        return 0, 200, page([f"/{section}/some-words-of-a-title-{n}.html" for n in range(int(count))], 0)
    stem = path.removesuffix(".html").encode()
    return 0, 200, ARTICLE.replace(b"FIRST", stem + b"a.html").replace(b"SECOND", stem + b"b.html")


def seeds_of(case, size):
    """Each seed's host and path, and how many of them the build fetches."""
    if case == "urls":  # on a hundred hosts
        return [(number, f"/lists/{size // FAN // 100}") for number in range(100)], 100 + size // FAN
    if case == "hosts":  # with ten URLs waiting at each
        return [(number, "/list/0/10") for number in range(size)], size
    return [(number, "/index.html") for number in range(size)], min(size, 50_000)  # a host for each line


class Run:
    """`longline run`, watched from outside."""

    def __init__(self, home, folder, score, *settings):
        self._score, self._before = score, sum(score().served.values())
        options = [f"--set={setting}" for setting in settings]
        command = [*peers.LONGLINE, "run", home / "job.yaml", "--dir", folder, "--quiet", *options]
        self.started, self.memory = time.monotonic(), 0
        self.process = subprocess.Popen(command, start_new_session=True)

    def served(self):
        time.sleep(0.05)
        pid, kilobytes = self.process.pid, 0
        with contextlib.suppress(OSError):
            for each in [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]:
                status = Path(f"/proc/{each}/status").read_text()
                kilobytes += int((status.partition("RssAnon:")[2] or "0").split()[0])
        self.memory = max(self.memory, kilobytes / 1024)
        return sum(self._score().served.values()) - self._before

    def wait(self):
        while self.process.poll() is None:
            self.served()
        assert self.process.returncode == 0

    def first_page(self):
        while not self.served():
            assert self.process.poll() is None
        return time.monotonic() - self.started

    def rate(self, seconds):
        began, before = time.monotonic(), self.served()
        while time.monotonic() < began + seconds:
            after = self.served()
        return (after - before) / (time.monotonic() - began)

    def end(self, how=signal.SIGTERM):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, how)
        self.process.wait()


def build(case, size, home, port, score):
    seeds, fetched = seeds_of(case, size)
    (home / "seeds.txt").write_text("".join(f"http://site{n}.localhost:{port}{path}\n" for n, path in seeds))
    (home / "job.yaml").write_text(json.dumps({"seeds": {"file": "seeds.txt"}, **peers.FULL_SPEED}))
    shutil.rmtree(home / "built", ignore_errors=True)
    run = Run(home, home / "built", score, f"limits.pages={fetched}")
    try:
        first = run.first_page()
        run.wait()
    finally:
        run.end()
    queued = json.loads((home / "built/status.json").read_text())["queued"]
    disk = sum(file.stat().st_size for file in (home / "built/frontier").iterdir())
    (home / "built.txt").write_text(
        f"  built in {time.monotonic() - run.started:.0f} s (first page after {first:.1f} s) and {run.memory:.0f} MB:"
        f" {queued:,} URLs queued, {disk / (queued + fetched):.0f} bytes of frontier each"
    )


def link_or_copy(source, target):
    (os.link if source.endswith((".ldb", ".xml", ".bin")) else shutil.copy)(source, target)


def try_out(home, score, seconds):
    trials = [
        ("a new pass", signal.SIGTERM, []),
        ("resumed", signal.SIGKILL, []),
        ("after kill -9", signal.SIGTERM, []),
        ("scope changed", signal.SIGKILL, ["scope.exclude=[7.html]"]),
    ]
    with tempfile.TemporaryDirectory(dir=home) as folder:
        shutil.copytree(home / "built", folder, copy_function=link_or_copy, dirs_exist_ok=True)
        for name, ending, settings in trials:
            run = Run(home, folder, score, *settings)
            try:
                first, rate = run.first_page(), run.rate(seconds)
            finally:
                run.end(ending)
            print(f"  {name:14} first page after {first:4.1f} s, {rate:6,.0f} pages/s, {run.memory:4.0f} MB")


def measure(case, size, home, seconds):
    home.mkdir(parents=True, exist_ok=True)
    if not (home / "port").exists():
        (home / "port").write_text(str(free_port()))
    with made_site(behaviour, ("127.0.0.1", "::1"), int((home / "port").read_text())) as (port, score):
        if not (home / "built.txt").exists():
            build(case, size, home, port, score)
        print(f"{size:,} {case}\n{(home / 'built.txt').read_text()}")
        if seconds:
            try_out(home, score, seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", nargs="?", choices=SIZES, help="by default, all")
    parser.add_argument("--size", type=int, help="how many URLs, hosts or seeds")
    parser.add_argument("--keep", type=Path, help="a folder in which what is built is kept for the next time")
    parser.add_argument("--seconds", type=float, default=10, help="for each trial; with 0, it only builds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for case in [options.case] if options.case else SIZES:
            for size in [options.size] if options.size else SIZES[case]:
                measure(case, size, Path(options.keep or scratch, f"{case}-{size}"), options.seconds)

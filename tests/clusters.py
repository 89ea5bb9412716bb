"""A real Dask scheduler and real Dask workers, all on loopback."""

import contextlib
import json
import os
import signal
import subprocess
import sys

from tests.crawls import children_of, wait_until

_ON_LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


class Cluster:
    """`settings` are environment variables for every part. Each part logs to a file in `home`."""

    def __init__(self, home, protocol="tcp", settings=None):
        self.home = home
        self.protocol = protocol
        self.settings = settings or {}
        self.parts = []
        self.port = 0
        self.start_scheduler()

    def start_scheduler(self):
        """At the same address, if there has been one."""
        file = self.home / "scheduler.json"
        file.unlink(missing_ok=True)
        self.scheduler = self._start("scheduler", "--port", self.port, "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.port = int(self.address.rpartition(":")[2])

    def add(self, count=1, *options, env=None, wait=True):
        """Starts machines, and returns their processes."""
        options = ["--nthreads", 1, "--no-nanny", "--local-directory", self.home / "scratch", *options]
        machines = [self._start("worker", self.address, *options, env=env) for _ in range(count)]
        wait_until(lambda: not wait or all("Registered to" in each.log.read_text() for each in machines))
        return machines

    def logs(self):
        return "".join(part.log.read_text() for part in self.parts)

    def stop(self):
        for part in self.parts:
            kill(part)

    def _start(self, role, *options, env=None):
        log = self.home / f"{role}-{len(self.parts)}.log"
        line = [
            sys.executable,
            "-P",
            "-m",
            "dask",
            role,
            *options,
            *_ON_LOOPBACK,
            "--protocol",
            self.protocol,
        ]
        with log.open("w") as output:
            part = subprocess.Popen(
                list(map(str, line)),
                cwd=self.home,
                env=os.environ | self.settings | (env or {}),
                stdout=output,
                stderr=output,
            )
        part.log = log
        self.parts.append(part)
        return part


def signal_machine(machine, number):
    """The Dask worker and ours, as when a whole machine dies or is suspended."""
    for pid in [machine.pid, *children_of(machine)] if machine.poll() is None else ():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


@contextlib.contextmanager
def frozen(*machines):
    for machine in machines:
        signal_machine(machine, signal.SIGSTOP)
    try:
        yield
    finally:
        for machine in machines:
            signal_machine(machine, signal.SIGCONT)


def kill(machine):
    signal_machine(machine, signal.SIGKILL)
    machine.wait()

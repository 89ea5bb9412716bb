"""Real database servers for tests and benchmarks, each in a temporary folder and on a loopback port."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import sqlalchemy as sa

from longline.writers.sql.writer import database_url


class Database:
    def __init__(self, server, url):
        self.server, self.url = server, url
        self._engine = sa.create_engine(
            database_url(url), poolclass=sa.NullPool, isolation_level="AUTOCOMMIT"
        )

    def __call__(self, statement):
        with self._engine.connect() as connection:
            result = connection.execute(sa.text(statement))
            return [tuple(row) for row in result] if result.returns_rows else None


class Sqlite:
    serial = "INTEGER PRIMARY KEY"

    def __init__(self, folder):
        self._folder = folder

    def new_database(self):
        return Database(self, f"sqlite:///{self._folder}/test.db")


class _Server:
    serial = "SERIAL PRIMARY KEY"

    def __init__(self, program):
        self._program = program
        self._numbers = itertools.count()

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="longline-db-"))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        # Neither server runs as root.
        self._as = {"user": "nobody"} if os.getuid() == 0 else {}
        if self._as:
            shutil.chown(self.folder, "nobody")
        assert self._spawn(self.installer()).wait() == 0, (self.folder / "log").read_text()
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def _spawn(self, command):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **self._as)

    def start(self):
        self._process = self._spawn(self.command())
        self._admin = Database(self, self.url(self.first_database))
        while True:
            try:
                return self._admin("SELECT 1")
            except sa.exc.OperationalError:
                assert self._process.poll() is None, (self.folder / "log").read_text()
                time.sleep(0.05)

    def stop(self):
        self._process.send_signal(self.stop_signal)
        self._process.wait()

    def new_database(self):
        name = f"test{next(self._numbers)}"
        self._admin(f"CREATE DATABASE {name}")
        return Database(self, self.url(name))


class MariaDb(_Server):
    """With Latin-1 as its charset and no strict mode, like many an old server."""

    first_database, stop_signal = "mysql", signal.SIGTERM

    def installer(self):
        return [
            self._program("mariadb-install-db"),
            *self._settings(),
            "--auth-root-authentication-method=normal",
        ]

    def command(self):
        listening = [f"--port={self.port}", "--bind-address=127.0.0.1", f"--socket={self.folder}/socket"]
        return [self._program("mariadbd"), *self._settings(), *listening, "--sql-mode="]

    def _settings(self):
        return ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=16M"]

    def url(self, name):
        return f"mysql://root@127.0.0.1:{self.port}/{name}"


class PostgreSql(_Server):
    first_database, stop_signal = "postgres", signal.SIGINT

    def _find(self, name):
        return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None) or self._program(name)

    def installer(self):
        return [
            self._find("initdb"),
            "-D",
            "data",
            "-U",
            "test",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        ]

    def command(self):
        return [self._find("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def url(self, name):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

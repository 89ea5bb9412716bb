"""Keeps the frontier in step with the job: its seeds, its scope, and what a new pass fetches again."""

import itertools
import math
import tempfile
from collections import Counter
from collections.abc import Iterable

import msgspec
import xxhash

from longline.core.errors import JobError
from longline.core.folder import JobFolder, replace_file
from longline.core.lease import Rejection
from longline.core.link import Hop, Link
from longline.core.seeds import SeedRoots
from longline.core.status import Status
from longline.core.text_files import read_lines
from longline.core.urls import host_of
from longline.engine.review import Review
from longline.engine.tally import Tally
from longline.frontier.database import Space
from longline.frontier.entry import State
from longline.frontier.table import Table
from longline.jobs.job import Job, Limits
from longline.jobs.seeds import read_seeds
from longline.processors.scope import Scope

_SEEDS = Space.META + b"seeds"
_SCOPE = Space.META + b"scope"
_NOT_A_SEED = Rejection("seeds", Status.OUT_OF_SCOPE, logged=False)
_ADDED_HEADING = "# Seeds given to `longline add`. Delete one's line, and the next run leaves it out."


class Redirected(msgspec.Struct, array_like=True):
    """What is stored of a seed that the job does not name. Of one that it does, there is only the key."""

    url: str
    origin: str
    """The seed that redirected here."""


class Seeding:
    """Every step can be repeated, so one that a crash cuts short is simply done again."""

    def __init__(self, job: Job, folder: JobFolder, table: Table, scope: Scope, roots: SeedRoots) -> None:
        self._job = job
        self._table = table
        self._database = table.database
        self._scope = scope
        self._roots = roots
        self._own_seeds = job.seeds.signature()
        self._added_file = folder.added_seeds
        self._added = dict.fromkeys(read_seeds(self._added_file) if self._added_file.exists() else ())
        self.review = Review(table, self._judge)

    def prepare(self, *, refresh: bool, retry_failed: bool, woken: bool, now: float) -> Tally:
        """Resume the pass that was interrupted, or start the next. One that is `woken` rechecks nothing."""
        self._follow_job()
        tally = Tally.load(self._database)
        if tally.ended:
            if tally.number and not woken:
                self._recheck()
            tally = Tally(number=tally.number + 1, ended=False, began=now, woken=woken)
        if refresh and not tally.refreshed:
            self._requeue_all(State.DONE, State.FAILED)
            tally.refreshed = True
        elif retry_failed:
            self._requeue_all(State.FAILED)
        self._table.refreshing = tally.refreshed
        return tally

    def widen(self, urls: list[str]) -> None:
        """Add the operator's seeds, and bring back the rejected links that they put in scope."""
        if new := [url for url in dict.fromkeys(urls) if url not in self._added]:
            file = self._added_file
            lines = [*read_lines(file, JobError)] if file.exists() else [_ADDED_HEADING]
            replace_file(file, "".join(f"{line}\n" for line in lines + new).encode())
            self._added |= dict.fromkeys(new)
            self._database.put(_SEEDS, self._seeds_signature())
        for url in urls:
            self._add(self._seed(url))
        if self._roots.changed and self._table.counts.states[State.REJECTED]:
            self.review.begin(strict=False)

    def adopt(self, link: Link) -> None:
        """A seed has redirected here, so its links are in scope."""
        self._database.put(Space.RECHECK + link.key)
        if self._database.get(Space.SEED + link.key) is None:
            self._database.put(Space.SEED + link.key, msgspec.msgpack.encode(Redirected(link.url, link.seed)))
            self._roots.add(*self._scope.roots(link.url))

    def save_roots(self) -> dict[bytes, bytes]:
        """Returns the buckets of roots that have changed since the last time."""
        changed = {bucket: self._roots.buckets[bucket] for bucket in self._roots.changed}
        self._roots.changed.clear()
        for bucket, roots in changed.items():
            self._database.put(Space.SEED_ROOT + bucket, roots)
        return changed

    def is_wanted(self, link: Link) -> bool:
        """Whether a page that was fetched earlier is still within the job."""
        return self._judge(link) is None

    def _judge(self, link: Link) -> Rejection | None:
        if link.hops:
            return self._scope.judge(link)
        return None if self._is_seed(link.url) else _NOT_A_SEED

    def _is_seed(self, url: str) -> bool:
        return self._database.get(Space.SEED + self._scope.key(Link(url))) is not None

    def _seeds_signature(self) -> bytes:
        return _digest(self._own_seeds, [*self._added], self._scope.rooted)

    def _follow_job(self) -> None:
        job, database = self._job, self._database
        is_new = not any(self._table.counts.states)
        if database.get(_SEEDS) == self._seeds_signature():
            self._roots.buckets.update(database.scan(Space.SEED_ROOT))
        else:
            with tempfile.TemporaryFile("w+") as spool:  # a bad line must stop us before anything is changed
                spool.writelines(f"{url}\n" for url in itertools.chain(job.seeds, self._added))
                spool.seek(0)
                self._reseed(map(str.rstrip, spool))
        robots = [job.politeness.robots, *((site.match, site.politeness.robots) for site in job.sites)]
        if database.get(_SCOPE) != (signature := _digest(job.rules, robots)):
            database.put(_SCOPE, signature)
            if not is_new:
                self.review.begin(strict=True)
        self.review.step()

    def _reseed(self, urls: Iterable[str]) -> None:
        table, database = self._table, self._database
        database.delete(_SEEDS)
        database.delete(_SCOPE)
        for bucket, _ in database.scan(Space.SEED_ROOT):
            database.delete(Space.SEED_ROOT + bucket)
        former = {key for key, redirected in database.scan(Space.SEED) if not redirected}
        for link in map(self._seed, urls):
            if link.key in former:
                former.remove(link.key)
            else:
                self._add(link)
                table.commit_if_large()
        for key in former:
            self._drop(key)
        table.commit()
        for key, redirected in database.scan(Space.SEED):
            if redirected:
                seed = msgspec.msgpack.decode(redirected, type=Redirected)
                if self._is_seed(seed.origin):
                    self._roots.add(*self._scope.roots(seed.url))
                else:
                    self._drop(key)
        self.save_roots()
        database.put(_SEEDS, self._seeds_signature())

    def _seed(self, url: str) -> Link:
        """Its link. What it puts in scope is in scope from now on."""
        self._roots.add(*SeedRoots.of(url), *self._scope.roots(url))
        link = Link(url, Hop.SEED, seed=url)
        link.key = self._scope.key(link)
        return link

    def _add(self, seed: Link) -> None:
        seed.score = float(self._job.queue.order.score(seed, None))
        self._database.put(Space.SEED + seed.key)
        self._database.put(Space.RECHECK + seed.key)
        self._table.offer(seed)

    def _drop(self, key: bytes) -> None:
        self._database.delete(Space.SEED + key)
        self._database.delete(Space.RECHECK + key)
        self._table.commit_if_large()

    def _recheck(self) -> None:
        """Seeds and list pages go first, but take only half of a limit that left other pages waiting."""
        self._table.commit()
        limits = self._job.limits if self._table.counts.states[State.QUEUED] else Limits()
        total, by_host = 0, Counter[str]()
        for key, _ in self._database.scan(Space.RECHECK):
            if (entry := self._table.get(key)) and entry.state in (State.DONE, State.FAILED):
                total += 1
                by_host[host := host_of(entry.link.url) if limits.host_pages else ""] += 1
                too_many = 2 * total > (limits.pages or math.inf) or 2 * by_host[host] > (
                    limits.host_pages or math.inf
                )
                self._table.requeue(entry, -math.inf if too_many else None)
                self._table.commit_if_large()

    def _requeue_all(self, *states: State) -> None:
        """Those in these states, and any that robots.txt refused, since it may have changed."""
        for entry in self._table.entries():
            if entry.state in states or (
                entry.state is State.DONE and entry.status == Status.REFUSED_BY_ROBOTS
            ):
                self._table.requeue(entry)


def _digest(*settings: object) -> bytes:
    return xxhash.xxh3_128_digest(ascii(settings).encode())

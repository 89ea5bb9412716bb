"""Answering any number of requests in one pass: sharing out the scan, and merging what comes back."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from longline.analysis.standing import Standing
from longline.analysis.words import Splitter
from longline.core.errors import QueryError
from longline.scanner.census import Ints
from longline.scanner.groups import Groups
from longline.scanner.hits import Place, Wanted, read_hits
from longline.scanner.pool import Forks, Pool
from longline.scanner.query import fields_of
from longline.scanner.ranking import Matches, Statistics
from longline.scanner.request import FACETS, Group, Hit, Request, Results
from longline.scanner.shares import Block, cut
from longline.scanner.syntax import parse
from longline.scanner.tally import Answer, Plan, Scan

SHARE_BYTES = 16 << 20
SPARE_MATCHES = 20_000
"""Kept beyond those asked for, when a query has so many that the worst are dropped by their score so far."""

_HITS_A_TASK = 25


class Searcher:
    """Searches some job folders as they are at each call. They may still be crawling."""

    def __init__(
        self,
        folders: Iterable[str | os.PathLike[str]],
        pool: Pool | None = None,
        share_bytes: int = SHARE_BYTES,
        *,
        history: bool = False,
        public: bool = False,
    ) -> None:
        self._history, self._public = history, public
        self._folders = [os.fspath(folder) for folder in folders]
        self._pool, self._share_bytes = pool or Forks(), share_bytes
        self._splitter = Splitter.of_jobs(self._folders)

    def plan(self, request: Request) -> Plan:
        """Raises QueryError for a malformed query, before it can spoil a pass that others share."""
        return Plan(request, parse(request.query, self._splitter))

    def run(self, plans: Sequence[Plan]) -> list[Results | QueryError]:
        """Each plan's results, or the error if it sorts or groups by a field that no record has."""
        outcomes, absent = self._pass(plans)
        # Only the data can tell `author:knuth` from `localhost:8080`. The second kind costs another pass.
        again = {at: names for at, plan in enumerate(plans) if (names := fields_of(plan.tree) & absent)}
        if again:
            as_text = [
                Plan(plans[at].request, parse(plans[at].request.query, self._splitter, absent))
                for at in again
            ]
            for (at, names), results in zip(again.items(), self._pass(as_text)[0], strict=True):
                notes = [
                    f'no record has a field "{name}", so it was searched for as text'
                    for name in sorted(names)
                ]
                outcomes[at] = replace(results, warnings=results.warnings + notes)
        return [
            QueryError(f'no record has a field "{min(names)}"')
            if (names := plan.request.columns & absent)
            else results
            for plan, results in zip(plans, outcomes, strict=True)
        ]

    def _pass(self, plans: Sequence[Plan]) -> tuple[list[Results], set[str]]:
        """The results, and the fields that were named but are in no record."""
        shares = cut(self._folders, self._share_bytes, history=self._history)
        blocks = [block for share in shares for block in share]
        scan = Scan(plans, self._public)
        numbers = {term: number for number, term in enumerate(scan.terms)}
        standing = Standing(self._folders)
        merges = [_Merge(plan, [numbers[term] for term in plan.terms], blocks, standing) for plan in plans]
        whole, absent, damage = Statistics(0, 0, np.zeros(len(numbers), np.int64)), set(scan.fields), []
        tallies = (tally for tallies in self._pool.map(scan, shares if plans else []) for tally in tallies)
        for block, tally in enumerate(tallies):
            whole = Statistics(
                whole.records + tally.records, whole.size + tally.size, whole.having + tally.having
            )
            absent -= tally.fields
            damage += tally.damage
            for number, answer in tally.answers.items():
                merges[number].add(block, answer, whole)
        hits = self._read([merge.page(whole) for merge in merges])
        results = [
            merge.results(found, whole.records, damage) for merge, found in zip(merges, hits, strict=True)
        ]
        return results, absent if whole.records else set()

    def _read(self, pages: list[Wanted]) -> list[list[Hit | str]]:
        tasks = [
            (number, page._replace(places=page.places[start : start + _HITS_A_TASK]))
            for number, page in enumerate(pages)
            for start in range(0, len(page.places), _HITS_A_TASK)
        ]
        hits: list[list[Hit | str]] = [[] for _ in pages]
        for (number, _), found in zip(
            tasks, self._pool.map(read_hits, [task for _, task in tasks]), strict=True
        ):
            hits[number] += found
        return hits


class _Merge:
    """One query's answers so far."""

    def __init__(self, plan: Plan, terms: list[int], blocks: list[Block], standing: Standing) -> None:
        self._blocks, self._standing = blocks, standing
        self._plan, self._terms = plan, np.array(terms, np.int64)
        self._total = self._kept = 0
        self._parts: list[Matches] = []
        self._groups = Groups(plan.request)
        self._facets: dict[str, Counter[str]] = {name: Counter() for name in FACETS if plan.request.facets}

    def add(self, block: int, answer: Answer, whole: Statistics) -> None:
        self._total += answer.total
        for name, counts in answer.facets.items():
            self._facets[name].update(counts)
        if answer.groups:
            self._groups.merge(answer.groups)
        if answer.matches:
            answer.matches.rows[:, 0] = block
            self._parts.append(answer.matches)
            self._kept += len(answer.matches.rows)
        if self._plan.needed and self._kept > 2 * (keep := self._plan.needed + SPARE_MATCHES):
            matches, order = self._ordered(whole)
            self._parts, self._kept = [matches.only(order[:keep])], keep

    def page(self, whole: Statistics) -> Wanted:
        request, places = self._plan.request, []
        if self._parts:
            matches, order = self._ordered(whole)
            order = order[request.offset : self._plan.needed]
            scores = self._scores(matches, whole)[order].tolist()
            having = dict(zip(sorted(order.tolist()), matches.only(order).terms(), strict=True))
            for row, score in zip(order.tolist(), scores, strict=True):
                block, start, end, _ = matches.rows[row].tolist()
                terms = [self._plan.terms[term] for term in having[row]]
                places.append(Place(self._blocks[block], start, end, score, terms))
        return Wanted(places, tuple(request.fields))

    def results(self, found: list[Hit | str], scanned: int, damage: list[str]) -> Results:
        hits = [hit for hit in found if isinstance(hit, Hit)]
        lost = [warning for warning in found if isinstance(warning, str)]
        query, groups = self._plan.request.query, self._groups.finish()
        facets = {
            name: [Group(value, count, {}) for value, count in counts.most_common(50)]
            for name, counts in self._facets.items()
        }
        damage = list(dict.fromkeys(damage + lost))
        return Results(query, self._total - len(lost), hits, groups, scanned, [], damage, facets)

    def _ordered(self, whole: Statistics) -> tuple[Matches, Ints]:
        matches, plan = Matches.joined(self._parts), self._plan
        if plan.by_score:
            return matches, np.argsort(-self._scores(matches, whole), kind="stable")
        return matches, matches.by_keys(list(plan.request.sort))

    def _scores(self, matches: Matches, whole: Statistics) -> NDArray[np.float64]:
        standing = np.ones(len(matches.rows))
        if self._standing:
            numbers, starts = matches.rows[:, 0], matches.rows[:, 1]
            for number in np.unique(numbers).tolist():
                block, rows = self._blocks[number], slice(*numbers.searchsorted((number, number + 1)))
                standing[rows] = self._standing.factors(block.folder, block.file, starts[rows])
        return matches.scores(whole._replace(having=whole.having[self._terms]), standing)

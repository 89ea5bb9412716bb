"""Search's task for a pool: everything that the queries of a pass need to know about one share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from longline.scanner.census import Census, Ints, Mask
from longline.scanner.evaluation import Evaluation
from longline.scanner.groups import Groups
from longline.scanner.labels import Filters, is_private
from longline.scanner.query import Equals, Node, Question, Text, fields_of, ranking_terms, walk
from longline.scanner.ranking import Matches
from longline.scanner.request import Request
from longline.scanner.shares import Block, Share
from longline.scanner.stored import BUILT_IN, Stored, occurs
from longline.scanner.terms import Vocabulary
from longline.scanner.values import sort_value


class Plan:
    """A request with its query parsed."""

    def __init__(self, request: Request, tree: Node) -> None:
        self.request, self.tree = request, tree
        self.filters = Filters(request)
        self.terms = ranking_terms(tree)
        self.phrases = [node.whole for node, wanted in walk(tree) if wanted and isinstance(node, Question)]
        self.needed = None if request.limit is None else request.limit and request.offset + request.limit
        """How many of the best matches must be kept."""
        self.by_score = bool(self.terms) and not request.sort


class Answer(NamedTuple):
    """One query's part of a tally."""

    total: int
    matches: Matches | None
    groups: Groups | None
    facets: dict[str, dict[str, int]] = {}


@dataclass(slots=True)
class Tally:
    """What one block holds."""

    records: int
    size: int
    having: Ints
    """How many records match each of `Scan.terms`."""
    answers: dict[int, Answer]
    """By the number of each plan that has a match here."""
    fields: set[str]
    """Those of the fields named that occur here."""
    damage: list[str]


class Scan:
    def __init__(self, plans: Sequence[Plan], public: bool) -> None:
        self._plans, self._public = plans, public
        nodes = (node for plan in plans for node, _ in walk(plan.tree))
        self._vocabulary = Vocabulary(
            dict.fromkeys(node for node in nodes if isinstance(node, Text | Equals))
        )
        self.terms = list(dict.fromkeys(term for plan in plans for term in plan.terms))
        named = {name for plan in plans for name in fields_of(plan.tree) | plan.request.columns}
        self.fields = named - BUILT_IN - {"site"}

    def __call__(self, share: Share) -> list[Tally]:
        return [self._tally(block) for block in share]

    def _tally(self, block: Block) -> Tally:
        with block.mapped() as (data, ranges):
            census = Census(data, ranges, self._vocabulary)
            evaluation = Evaluation(census)
            having = np.array([len(evaluation.postings(term)[0]) for term in self.terms], np.int64)
            everything = np.ones(len(census), bool)
            if self._public:
                everything[:] = census.read(np.arange(len(census)), lambda each: not is_private(each), False)
            answers = {}
            for number, plan in enumerate(self._plans):
                matching = evaluation.matches(plan.tree, everything)
                if matching.any():
                    facets = plan.filters.apply(census, matching)
                    answers[number] = _answer(plan, evaluation, matching)._replace(facets=facets)
            fields = {name for name in self.fields if any(occurs(name, data, *each) for each in ranges)}
            size = sum(end - start for start, end in ranges)
            damage = [block.damage(census.starts[record]) for record in sorted(census.damaged)]
            return Tally(int(everything.sum()), size, having, answers, fields, damage)


def _answer(plan: Plan, evaluation: Evaluation, matching: Mask) -> Answer:
    census, request = evaluation.census, plan.request
    records = census.sound(np.flatnonzero(matching))
    groups = Groups(request) if request.group_by or request.stats else None
    if groups:
        census.read(records, groups.count, None)
    if plan.needed == 0:
        return Answer(len(records), None, groups)
    rows = np.zeros((len(records), 4), np.int64)
    rows[:, 1], rows[:, 2] = census.starts[records], census.ends[records]
    for phrase in plan.phrases:
        rows[:, 3] += evaluation.mask(evaluation.postings(phrase)[0])[records]
    keys = [census.read(records, partial(_key, name), None) for name in request.sort]
    matches = Matches(rows, _frequencies(plan, evaluation, records), keys)
    if not plan.by_score:
        matches = matches.only(matches.by_keys(list(request.sort))[: plan.needed])
    return Answer(len(records), matches, groups)


def _frequencies(plan: Plan, evaluation: Evaluation, records: Ints) -> Ints:
    if not plan.terms:
        return np.empty((0, 3), np.int64)
    row_of = np.full(len(evaluation.census), -1)
    row_of[records] = np.arange(len(records))
    having, weights = zip(*map(evaluation.postings, plan.terms), strict=True)
    table = np.empty((sum(map(len, having)), 3), np.int64)
    table[:, 0] = row_of[np.concatenate(having)]
    table[:, 1] = np.arange(len(having)).repeat(list(map(len, having)))
    table[:, 2] = np.concatenate(weights)
    kept: Ints = table[table[:, 0] >= 0]
    return kept


def _key(name: str, record: Stored) -> Any:
    values = map(sort_value, filter(None, record.column(name.lstrip("-"))))
    return (max if name.startswith("-") else min)(values, default=None)

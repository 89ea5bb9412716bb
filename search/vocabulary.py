"""The terms of all the queries of a pass, and how each will be found.

A term is one or more pieces. A piece is found by its rarest stretch, its anchor, in each of the ways in which
that may be spelled; whatever lies round the anchor is then checked in place.
"""

import threading
from collections.abc import Iterable
from functools import lru_cache
from mmap import mmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longline.scanner.anchors import anchors
from longline.scanner.automaton import ID_BITS, Automaton
from longline.scanner.query import Equals, Text
from longline.scanner.sample import Sample
from longline.scanner.sieve import REACH, Shape, Sieve
from longline.scanner.surroundings import Surroundings
from longline.scanner.terms import RARE_LETTERS, Piece, pieces_of, usual_variants, words_of

Ints = NDArray[np.int64]

_WORDS_TRIED = 8
_SHORT = 4
_ESCAPE_PARTS = {b"amp": b"&", b"lt": b"&", b"gt": b"&", b"10": b"&#"}
_NOT_LETTER = frozenset(byte for byte in range(256) if not bytes([byte]).isalpha())
_NOT_ALPHANUMERIC = _NOT_LETTER - frozenset(b"0123456789")

# What the two ways of finding cost, in milliseconds a gigabyte. A rate is hits in a thousand bytes.
_AUTOMATON, _AUTOMATON_HIT, _AUTOMATON_NEAR_HIT = 260, 370, 25
_AUTOMATON_SHORT = {1: 500, 2: 120}
_SIEVE, _SIEVE_SPELLING, _SIEVE_HIT = 600, 60, 30
_MOST_SIEVED = 32
_LEAST_SIEVED_BLOCK = 1 << 19


class Spelling(NamedTuple):
    stored: bytes
    begins_word: bool = False
    ends_word: bool = False


class Anchor(NamedTuple):
    spellings: list[Spelling]
    rate: float
    surroundings: Surroundings | None
    """None if the anchor is the whole piece."""


class Vocabulary:
    def __init__(self, terms: Iterable[Text | Equals], sample: Sample, *, notice_rare: bool) -> None:
        """`notice_rare` adds the rare forms of the terms' letters to what is looked for."""
        self.pieces = {term: pieces_of(term) for term in terms}
        """The pieces that a record must have to match each term."""
        distinct = dict.fromkeys(piece for pieces in self.pieces.values() for piece in pieces)
        self.anchors = {piece: anchor_of(piece, sample) for piece in distinct}
        spellings = dict.fromkeys(each for anchor in self.anchors.values() for each in anchor.spellings)
        letters = set(b"".join(spelling.stored for spelling in spellings))
        rare = [Spelling(rare) for rare, plain in RARE_LETTERS.items() if plain[0] in letters]
        self.has_letters, self.rare = bool(rare), rare if notice_rare else []
        self._sieved = _worth_sieving([*spellings, *self.rare], sample)
        self._others = [each for each in (*spellings, *self.rare) if each not in self._sieved]
        self._automaton = Automaton(list(map(_expression, self._others)), literal=False, caseless=True)

    def find(self, data: mmap, ranges: list[tuple[int, int]]) -> dict[Spelling, Ints]:
        """Where each spelling that occurs begins, in order. Some of these places are inside other words."""
        found = {}
        if self._sieved:
            sieve, array = _sieve(self._sieved, threading.get_ident()), np.frombuffer(data, np.uint8)
            by_range = [sieve.places(array, *each) for each in ranges]
            for spelling, *lists in zip(self._sieved, *by_range, strict=True):
                if len(places := np.concatenate([part for parts in lists for part in parts])):
                    found[spelling] = places
        if self._others:
            hits = np.concatenate([np.array(self._automaton.hits(data, *each), np.int64) for each in ranges])
            numbers = (hits & ((1 << ID_BITS) - 1)).astype(np.min_scalar_type(len(self._others)))
            ends, counts = (hits >> ID_BITS)[numbers.argsort(kind="stable")], np.bincount(numbers)
            stops = counts.cumsum()
            for number in counts.nonzero()[0].tolist():
                spelling = self._others[number]
                found[spelling] = ends[stops[number] - counts[number] : stops[number]] - len(spelling.stored)
        return found


def anchor_of(piece: Piece, sample: Sample) -> Anchor:
    choices = []
    for at, word in sorted(words_of(piece), key=lambda each: -len(each[1].text))[:_WORDS_TRIED]:
        stored, part = anchors(list(map(usual_variants, word.text)))
        edges = (word.begins_word and not part.start, word.ends_word and part.stop == len(word.text))
        spellings = [Spelling(each, *edges) for each in dict.fromkeys(stored)]
        rate = sum(sample.rate(*spelling) for spelling in spellings)
        choices.append((rate, -len(stored[0]), at + part.start, at + part.stop, spellings))
    rate, _, start, end, spellings = min(choices)
    whole = end - start == len(piece.text) and piece.text.isprintable()
    return Anchor(spellings, rate, None if whole else Surroundings(piece.text, start, end))


def _worth_sieving(spellings: list[Spelling], sample: Sample) -> tuple[Spelling, ...]:
    def saving(spelling: Spelling) -> float:
        hits = (_AUTOMATON_HIT - _SIEVE_HIT) * sample.rate(*spelling)
        near_hits = _AUTOMATON_NEAR_HIT * sample.rate(spelling.stored)
        return hits + near_hits + _AUTOMATON_SHORT.get(len(spelling.stored), 0) - _SIEVE_SPELLING

    if sample.block_bytes < _LEAST_SIEVED_BLOCK:
        return ()
    savings = {each: saving(each) for each in spellings if len(each.stored) < REACH}
    best = sorted(savings, key=savings.__getitem__, reverse=True)[:_MOST_SIEVED]

    def total(sieved: list[Spelling]) -> float:
        spared = _AUTOMATON * (len(sieved) == len(spellings))
        return sum(map(savings.__getitem__, sieved)) + spared - _SIEVE if sieved else 0

    return tuple(max([], [each for each in best if savings[each] > 0], best, key=total))


@lru_cache(maxsize=2)
def _sieve(spellings: tuple[Spelling, ...], _thread: int) -> Sieve:
    return Sieve(list(map(_shape, spellings)))


def _shape(spelling: Spelling) -> Shape:
    stored, upper = spelling.stored, spelling.stored.upper()
    tests = [(at, frozenset(cases)) for at, cases in enumerate(zip(stored, upper, strict=True))]
    gap = _NOT_LETTER if stored.isalpha() else _NOT_ALPHANUMERIC
    tests += [(-1, gap)] * spelling.begins_word + [(len(stored), gap)] * spelling.ends_word
    return Shape(tuple(tests), _ESCAPE_PARTS.get(stored, b""))


def _expression(spelling: Spelling) -> bytes:
    """A short word is mostly found inside others, and `10` in every line's end: spare Python those hits."""
    stored = spelling.stored
    expression = b"".join(b"\\x%02x" % byte for byte in stored)
    if len(stored) > _SHORT or not stored.isalnum():
        return expression
    before = {b"&": rb"[^&]", b"&#": rb"(?:[^#]|[^&]#)", None: rb"\b" * spelling.begins_word}
    return before[_ESCAPE_PARTS.get(stored)] + expression + rb"\b" * spelling.ends_word

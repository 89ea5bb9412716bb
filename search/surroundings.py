"""Checking what lies round the hits of an anchor, in the stored bytes."""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import repeat
from mmap import mmap
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from longline.analysis.folding import variants
from longline.analysis.words import is_spaced_letter
from longline.core.escapes import escape
from longline.scanner.terms import is_spaced_gap

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

_SPACE = ord(" ")
_ASCII_LETTERS = np.array([byte < 128 and bool(is_spaced_letter(chr(byte))) for byte in range(256)])
_LETTER_OR_WIDE = _ASCII_LETTERS | (np.arange(256) >= 128)


class Surroundings(NamedTuple):
    """A piece's text, and where in it the anchor is."""

    text: str
    start: int
    end: int

    def matches(self, data: mmap, starts: Ints, length: int) -> tuple[Ints, Ints]:
        """Where the piece begins and ends, at those of the anchor's hits that have the rest of it."""
        array, (pattern, before, after) = np.frombuffer(data, np.uint8), _checks(self)
        # Nearly every gap is one space, and the byte beyond it rules out most hits at a hundredth of the cost.
        for beyond, gap, step in ((before, -1, -1), (after, length, 1)):
            if beyond is not None:
                other_gap = array.take(starts + gap, mode="clip") != _SPACE
                starts = starts[other_gap | beyond.take(array.take(starts + (gap + step), mode="clip"))]
        found = filter(None, map(pattern.match, repeat(data), starts.tolist()))
        spans = np.array([(match.start(1), match.end()) for match in found], np.int64).reshape(-1, 2)
        return spans[:, 0], spans[:, 1]


@lru_cache(maxsize=4096)
def _checks(around: Surroundings) -> tuple[regex.Pattern[bytes], Mask | None, Mask | None]:
    text, start, end = around
    forms = [_white_space() if char == " " else _stored(variants(char)) for char in text]
    parts = [b"(?:%b)" % b"|".join(map(regex.escape, each)) for each in forms]
    for at, char in enumerate(text):
        if char == " ":
            parts[at] += b"++" if is_spaced_gap(text, at) else b"*+"

    def beyond(gap: int, letter: int, side: int) -> Mask | None:
        if not (0 < gap < len(text) - 1 and text[gap] == " "):
            return None
        return np.isin(np.arange(256), [form[side] for form in (*forms[gap], *forms[letter])])

    pattern = regex.compile(b"(?<=(%b))%b" % (b"".join(parts[:start]), b"".join(parts[start:])))
    return pattern, beyond(start - 1, start - 2, -1), beyond(end, end + 1, 0)


def _stored(chars: Iterable[str]) -> list[bytes]:
    """A character that XML cannot hold is in no record. Nor is \\1."""
    return list(filter(None, map(escape, chars))) or [b"\1"]


@cache
def _white_space() -> list[bytes]:
    return _stored(dict.fromkeys(regex.findall(r"\s", " " + "".join(map(chr, range(0x3001))))))


def inside_escape(data: Bytes, starts: Ints) -> Mask:
    inside = np.zeros(len(starts), bool)
    for back in (4, 3, 2, 1):
        byte = data.take(starts - back, mode="clip")
        inside = (byte == ord("&")) | (inside & (byte != ord(";")))
    return inside


def touches_letter(data: Bytes, offsets: Ints, *, before: bool) -> Mask:
    """Whether the character that ends (`before`) or begins at each offset would continue a word."""
    byte = data.take(offsets, mode="clip")
    touches = _LETTER_OR_WIDE.take(byte)
    if len(wide := (byte >= 128).nonzero()[0]):
        around = data.take(offsets[wide, None] + (np.arange(4) - 3 * before), mode="clip")
        kinds = around.view(np.uint32).ravel().tolist()
        touches[wide] = list(map(_ends_in_letter if before else _begins_with_letter, kinds))
    return touches


@lru_cache(maxsize=1 << 14)
def _ends_in_letter(four_bytes: int) -> bool:
    return bool(is_spaced_letter(np.uint32(four_bytes).tobytes().decode(errors="ignore")[-1:]))


@lru_cache(maxsize=1 << 14)
def _begins_with_letter(four_bytes: int) -> bool:
    return bool(is_spaced_letter(np.uint32(four_bytes).tobytes().decode(errors="ignore")[:1]))

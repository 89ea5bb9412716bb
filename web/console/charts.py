"""The geometry of a line chart, in a box of 1000 by 1000 that the page stretches to fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_SIDE = 1000


@dataclass(frozen=True, slots=True)
class Chart:
    top: float
    """The value at the top edge. That at the bottom is 0."""
    left: float
    right: float
    lines: list[str]
    """The points of each series, as SVG writes them."""


def chart(xs: Sequence[float], *series: Sequence[float], top: float = 0) -> Chart | None:
    """None when there is too little to draw."""
    if len(xs) < 2:
        return None
    top = top or _round_up(max(map(max, series)))
    left, right = xs[0], xs[-1]
    lines = [
        " ".join(
            f"{_SIDE * (x - left) / (right - left):.0f},{_SIDE * (1 - y / top):.0f}"
            for x, y in zip(xs, ys, strict=True)
        )
        for ys in series
    ]
    return Chart(top, left, right, lines)


def _round_up(value: float) -> float:
    """To a number whose half is round and whole too."""
    unit: float = 10 ** math.floor(math.log10(max(value, 2)))
    return next(
        unit * step for step in (1, 2, 3, 4, 6, 8, 10) if unit * step >= value and unit * step % 2 == 0
    )

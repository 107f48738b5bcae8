"""A stacked bar's geometry. It is drawn in SVG, since pages may have no inline style."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

WIDTH = 1_000  # Whole numbers, since some languages would write a fraction with a comma.


@dataclass(frozen=True)
class Span:
    start: int
    width: int


def stacked(amounts: Sequence[float], whole: float) -> list[Span]:
    """One after another, in a bar that stands for `whole`."""
    edges = [round(WIDTH * total / whole) if whole else 0 for total in accumulate([0, *amounts])]
    return [Span(start, end - start) for start, end in pairwise(edges)]

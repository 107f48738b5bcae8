"""The order of a conversation: which branch was kept, and times that agree with it."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import datetime


def branch(parents: Mapping[str, str], leaf: str) -> list[str]:
    """From the root to the leaf. It begins where a parent is missing, or closes a circle."""
    walked: dict[str, None] = {}
    while leaf in parents and leaf not in walked:
        walked[leaf] = None
        leaf = parents[leaf]
    return list(reversed(walked))


def rising(times: Sequence[datetime | None], start: datetime | None) -> list[datetime | None]:
    """A thread is read in the order of its times, so none may be earlier than the one before.

    As many as possible are kept. Each of the others takes the last kept, or else the first.
    """
    kept = _longest_rise(times)
    latest = kept[min(kept)] if kept else start
    return [latest := kept.get(index, latest) for index in range(len(times))]


def _longest_rise(times: Sequence[datetime | None]) -> dict[int, datetime]:
    known = {index: time for index, time in enumerate(times) if time}
    ends: list[int] = []  # of the best rise of each length
    previous: dict[int, int | None] = {}
    for index, time in known.items():
        length = bisect_right(ends, time, key=known.__getitem__)
        previous[index] = ends[length - 1] if length else None
        ends[length : length + 1] = [index]
    kept, at = {}, ends[-1] if ends else None
    while at is not None:
        kept[at], at = known[at], previous[at]
    return kept

"""Cuts a long text into passages that a small model can read whole."""

import math
import re

PASSAGE_CHARS = 500
_PASSAGE_BYTES = 1_000  # Where a character takes three bytes, it is nearly a token by itself.
_BREAKS = [re.compile(p) for p in (r"\n\s*", r"[.!?…][\"')»]?\s+|[。！？]", r"\s+", r"\W")]


def spans(text: str) -> list[tuple[int, int]]:
    """Where each passage starts and stops. They leave out nothing but white space."""
    found, start = [], 0
    while start < len(text):
        stop = _stop(text, start)
        if not text[start:stop].isspace():
            found.append((start, stop))
        start = stop
    return found


def _stop(text: str, start: int) -> int:
    head = text[start : start + PASSAGE_CHARS].encode()[:_PASSAGE_BYTES]
    room, left = len(head.decode(errors="ignore")), len(text) - start
    if left <= room:
        return len(text)
    # Aims at even pieces: a stub of a few words at the end would match too easily.
    even = start + left // math.ceil(left / room)
    for pattern in _BREAKS:
        ends = [found.end() for found in pattern.finditer(text, start + room // 2, start + room)]
        if ends:
            return min(ends, key=lambda end: abs(end - even))
    return start + room

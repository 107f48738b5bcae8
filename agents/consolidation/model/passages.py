"""The words that the model may see, and how they are dealt out over calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from agents.consolidation.rules.secrets import has_secret
from agents.core import limits

Span = tuple[int, int]

_GAP = " […] "
_BREAKS = ("\n", ". ", "! ", "? ", " ")  # the best first


@dataclass
class Passage:
    """One message of the person's."""

    text: str = field(repr=False)
    spans: list[Span]  # Nothing outside these is sent, or can be quoted.
    said_at: datetime
    asked: str = field(default="", repr=False)  # the assistant's words before it, as context

    @cached_property
    def visible(self) -> list[Span]:
        """The spans in order, joined where only spaces and punctuation part them."""
        joined: list[Span] = []
        for start, stop in sorted(self.spans):
            if joined and not self.text[joined[-1][1] : start].strip(" \t\r\n.,;:!?…—–-"):
                joined[-1] = joined[-1][0], max(joined[-1][1], stop)
            elif self.text[start:stop].strip():
                joined.append((start, stop))
        return joined

    @cached_property
    def context(self) -> str:
        """The end of `asked`, where a question usually stands."""
        return "" if has_secret(self.asked) else self.asked.strip()[-limits.LLM_ASKED_CHARS :]


@dataclass(frozen=True)
class Excerpt:
    """As much of a passage as one call takes."""

    passage: int  # its place among the passages
    text: str = field(repr=False)
    asked: str = field(repr=False)


def batches(passages: Sequence[Passage]) -> list[list[Excerpt]]:
    calls: list[list[Excerpt]] = []
    room = 0
    for place, passage in enumerate(passages):
        shown = _GAP.join(passage.text[start:stop] for start, stop in passage.visible)
        for piece in _pieces(shown):
            if len(piece) > room or len(calls[-1]) == limits.LLM_BATCH_MESSAGES:
                calls.append([])
                room = limits.LLM_BATCH_CHARS
            calls[-1].append(Excerpt(place, piece, passage.context))
            room -= len(piece)
    return calls


def _pieces(text: str) -> Iterator[str]:
    most = limits.LLM_BATCH_CHARS
    while len(text) > most:
        ends = (text.rfind(mark, most // 2, most) + 1 for mark in _BREAKS)
        end = next(filter(None, ends), most)
        yield text[:end]
        text = text[end:]
    if text.strip():
        yield text

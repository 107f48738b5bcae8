"""Why something ranked where it did, in words and as a bar."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy
from django_stubs_ext import StrOrPromise

from agents.dashboard.bars import Span, stacked

_NOTICEABLE = 0.05  # Anything less would be shown as 0.0.
SIGNALS: dict[str, tuple[StrOrPromise, StrOrPromise]] = {
    "keywords": (
        pgettext_lazy("signal", "Same words"),
        _("It has the query's words, in any form. A rare word counts for more."),
    ),
    "meaning": (
        pgettext_lazy("signal", "Meaning"),
        _("It is closer to the query in meaning than the rest is. Below zero, it is further."),
    ),
    "record": (
        pgettext_lazy("signal", "A memory"),
        _("A memory is more to the point than a message."),
    ),
    "neighbours": (
        pgettext_lazy("signal", "Nearby messages"),
        _("The messages just before or after it match."),
    ),
    "thread": (
        pgettext_lazy("signal", "Its conversation"),
        _("That part of the conversation has a good match."),
    ),
    "speaker": (
        pgettext_lazy("signal", "Who said it"),
        _("It comes from the one whom the query is about."),
    ),
    "date": (
        pgettext_lazy("signal", "Date"),
        _("It was said on or near a date that the query names."),
    ),
    "links": (
        pgettext_lazy("signal", "Related names"),
        _("It shares rare names or terms with the best matches."),
    ),
    "reranker": (
        pgettext_lazy("signal", "Reranker"),
        _("A second model read it beside the query."),
    ),
    "question": (
        pgettext_lazy("signal", "Only a question"),
        _("A message that only asks loses some, since it holds no answer."),
    ),
    "length": (
        pgettext_lazy("signal", "Length"),
        _("A long text loses a little, since some part of it may match by chance."),
    ),
}


@dataclass(frozen=True)
class Signal:
    name: str
    label: StrOrPromise
    meaning: StrOrPromise
    value: float

    @property
    def size(self) -> float:
        return abs(self.value)


@dataclass(frozen=True)
class Why:
    score: float
    signals: list[Signal]  # the strongest first
    gains: list[tuple[str, Span]]
    loss: Span  # the end of the gains, which the signals below zero take back


def explain(rankings: Sequence[Mapping[str, float]]) -> list[Why | None]:
    """The bars share one scale. None for what was not ranked."""
    longest = max((sum(max(value, 0) for value in r.values()) for r in rankings), default=0)
    return [_why(ranking, longest) if ranking else None for ranking in rankings]


def _why(ranking: Mapping[str, float], longest: float) -> Why:
    signals = [
        Signal(name, *SIGNALS.get(name, (name, "")), value)
        for name, value in sorted(ranking.items(), key=lambda pair: -pair[1])
        if abs(value) >= _NOTICEABLE
    ]
    gains = {signal.name: signal.value for signal in signals if signal.value > 0}
    gained = sum(gains.values())
    kept = max(sum(signal.value for signal in signals), 0)
    return Why(
        score=sum(ranking.values()),
        signals=signals,
        gains=list(zip(gains, stacked(list(gains.values()), longest), strict=True)),
        loss=stacked([kept, gained - kept], longest)[1],
    )

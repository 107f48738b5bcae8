"""The Overview's three charts. Each number comes with the list of what it counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count

from babel.dates import format_date
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from agents.dashboard.overview.activity import Day
from agents.execution.operations.reading import EVER_UNKNOWN

_HEIGHT = 1_000  # of the bars' viewBox
_LEAST_HEIGHT = 25  # One beside a million must still show.
_ROUND = (2, 4, 6, 8, 10)  # Half of each is whole too.


@dataclass(frozen=True)
class Bar:
    day: str
    short_day: str
    count: int
    height: int
    url: str


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    meaning: str
    url: str
    top: int
    bars: list[Bar]

    @property
    def total(self) -> int:
        return sum(bar.count for bar in self.bars)

    @property
    def middle(self) -> int:
        return self.top // 2

    @property
    def latest(self) -> Bar | None:
        """Where the Tab key enters the chart."""
        return next((bar for bar in reversed(self.bars) if bar.count), None)


def charts_of(days: Sequence[Day]) -> list[Chart]:
    names = [(_named(day.date, "EEE, d MMMM"), _named(day.date, "d MMM")) for day in days]

    def chart(name: str, title: str, meaning: str, listed: str) -> Chart:
        def url(first: Day, last: Day) -> str:
            return f"{listed}&first_day={first.date}&last_day={last.date}"

        counts = [getattr(day, name) for day in days]
        top = _round_up(max(counts))
        bars = [
            Bar(*named, n, n and max(_HEIGHT * n // top, _LEAST_HEIGHT), url(day, day))
            for day, named, n in zip(days, names, counts, strict=True)
        ]
        return Chart(name, title, meaning, url(days[0], days[-1]), top, bars)

    return [
        chart(
            "writes",
            _("Writes"),
            _("Memories and batches of messages that were sent."),
            reverse("audit", query={"action": "writes"}),
        ),
        chart(
            "corrections",
            _("Corrections"),
            _("Memories corrected, replaced or found untrue."),
            reverse("audit", query={"action": "corrections"}),
        ),
        chart(
            "unknown_outcomes",
            _("Unknown outcomes"),
            _("Operations once in doubt, settled or not."),
            reverse("operations", query={"outcome": EVER_UNKNOWN}),
        ),
    ]


def _named(day: date, pattern: str) -> str:
    return format_date(day, pattern, locale=get_language())


def _round_up(most: int) -> int:
    tops: Iterator[int] = (step * 10**power for power in count() for step in _ROUND)
    return next(top for top in tops if top >= most)

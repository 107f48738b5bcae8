"""Works out when something began or ends, from words that are relative to the message."""

from datetime import UTC, date, datetime, time, timedelta

from agents.consolidation.rules.clauses import Clause
from agents.recall.dates import Period, named_in

_DAYS_AHEAD = {"DAY": 1, "WEEK": 7, "MONTHS": 30, "YEARS": 365}
_YEAR = timedelta(366)


def began(clause: Clause, cue: str, said_at: datetime) -> datetime | None:
    """The latest time that the words matched by the cue can mean. It is never after the message."""
    today = said_at.astimezone(UTC).date()
    periods = [p for text in _texts(clause, cue) for p in named_in(text, today) if p.first <= today]
    if not periods:
        return None
    period = max(periods, key=lambda period: period.first)
    if period.first == period.last:
        return said_at - (today - period.first)
    return min(_midnight(_likeliest_day(period)), said_at)


def ahead(clause: Clause, cue: str, said_at: datetime) -> datetime | None:
    """The first time after the message that the words matched by the cue can mean."""
    today = said_at.astimezone(UTC).date()
    if today > date.max - 100 * _YEAR:
        return None
    for span in clause.language.patterns[cue].spans(clause.phrase):
        words = clause.phrase[span]
        unit = next((u for word in words for u in _DAYS_AHEAD if u in word.features), None)
        if unit and not any({"YEAR", "MONTH"} & word.features for word in words):
            count = next((word.term for word in words if "WHOLE" in word.features), "1")
            return said_at + timedelta(_DAYS_AHEAD[unit] * int(count)) if len(count) < 3 else None
        text = " ".join(word.text for word in words)
        named = named_in(text, today + _YEAR) or named_in(f"{text} {today.year}", today)
        named = named + named_in(f"{text} {today.year + 1}", today)
        is_dated = any("MONTH" in word.features or "YEAR" in word.features for word in words)
        if is_dated and (days := [period.first for period in named if period.first > today]):
            return _midnight(min(days))
    return None


def _texts(clause: Clause, cue: str) -> list[str]:
    """Only the longest match of each, since "May 2019" is not also this year's May."""
    spans = list(clause.language.patterns[cue].spans(clause.phrase))
    longest = (a for a in spans if not any(a != b and set(a) <= set(b) for b in spans))
    return [" ".join(word.text for word in clause.phrase[span]) for span in longest]


def _likeliest_day(period: Period) -> date:
    """The first of a month, a season or a year, and the middle of "two weeks ago"."""
    is_calendar = period.first.day == 1 and (period.last + timedelta(1)).day == 1
    return period.first if is_calendar else period.first + (period.last - period.first) // 2


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)

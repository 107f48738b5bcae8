"""Finds the periods that a question names, such as "in May 2023" or «на прошлой неделе»."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache

from agents.core.text import fold
from agents.recall.language import Language, languages

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|-?го|-?е)?"
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_YEARS_BACK = 10  # A month or a day with no year may be that of any recent year.
_MOST = 5


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    is_guess: bool = False  # "On Monday" and "in May" may also be yet to come.


Reader = Callable[[Language, dict[str, str], date], list[Period]]


def named_in(text: str, today: date) -> list[Period]:
    """Days are those of UTC. A date that does not exist names nothing."""
    rest, found = fold(text), []
    for language, pattern, read in _forms():
        for match in list(pattern.finditer(rest))[:_MOST]:
            try:
                found += read(language, match.groupdict(""), today)
            except (ValueError, OverflowError):
                continue
        rest = pattern.sub("|", rest)  # The year of a day is not a period as well.
    return found


@cache
def _forms() -> list[tuple[Language, re.Pattern[str], Reader]]:
    """The most exact come first, whatever their language."""
    each = [[(language, *form) for form in _forms_of(language)] for language in languages()]
    ranked = (form for same in zip(*each, strict=True) for form in same)
    return [(language, re.compile(rf"\b(?:{form})\b"), read) for language, form, read in ranked]


def _forms_of(language: Language) -> Iterator[tuple[str, Reader]]:
    def any_of(name: str, choices: list[str]) -> str:
        return f"(?P<{name}>{'|'.join(choices)})"

    month, season = any_of("month", language.months), any_of("season", language.seasons)
    unit = any_of("unit", list(language.units.values()))
    recent = f"(?:(?P<last>{language.last})|{language.this})"
    yield rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?", _calendar
    yield rf"(?P<day>\d\d?)\.(?P<month>\d\d)\.{_YEAR}", _calendar
    yield rf"{_DAY} (?:of )?{month}\.?(?:,? ?{_YEAR})?", _calendar
    yield rf"{month}\.? {_DAY}(?:,? ?{_YEAR})?", _calendar
    yield rf"{month}\.?,? (?:of )?{_YEAR}", _calendar
    yield rf"{season},? (?:of )?{_YEAR}", _season
    yield rf"{recent} {season}", _recent_season
    yield rf"(?:{language.last}) {month}", _last_month_named
    yield rf"(?:{language.within}){month}", _calendar
    count = any_of("count", [r"\d{1,3}", *language.numbers])
    yield rf"(?:{count} )?{unit} {language.ago}", _ago
    yield rf"(?:{language.last}) {count} {unit}", _span
    yield rf"{recent} {unit}", _recent
    yield any_of("weekday", language.weekdays), _weekday
    yield any_of("back", language.days_back), _days_back
    yield _YEAR, _calendar


def _calendar(language: Language, said: dict[str, str], today: date) -> list[Period]:
    year, day = said.get("year"), said.get("day")
    years = [int(year)] if year else range(today.year - _YEARS_BACK, today.year + 1)
    if not said.get("month"):
        return [_months(year, 1, 12) for year in years]
    month = _number(language.months, said["month"])
    if not day:
        return [replace(_months(each, month, 1), is_guess=not year) for each in years]
    date(int(year or 2000), month, int(day))  # 2000 had a 29 February.
    days = [date(year, month, 1) + timedelta(int(day) - 1) for year in years]
    return [Period(day, day, is_guess=not year) for day in days]


def _season(language: Language, said: dict[str, str], today: date) -> list[Period]:
    year, first = int(said["year"]), 3 * _number(language.seasons, said["season"]) - 3
    if first:
        return [_months(year, first, 3)]
    return [_months(year - 1, 12, 3), _months(year, 12, 3)]


def _recent_season(language: Language, said: dict[str, str], today: date) -> list[Period]:
    first = 3 * _number(language.seasons, said["season"]) - 3 or 12
    latest_first = (_months(today.year - back, first, 3) for back in range(3))
    return [next(p for p in latest_first if (p.last if said["last"] else p.first) <= today)]


def _last_month_named(language: Language, said: dict[str, str], today: date) -> list[Period]:
    month = _number(language.months, said["month"])
    return [_months(today.year - (month >= today.month), month, 1)]


def _ago(language: Language, said: dict[str, str], today: date) -> list[Period]:
    """Nobody who says "two months ago" means a day."""
    days = _UNIT_DAYS[_unit(language, said)]
    middle = today - timedelta(days * _number(language.numbers, said["count"] or "1"))
    return [Period(middle - timedelta(days // 2), middle + timedelta(days // 2))]


def _span(language: Language, said: dict[str, str], today: date) -> list[Period]:
    days = _UNIT_DAYS[_unit(language, said)] * _number(language.numbers, said["count"])
    return [Period(today - timedelta(days), today)]


def _recent(language: Language, said: dict[str, str], today: date) -> list[Period]:
    back = 1 if said["last"] else 0
    match _unit(language, said):
        case "year":
            return [_months(today.year - back, 1, 12)]
        case "month":
            day = today.replace(day=1) - timedelta(back)
            return [_months(day.year, day.month, 1)]
        case "week":
            monday = today - timedelta(today.weekday() + 7 * back)
            return [Period(monday, monday + timedelta(6))]
    return []


def _weekday(language: Language, said: dict[str, str], today: date) -> list[Period]:
    back = (today.isoweekday() - _number(language.weekdays, said["weekday"])) % 7 or 7
    return [Period(today - timedelta(back), today - timedelta(back), is_guess=True)]


def _days_back(language: Language, said: dict[str, str], today: date) -> list[Period]:
    day = today - timedelta(_number(language.days_back, said["back"]) - 1)
    return [Period(day, day)]


def _months(year: int, month: int, count: int) -> Period:
    years, after = divmod(month - 1 + count, 12)
    return Period(date(year, month, 1), date(year + years, after + 1, 1) - timedelta(1))


def _unit(language: Language, said: dict[str, str]) -> str:
    return list(language.units)[_number(list(language.units.values()), said["unit"]) - 1]


def _number(names: list[str], said: str) -> int:
    """Digits as they are, and a name by its place in the list, from 1."""
    if said.isdecimal():
        return int(said)
    return next(place for place, name in enumerate(names, 1) if re.fullmatch(name, said))

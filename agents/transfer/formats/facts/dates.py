"""Dates as people and spreadsheets write them, in English and in Russian."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from functools import cache
from typing import NamedTuple

from agents.transfer.files.times import instant
from agents.transfer.files.workbooks import from_serial
from agents.transfer.options import DateOrder

_LONGEST = 80
_YEARS = range(1000, 3000)
_SERIALS = range(10_000, 80_000)  # the years 1927 to 2119
_EPOCH_FROM = 10**8
_ORDERS = DateOrder.values
_ISO = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:[\d:.]{2,15}(Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_TIME = re.compile(
    r"(?:[\s,t]+|^)(?:(?:at|в)\s+)?"
    r"(?P<hour>\d\d?)(?=:|\s*[ap]\.?m)(?P<rest>(?::\d\d){0,2})(?P<fraction>[.,]\d+)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>z|utc|gmt|msk|мск)?"
    r"\s*(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?$"
)
_NUMERIC = re.compile(r"(\d{1,4}) ?([./-]) ?(\d\d?) ?\2 ?(\d{1,4})\.?")
_MONTH = re.compile(r"(?P<year>\d{4})[./-](?P<month>\d\d?)|(?P<month_>\d\d?)[./-](?P<year_>\d{4})")
_YEAR_WORD = re.compile(r"\s*(?:г|года?)\.?$")
_FILLERS = {"st", "nd", "rd", "th", "of", "the", "го", "е"}


class Readings(NamedTuple):
    """`by_order` has one entry for each order in which the text is a date."""

    by_order: dict[str, datetime]
    separator: str = ""  # only if the order matters, as in 03/04/2026


def readings(written: object, timezone: str) -> Readings:
    if isinstance(written, bool) or not isinstance(written, str | int | float):
        return Readings({})
    if isinstance(written, str) and _ISO.fullmatch(written):  # Most are, so spare them the rest.
        moment = instant(written, timezone)
        return Readings(dict.fromkeys(_ORDERS, moment) if moment else {})
    text = " ".join(unicodedata.normalize("NFKC", str(written)[: _LONGEST + 1]).split())
    if len(text) > _LONGEST:
        return Readings({})
    spellings, separator = _as_iso(text.lower())
    moments = {order: instant(iso, timezone) for order, iso in spellings.items()}
    return Readings({order: moment for order, moment in moments.items() if moment}, separator)


def _as_iso(text: str) -> tuple[dict[str, str], str]:
    if re.fullmatch(r"[0-9]+([.,][0-9]+)?", text) and not _MONTH.fullmatch(text):
        return _in_any_order(_from_number(text.replace(",", "."))), ""
    if re.fullmatch(r"\d{8}t\d{4,6}(z|[+-]\d+)?", text):
        return _in_any_order(text.upper()), ""
    time = ""
    if found := _TIME.search(text):
        text, time = text[: found.start()], _time(found)
    text = _YEAR_WORD.sub("", text)
    if found := _NUMERIC.fullmatch(text):
        first, separator, second, third = found.groups()
        if len(first) == 4:
            return _in_any_order(_day(first, second, third) + time), ""
        day_first, month_first = _day(third, second, first), _day(third, first, second)
        orders = {DateOrder.DAY_FIRST: day_first, DateOrder.MONTH_FIRST: month_first}
        return {order.value: day + time for order, day in orders.items()}, separator
    if found := _MONTH.fullmatch(text):
        year, month = found["year"] or found["year_"], found["month"] or found["month_"]
        return _in_any_order(_day(year, month, "1") + time), ""
    return _in_any_order(_from_words(text) + time), ""


def _in_any_order(iso: str) -> dict[str, str]:
    return dict.fromkeys(_ORDERS, iso)


def _from_number(text: str) -> str:
    whole = int(text.partition(".")[0])
    if whole in _YEARS and text.isdigit():
        return f"{whole}-01-01"
    if whole in _SERIALS:
        return from_serial(float(text)).isoformat()
    return text if whole >= _EPOCH_FROM or (text.isdigit() and whole // 10_000 in _YEARS) else ""


def _from_words(text: str) -> str:
    """`4 марта 2026`, `Wed, March 4th, 2026`, `04-Mar-26` or `March 2026`."""
    months, weekdays = _calendar()
    tokens = re.findall(r"\d+|[^\W\d_]+|[^\s,./-]", text)
    numbers = [token for token in tokens if token.isdecimal()]
    words = [t for t in tokens if not (t.isdecimal() or t in weekdays or t in _FILLERS)]
    if len(words) != 1 or words[0] not in months:
        return ""
    month = str(months[words[0]])
    match numbers:
        case [year] if len(year) == 4:
            return _day(year, month, "1")
        case [year, day] if len(year) == 4:
            return _day(year, month, day)
        case [day, year]:
            return _day(year, month, day)
    return ""


def _day(year: str, month: str, day: str) -> str:
    """Empty if there is no such day."""
    with suppress(ValueError):
        if len(year) == 4:
            return date(int(year), int(month), int(day)).isoformat()
        if len(year) == 2:
            return _day(("20" if int(year) < 69 else "19") + year, month, day)  # as POSIX has it
    return ""


def _time(found: re.Match[str]) -> str:
    hour = int(found["hour"])
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    if found["sign"]:
        zone = f"{found['sign']}{found['hours']:0>2}:{found['minutes'] or '00'}"
    else:
        zone = {None: "", "msk": "+03:00", "мск": "+03:00"}.get(found["zone"], "Z")
    return f"T{hour:02}{found['rest']}{found['fraction'] or ''}{zone}"


@cache
def _calendar() -> tuple[dict[str, int], set[str]]:
    from babel import Locale

    months, weekdays = {"sept": 9}, set()
    for locale in (Locale("en"), Locale("ru")):
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in locale.months[context][width].items():
                    months[name.lower().rstrip(".")] = months[name.lower()[:3]] = number
                weekdays |= {name.lower() for name in locale.days[context][width].values()}
    return months, weekdays

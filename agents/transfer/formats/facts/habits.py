"""How one file writes its dates and numbers, which settles those that could be read two ways."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from django.utils.translation import gettext_noop

from agents.transfer.formats.facts import dates
from agents.transfer.formats.facts.rows import Cell, Row
from agents.transfer.notes import Level, Note, Place, Unreadable
from agents.transfer.options import DateOrder, Options

TIMES = ("valid_from", "valid_to", "recorded_at", "updated_at", "review_after")

_AMBIGUOUS = gettext_noop(
    "This date could have its day or its month first, and the other dates don't settle it. "
    "Choose the order of dates."
)
_DOTTED = gettext_noop(
    "Dates with dots were read with the day first. If the month is first, choose that order."
)
_IN_ANY_ORDER = re.compile(r"\s*\d\d? ?[./-]")
_DECIMAL = re.compile(r"-?[0-9]+([.,])[0-9]+")
_MAY_BE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")


@dataclass
class Habits:
    options: Options
    orders: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by separator
    marks: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by field

    def observe(self, row: Row) -> None:
        for meaning, name in row.names.items():
            written = row.fields[name]
            if meaning in TIMES and isinstance(written, str) and _IN_ANY_ORDER.match(written):
                by_order, separator = dates.readings(written, self.options.timezone)
                if len(by_order) == 1:
                    self.orders[separator].update(by_order)
            elif meaning in ("confidence", "value") and isinstance(written, Cell):
                number = _DECIMAL.fullmatch(written.strip())
                if number and not may_be_thousands(number[0]):
                    self.marks[meaning].add(number[1])

    def time(self, written: object, place: Place, notes: list[Note]) -> datetime | None:
        by_order, separator = dates.readings(written, self.options.timezone)
        if self.options.date_order:
            return by_order.get(self.options.date_order)
        if len(set(by_order.values())) <= 1:
            return next(iter(by_order.values()), None)
        seen = self.orders[separator]
        if len(seen) == 1:
            return by_order[next(iter(seen))]
        if separator == "." and not seen:  # Hardly anyone puts the month first with dots.
            notes.append(Note("day_first", _DOTTED, place, Level.NOTICE, value=str(written)))
            return by_order[DateOrder.DAY_FIRST]
        raise Unreadable(
            "ambiguous_date", _AMBIGUOUS, place, value=str(written), option="date_order"
        )

    def decimal_mark(self, row: Row) -> str:
        """Empty if nothing shows it. A value such as `1,5` may be a list, so it counts last."""
        for seen in (self.marks["confidence"], set(row.decimal_mark), self.marks["value"]):
            if seen:
                return next(iter(seen)) if len(seen) == 1 else ""
        return ""


def may_be_thousands(text: str) -> bool:
    return bool(_MAY_BE_THOUSANDS.fullmatch(text))


def mark_in(text: str) -> str:
    """Empty unless it is a number with a fraction."""
    return number[1] if (number := _DECIMAL.fullmatch(text)) else ""

"""An evaluation's numbers as people read them, in the viewer's language."""

from babel.numbers import format_decimal
from babel.units import format_unit
from django.template.defaultfilters import filesizeformat
from django.utils.translation import get_language

from agents.evaluation.metrics import Unit


def written(value: float, unit: Unit) -> str:
    locale = get_language()
    if unit == Unit.SHARE:
        # Rounding must not make a few faults look like none.
        percent = 100 * value
        rounded = min(max(percent, 0.1), 99.9) if 0 < percent < 100 else percent
        return f"{format_decimal(rounded, '0.#', locale=locale)}%"
    if unit == Unit.BYTES:
        return str(filesizeformat(value))
    if unit == Unit.MILLISECONDS:
        amount, name = (value, "millisecond") if value < 1_000 else (value / 1_000, "second")
        return format_unit(amount, f"duration-{name}", "short", _pattern(amount), locale=locale)
    return format_decimal(value, _pattern(value), locale=locale)


def points(gain: float) -> str:
    """A difference of two shares, in percentage points and with its sign."""
    return format_decimal(100 * gain, "+0.#;−0.#" if gain else "0", locale=get_language())


def _pattern(amount: float) -> str:
    return "#,##0" if amount >= 10 else "0.#" if amount >= 1 else "@#" if amount else "0"

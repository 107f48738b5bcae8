"""Times as programs write them."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

_MILLISECONDS_FROM = 1e11  # As seconds, this would be the year 5138.
_COUNTED = re.compile(r"[0-9]{9,13}(\.[0-9]+)?")


def instant(written: object, timezone: str = "UTC") -> datetime | None:
    """From ISO 8601, or from seconds or milliseconds since 1970. None for anything else."""
    if isinstance(written, str) and _COUNTED.fullmatch(written.strip()):
        written = float(written)  # Some of these would pass for ISO 8601 without separators.
    try:
        if isinstance(written, str):
            moment = datetime.fromisoformat(written.strip())
        elif isinstance(written, int | float) and not isinstance(written, bool):
            seconds = written / 1000 if abs(written) >= _MILLISECONDS_FROM else written
            moment = datetime.fromtimestamp(seconds, UTC)
        else:
            return None
        moment = (
            moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(timezone))
        ).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return moment if 1 < moment.year < 9999 else None  # Stay showable in every time zone.

"""Times as programs write them."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

_MILLISECONDS_FROM = 1e11  # As seconds, this would be the year 5138.


def instant(written: object, timezone: str = "UTC") -> datetime | None:
    """From ISO 8601, or from seconds or milliseconds since 1970. None for anything else."""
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

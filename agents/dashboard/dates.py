"""Dates as people read them, in the viewer's language and time zone."""

from datetime import date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from babel.dates import format_date, format_timedelta
from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _


def zone_named(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def day(moment: datetime) -> str:
    """“3 March”, with the year unless it is this one."""
    local = timezone.localtime(moment)
    pattern = "d MMMM" if local.year == timezone.localdate().year else "d MMMM y"
    return _written(local.date(), pattern, get_language())


@lru_cache(maxsize=2_048)
def _written(day: date, pattern: str, language: str) -> str:
    return format_date(day, pattern, locale=language)


def day_and_time(moment: datetime) -> str:
    return f"{day(moment)}, {timezone.localtime(moment):%H:%M}"


def to_the_second(moment: datetime) -> str:
    """For events that follow each other within a minute. The day is left out if it is today."""
    local = timezone.localtime(moment)
    time = f"{local:%H:%M:%S}"
    return time if local.date() == timezone.localdate() else f"{day(moment)}, {time}"


def time_or_day(moment: datetime) -> str:
    local = timezone.localtime(moment)
    if local.date() != timezone.localdate():
        return day(moment)
    return _("Today, %(time)s") % {"time": f"{local:%H:%M}"}


def age(moment: datetime) -> str:
    """“3 months ago”, or “in 2 days”."""
    delta = moment - timezone.now()
    if abs(delta.total_seconds()) < 60:
        return _("just now")
    return format_timedelta(delta, add_direction=True, threshold=1, locale=get_language())

"""The refusals of a file that is past a limit, which several kinds of file share."""

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.notes import Place, Unreadable


def too_deep(place: Place | None) -> Unreadable:
    message = gettext_noop("Data may nest %(limit)s levels deep at most.")
    return Unreadable("too_deep", message, place, params={"limit": limits.IMPORT_DEPTH})


def too_long(place: Place | None, most: int | None = None) -> Unreadable:
    message = gettext_noop("One record or conversation may be %(limit)s characters at most.")
    params = {"limit": f"{most or limits.IMPORT_ITEM_CHARS:,}"}
    return Unreadable("item_too_large", message, place, params=params)


def too_many_lines() -> Unreadable:
    message = gettext_noop("A table or a list may have %(limit)s lines at most.")
    return Unreadable("too_many_lines", message, params={"limit": f"{limits.IMPORT_LINES:,}"})


def too_wide(place: Place) -> Unreadable:
    message = gettext_noop("A row or a record may have %(limit)s fields at most.")
    params = {"limit": f"{limits.IMPORT_COLUMNS:,}"}
    return Unreadable("too_many_columns", message, place, params=params)

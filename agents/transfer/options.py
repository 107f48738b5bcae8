"""What a person says about a file that the file does not say itself."""

import codecs
from dataclasses import dataclass
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.core import limits
from agents.core.errors import Invalid


class DateOrder(models.TextChoices):
    DAY_FIRST = "dmy", _("Day first: 03/04 is 3 April")
    MONTH_FIRST = "mdy", _("Month first: 03/04 is 4 March")


@dataclass(frozen=True, kw_only=True)
class Options:
    format: str = ""  # default: detected
    subject_id: str | None = None  # for whatever names no subject itself
    shared: bool = False  # facts that name no subject are everybody's
    scope: str = ""  # for whatever names no scope itself
    consolidate: bool = True  # draw facts from the conversations
    encoding: str = ""  # default: detected
    date_order: str = ""  # default: whichever the file's dates allow
    timezone: str = "UTC"  # of times that name none

    def check(self) -> None:
        if self.subject_id is not None and not 0 < len(self.subject_id) <= limits.NAME_CHARS:
            raise Invalid(f"A name has 1 to {limits.NAME_CHARS} characters.", field="subject_id")
        if self.shared and self.subject_id:
            raise Invalid(str(_("Name a subject or choose shared, not both.")), field="shared")
        if self.date_order not in ("", *DateOrder.values):
            raise Invalid("Use dmy or mdy.", field="date_order")
        if self.encoding and not _is_text_encoding(self.encoding):
            detail = _("No encoding has this name. Try utf-8, windows-1251 or utf-16.")
            raise Invalid(str(detail), field="encoding")
        try:
            ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            detail = _("No time zone has this name. Try one such as Europe/Moscow.")
            raise Invalid(str(detail), field="timezone") from None


def _is_text_encoding(name: str) -> bool:
    try:
        "".encode(name)  # Refuses the codecs that are not for text, such as zlib.
        return codecs.lookup(name).name not in ("idna", "punycode", "unicode-escape")
    except (LookupError, ValueError):
        return False

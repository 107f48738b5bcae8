"""What an import has to say about a file: where something is amiss, and what was done about it.

A job writes these and a person reads them later, in their own language. So a message is given
untranslated, marked with `gettext_noop`, with its parameters apart.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from django.db import models
from django.utils.translation import gettext, gettext_noop, pgettext_lazy

from agents.core import limits
from agents.core.errors import Invalid
from agents.core.text import storable
from agents.transfer.vocabulary import Thing

Params = Mapping[str, str | int]


class Unit(models.TextChoices):
    ROW = "row", pgettext_lazy("place in a file", "row")
    LINE = "line", pgettext_lazy("place in a file", "line")
    ITEM = "item", pgettext_lazy("place in a file", "item")
    CONVERSATION = "conversation", pgettext_lazy("place in a file", "conversation")
    FILE = "file", pgettext_lazy("place in a file", "file")


class Place(msgspec.Struct, frozen=True, array_like=True):
    """Counted from 1, as the person's own program shows it. It outlives the file, so no names."""

    unit: str
    number: int

    def __str__(self) -> str:
        return f"{Unit(self.unit).label} {self.number}"


class Level(models.TextChoices):
    SKIPPED = "skipped", pgettext_lazy("import", "Left out")
    CHANGED = "changed", pgettext_lazy("import", "Changed")
    NOTICE = "notice", pgettext_lazy("import", "Note")


@dataclass(frozen=True)
class Note:
    """Notes with the same message and `params` are counted together.

    Those two are kept for good and hold none of the file's content, save a field's name. `value`
    may: it is the offending value, or a file's name, and is deleted with the file.
    """

    code: str
    message: str
    place: Place | None = None
    level: str = Level.SKIPPED
    params: Params = field(default_factory=dict)
    value: str = ""
    count: int = 1
    thing: Thing | None = None  # what a reader left out, to be counted as found and as left out


class Unreadable(Exception):
    """The file as a whole can't be imported as it is. `option` names the one that may settle it."""

    def __init__(
        self,
        code: str,
        message: str,
        place: Place | None = None,
        *,
        params: Params | None = None,
        value: str = "",
        option: str = "",
    ) -> None:
        super().__init__(code)
        self.note = Note(code, message, place, params=params or {}, value=value)
        self.option = option


class Unfit(Invalid):
    """A refusal of one item, in words that are translated when they are shown."""

    def __init__(
        self, message: str, params: Params | None = None, *, field: str = "", code: str = ""
    ) -> None:
        self.message, self.params = message, params or {}
        super().__init__(message % self.params if params else message, field=field, code=code)


class Cause(NamedTuple):
    """Why something is left out."""

    code: str
    message: str

    def note(self, place: Place, count: int = 1) -> Note:
        return Note(self.code, self.message, place, count=count)

    def refusal(self) -> Unfit:
        return Unfit(self.message, code=self.code)


# Those that an archive shares with other formats.
PAUSED = Cause("remembering_paused", gettext_noop("Its subject has paused remembering."))
EXCLUDED = Cause("topic_excluded", gettext_noop("Its subject has excluded this topic."))
MESSAGE_DIFFERS = Cause(
    "message_differs",
    gettext_noop("The conversation already has a message with this id and other content."),
)


def worded(message: str, params: Params) -> str:
    """A message that does not name its `field` follows it."""
    if "field" in params and "%(field)" not in message:
        rest = {name: value for name, value in params.items() if name != "field"}
        return f"{params['field']}: {worded(message, rest)}"
    return gettext(message) % params if params else gettext(message)


def excerpt(text: str) -> str:
    most = limits.IMPORT_EXCERPT_CHARS
    return storable(text if len(text) <= most else text[: most - 1] + "…")

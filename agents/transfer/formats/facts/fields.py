"""Reads the values in one row as the types that a fact needs, and notes what does not fit."""

import json
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files.jsons import depth
from agents.transfer.formats.facts import names
from agents.transfer.formats.facts.habits import Habits, mark_in, may_be_thousands
from agents.transfer.formats.facts.rows import Cell, Row
from agents.transfer.notes import Level, Note

_NOT_TEXT = gettext_noop("%(field)s must be text.")
_NO_RESULT = gettext_noop("%(field)s holds an error, or a formula that was never calculated.")
_WAS_ROUNDED = gettext_noop(
    "%(field)s was rounded by a spreadsheet, and could be another's. Save the column as text."
)
_SET_ASIDE = gettext_noop("%(field)s could not be used as it is, and was kept in the metadata.")
_UNCLEAR_NUMBER = gettext_noop("This number could be read in two ways, so it was kept as text.")

_SIGNS_OF_OURS = {"id", "external_id", "version", "statement", "evidence_kind", "recorded_at"}
_IDS = ("subject_id", "id", "external_id", "supersedes")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")
_BLANKS = {"-", "–", "—", "n/a", "null", "none", "nan", "nat", "н/д", "\\n"}
_ERROR = re.compile(r"#(N/A|Н/Д|(REF|VALUE|DIV/0|NUM|NULL|ССЫЛКА|ЗНАЧ|ДЕЛ/0|ЧИСЛО)!|(NAME|ИМЯ)\?)")


class LeftOut(Exception):
    def __init__(self, note: Note) -> None:
        self.note = note


class Fields:
    """A `field` is a record's own name for it, and a `name` is the file's."""

    def __init__(self, row: Row, habits: Habits) -> None:
        self.row, self._habits = row, habits
        # Printed by our API or export, so that its text is exact and needs no tidying.
        self.is_ours = row.fields.keys() >= _SIGNS_OF_OURS
        self.metadata: dict[str, Any] = {}
        self.notes: list[Note] = []

    def written(self, field: str) -> Any:
        name = self.row.names.get(field)
        return None if name is None else self.row.fields[name]

    def is_blank(self, field: str) -> bool:
        """For a field in which `n/a` or a dash can't be meant as the value."""
        written = self.written(field)
        return is_empty(written) or self.word(field) in _BLANKS

    def word(self, field: str) -> str:
        return unicodedata.normalize("NFKC", shown(self.written(field))).strip().lower()

    def text(self, field: str) -> str:
        written = self.written(field)
        if is_empty(written):
            return ""
        if isinstance(written, list) and len(written) == 1 and field == "supersedes":
            written = written[0]
        if isinstance(written, dict | list):
            raise self.left_out("not_text", _NOT_TEXT, field)
        if isinstance(written, Cell) and not self.is_ours and _ERROR.fullmatch(written.strip()):
            raise self.left_out("no_result", _NO_RESULT, field)
        if (
            field in _IDS
            and isinstance(written, Cell)
            and not self.is_ours
            and _ROUNDED.fullmatch(written)
        ):
            raise self.left_out("rounded_id", _WAS_ROUNDED, field)
        return self._tidy(shown(written))

    def remark(self, field: str) -> str:
        """As `text`, for a field that the fact can do without."""
        try:
            return self.text(field)
        except LeftOut:
            self.set_aside(field)
            return ""

    def data(self, field: str) -> Any:
        """A cell may hold JSON."""
        written = self.written(field)
        if not isinstance(written, Cell):
            return written
        text = self.text(field)
        try:
            data = json.loads(text, parse_constant=int)  # which refuses NaN
            is_respelt = isinstance(data, int | float) and json.dumps(data) != text  # as 1.10 is
            return text if is_respelt or depth(data) > limits.IMPORT_DEPTH else data
        except (ValueError, RecursionError):
            return text or None

    def value(self) -> Any:
        value, written = self.data("value"), self.written("value")
        if self.is_ours or not isinstance(written, str):
            return value
        if not isinstance(written, Cell) or not (mark := mark_in(text := self.text("value"))):
            return self._tidy(value) if isinstance(value, str) else value
        is_usual = mark == self._habits.decimal_mark(self.row)
        if not is_usual and may_be_thousands(text):
            self.note("unclear_number", _UNCLEAR_NUMBER, Level.NOTICE, value=text)
            return text
        number = text.replace(",", ".")
        return float(number) if is_usual and repr(float(number)) == number else value

    def choice(self, field: str, choices: Mapping[str, str]) -> str | None:
        if self.is_blank(field):
            return None
        if not (chosen := choices.get(names.plain(self.word(field)))):
            self.set_aside(field)
        return chosen

    def answer(self, field: str) -> bool | None:
        """None if it is neither yes nor no."""
        if self.is_blank(field):
            return False
        return names.ANSWERS.get(self.word(field).removesuffix(".0").rstrip("."))

    def share(self, field: str) -> float | None:
        """From 0 to 1, where a comma can't be separating thousands."""
        if self.is_blank(field):
            return None
        word = self.word(field)
        with suppress(ValueError):
            number = float(word.removesuffix("%").replace(",", "."))
            number = round(number / 100, 12) if word.endswith("%") else number
            if 0 <= number <= 1:
                return number
        self.set_aside(field)
        return None

    def time(self, field: str) -> datetime | None:
        return self._habits.time(self.written(field), self.row.place, self.notes)

    def set_aside(self, field: str) -> None:
        name = self.row.names[field]
        self.keep(name)
        self.note("set_aside", _SET_ASIDE, Level.CHANGED, name, shown(self.written(field)))

    def keep(self, name: str) -> None:
        written = self.row.fields[name]
        put(self.metadata, name, self._tidy(written) if isinstance(written, Cell) else written)

    def note(
        self, code: str, message: str, level: str, name: str | None = None, value: str = ""
    ) -> None:
        params = {} if name is None else {"field": names.label(name)}
        self.notes.append(Note(code, message, self.row.place, level, params, value))

    def left_out(self, code: str, message: str, field: str, **params: str) -> LeftOut:
        params["field"] = names.label(self.row.names[field])
        value = shown(self.written(field))
        return LeftOut(Note(code, message, self.row.place, params=params, value=value))

    def _tidy(self, text: str) -> str:
        if self.is_ours:
            return str(text)
        text = text.replace("\r\n", "\n").replace("\xa0", " ")
        return unicodedata.normalize("NFC", text).strip()


def put(metadata: dict[str, Any], name: str, value: Any) -> None:
    """Under a longer name, if this one has another value."""
    while metadata.setdefault(name, value) is not value and metadata[name] != value:
        name += "_"


def is_empty(written: object) -> bool:
    return written is None or (
        not written.strip() if isinstance(written, str) else written in ([], {})
    )


def shown(written: object) -> str:
    return str(written) if isinstance(written, str) else json.dumps(written, ensure_ascii=False)

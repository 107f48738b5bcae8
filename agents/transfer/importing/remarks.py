"""Counts the notes that say the same together, so that a million bad rows make a short list."""

from collections.abc import Iterable

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.core.errors import Refusal
from agents.core.ids import fingerprint
from agents.transfer.models import Import, Remark
from agents.transfer.notes import Note, Place, Unfit, excerpt

_MORE = gettext_noop("There are further problems, of too many kinds to list.")


class Remarks:
    def __init__(self, rows: Iterable[Remark] = ()) -> None:
        self._rows = {row.identity: row for row in rows}
        self._changed: set[Remark] = set()

    @property
    def rows(self) -> list[Remark]:
        return list(self._rows.values())

    def add(self, note: Note, *, is_fatal: bool = False, option: str = "") -> None:
        params = {k: excerpt(v) if isinstance(v, str) else v for k, v in note.params.items()}
        said = {"code": note.code, "level": note.level, "message": note.message, "params": params}
        is_full = len(self._rows) >= limits.IMPORT_KINDS_OF_PROBLEM and not is_fatal
        if is_full and fingerprint(said) not in self._rows:
            said |= {"code": "more", "message": _MORE, "params": {}}
        identity = fingerprint(said)
        if (row := self._rows.get(identity)) is None:
            row = Remark(identity=identity, is_fatal=is_fatal, option=option, **said)
            self._rows[identity] = row
        row.count += note.count
        place, value = note.place and [note.place.unit, note.place.number], excerpt(note.value)
        is_new = (row.places[-1:], row.values[-1:]) != ([place], [value])
        if (place or value) and is_new and len(row.places) < limits.IMPORT_PLACES_SHOWN:
            row.places.append(place)
            row.values.append(value)
        self._changed.add(row)

    def save(self, job: Import) -> None:
        for row in self._changed:
            row.job = job
            row.save()
        self._changed.clear()


def record(job: Import, notes: Iterable[Note], *, is_fatal: bool = False) -> None:
    """Call it with the import's row locked."""
    remarks = Remarks(job.remarks.all())
    for note in notes:
        remarks.add(note, is_fatal=is_fatal)
    remarks.save(job)


def refused(refusal: Refusal, place: Place) -> Note:
    message, params = refusal.detail, {}
    if isinstance(refusal, Unfit):
        message, params = refusal.message, dict(refusal.params)
    if refusal.errors and refusal.errors[0].field.isidentifier():
        params["field"] = refusal.errors[0].field
    return Note(refusal.code, message, place, params=params)

"""An entry of an exported folder on its way back, and what its edits do to the record."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop

from agents.core import scopes
from agents.core.errors import Conflict, StaleVersion
from agents.core.ids import canonical_json
from agents.memory import acts
from agents.memory.claims import STEPS
from agents.memory.correct import Correction, correct
from agents.memory.models import Record, Snapshot
from agents.memory.reading import visible_records
from agents.memory.undo import undo
from agents.memory.vocabulary import Act, Kind
from agents.transfer.files.times import instant
from agents.transfer.importing.writing import Writing
from agents.transfer.items.base import Item, Sample, mention_of_id, mention_of_statement
from agents.transfer.items.fact import Fact
from agents.transfer.markdown.entries import DATES, Fields, Marker, digest_of, fields_of
from agents.transfer.models import Import, Made
from agents.transfer.notes import Level, Note, Unfit
from agents.transfer.vocabulary import Outcome, Thing

CORRECTION = "correction"  # a kind of `Made`

_GONE = gettext_noop("This entry's memory is no longer here, and is not brought back.")
_CHANGED_SINCE = gettext_noop(
    "This entry's memory has changed since the export, so it was left as it is. Export again."
)
_VALUE_STAYS = gettext_noop(
    "The wording was corrected, but not the line “value”, which is what the profile shows."
)
_WHEN_LEFT_OUT = {"key": "", "scope": "", "pinned": False}


class Exported(Item, kw_only=True):
    fields: Fields
    marker: Marker | None = None
    is_struck: bool = False
    origin: UUID | None = None  # the workspace that it was exported from
    # These two, like `subject`, count only where it becomes a new record.
    is_shared: bool = False
    kind: Kind = Kind.SEMANTIC

    @property
    def is_edited(self) -> bool:
        return self.marker is None or digest_of(self.fields) != self.marker.digest

    def counts(self) -> Mapping[Thing, int]:
        return {Thing.MEMORIES: 1}

    def sample(self) -> Sample | None:
        if not (self.is_edited or self.is_struck):
            return None
        return Sample(thing=Thing.MEMORIES, text=self.fields["statement"], subject=self.subject)

    def mentions(self) -> Iterable[UUID]:
        yield mention_of_statement(self.fields["statement"])
        if self.marker:
            yield mention_of_id(self.marker.id)

    def check(self) -> None:
        if self.is_edited and not self.is_struck:
            fact = self.as_fact("UTC")
            fact.value = None  # A store item's may be larger, and `correct` knows which this is.
            fact.check()

    def time(self, name: str, zone: str) -> datetime | None:
        return instant(self.fields.get(name), zone)

    def as_fact(self, zone: str) -> Fact:
        fields = self.fields | {name: self.time(name, zone) for name in DATES}
        return Fact(
            place=self.place,
            subject=None if self.is_shared else self.subject,
            shared=self.is_shared,
            kind=Kind.PROCEDURAL if self.fields.keys() & set(STEPS) else self.kind,
            id=str(self.marker.id) if self.marker else "",
            **fields,
        )

    def write(self, writing: Writing) -> None:
        assert self.marker is not None
        record = visible_records(writing.job.requester).filter(id=self.marker.id).first()
        if record:
            writing.tally(Thing.MEMORIES, self._carry_out(writing, record, self.marker))
        elif self.is_struck or self.origin in (None, writing.job.workspace_id):
            raise Unfit(_GONE, code="erased")
        else:
            self._add(writing)

    def _add(self, writing: Writing) -> None:
        fact = self.as_fact(writing.options.timezone)
        if fact.subject is None and not fact.shared:
            raise Unfit(_GONE, code="erased")  # A store item of nobody's must not become shared.
        fact.check()
        fact.write(writing)

    def _carry_out(self, writing: Writing, record: Record, marker: Marker) -> Outcome:
        changes = {}
        if self.is_edited and not self.is_struck:
            changes = self._changes(record, marker, writing.options.timezone)
        if not (changes or (self.is_struck and record.holds_at(timezone.now()))):
            return Outcome.REPEATED
        if not _is_as_exported(record, marker):
            raise Unfit(_CHANGED_SINCE, code="stale_version")
        actor, version = writing.job.requester, record.version
        try:
            if self.is_struck:
                done = acts.expire(actor, record.id, version=version)
            else:
                correction = Correction(fields=changes)
                done = correct(actor, record.id, version=version, correction=correction)
        except StaleVersion:
            raise Unfit(_CHANGED_SINCE, code="stale_version") from None
        if done.record.version == version:
            return Outcome.REPEATED
        writing.made(CORRECTION, record.id, version=done.record.version)
        has_value = record.key and record.value is not None
        if has_value and "statement" in changes and "value" not in changes:
            writing.notes.append(Note("value_stays", _VALUE_STAYS, self.place, Level.NOTICE))
        return Outcome.CHANGED

    def _changes(self, record: Record, marker: Marker, zone: str) -> dict[str, Any]:
        """What was edited in the entry, less what the record says already."""
        exported = record.versions.filter(version=marker.version).first() or record
        edited = self._differences(exported, zone)
        return {n: value for n, value in self._differences(record, zone).items() if n in edited}

    def _differences(self, record: Snapshot, zone: str) -> dict[str, Any]:
        """Only what reads differently, since an entry shows some fields less exactly."""
        shown = fields_of(record)
        found = {
            name: self.fields.get(name, _WHEN_LEFT_OUT.get(name))
            for name in shown.keys() | self.fields.keys()
            if canonical_json(shown.get(name)) != canonical_json(self.fields.get(name))
        }
        # These can be typed in several ways that mean the same.
        for name, typed, stored in (
            ("scope", scopes.normalise(self.fields.get("scope", "")), record.scope),
            ("valid_from", self.time("valid_from", zone) or record.valid_from, record.valid_from),
            ("valid_to", self.time("valid_to", zone), record.ends_at),
        ):
            if typed == stored:
                found.pop(name, None)
            elif name in found:
                found[name] = typed
        return found


def _is_as_exported(record: Record, marker: Marker) -> bool:
    """Or is so again, after the import of this folder was undone."""
    if record.version == marker.version:
        return True
    was_put_back = record.versions.filter(version=record.version, act=Act.UNDO).exists()
    is_in_force = record.holds_at(timezone.now())
    return was_put_back and is_in_force and digest_of(fields_of(record)) == marker.digest


def take_back(job: Import, made: Made) -> bool:
    try:
        with transaction.atomic():
            undo(job.requester, made.target_id, version=made.version)
    except Conflict:
        return False
    return True

"""One act's changes to records. However often it touches a record, that makes one version."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.utils import timezone

from agents.access.actor import Actor
from agents.access.events import Event
from agents.memory.claims import CONTENT, seal
from agents.memory.models import SNAPSHOT_FIELDS, Record, Version
from agents.memory.vocabulary import Act


@dataclass(frozen=True)
class Change:
    act: Act
    before: Record | None  # None for a new record
    after: Record


class Edit:
    """Made by `editing.editing`, which holds the locks and settles the consequences."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self.now = timezone.now()
        self.changes: dict[UUID, Change] = {}
        self.news: list[Event] = []  # what happened besides those changes
        self._loaded: dict[UUID, Record] = {}

    @property
    def records(self) -> list[Record]:
        """All that it has dealt with, changed or not."""
        return list(self._loaded.values())

    def own(self, record: Record) -> Record:
        """The one object that stands for this row, so that no change overwrites another."""
        return self._loaded.setdefault(record.id, record)

    def load(self, records: Iterable[Record]) -> list[Record]:
        return [self.own(record) for record in records]

    def add(self, record: Record) -> Record:
        record.created_at = record.recorded_at = record.recorded_at or self.now
        record.valid_to = record.ends_at
        seal(record)
        record.save(force_insert=True)
        self.changes[record.id] = Change(Act.CREATE, None, record)
        return self.own(record)

    def revise(self, record: Record, act: Act, **fields: Any) -> None:
        """The first act on a record names its new version."""
        record = self.own(record)
        if record.id not in self.changes:
            self.changes[record.id] = Change(act, copy(record), record)
            record.version += 1
            record.recorded_at = max(self.now, record.recorded_at)
        if fields.keys() & {"ends_at", "valid_from"} and "valid_to" not in fields:
            # Lining up will cut it short again if it has a successor.
            fields |= {"valid_to": fields.get("ends_at", record.ends_at), "superseded_by": None}
        for name, value in fields.items():
            setattr(record, name, value)
        if fields.keys() & set(CONTENT):
            seal(record)
        record.save(update_fields={*fields, "version", "recorded_at", "fingerprint", "wording"})

    def write_versions(self) -> None:
        Version.objects.bulk_create(
            Version(
                workspace_id=self.actor.workspace_id,
                record=change.after,
                act=change.act,
                actor_type=self.actor.party.type,
                actor_id=self.actor.party.id,
                **{name: getattr(change.after, name) for name in SNAPSHOT_FIELDS},
            )
            for change in self.changes.values()
        )

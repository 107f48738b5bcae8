"""Turns an archive's memories into records with their versions and evidence, and stores those."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import Q

from agents.consolidation.models import Lesson
from agents.execution.models import Artifact, Operation, Task
from agents.integrations.models import Mem0Feedback
from agents.memory.claims import seal
from agents.memory.models import Evidence, Record, Version
from agents.recall import indexing
from agents.threads.models import Message
from agents.transfer.archive import rows
from agents.transfer.archive.converting import model_of
from agents.transfer.archive.ids import Ids

_NOTHING = UUID(int=0)  # the fingerprint of what was redacted
_WORK_REF = re.compile(r"(task|operation|artifact):([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_BATCH = 200


@dataclass(frozen=True)
class Arrival:
    row: rows.Memory
    record: Record
    versions: list[Version]
    evidence: list[Evidence]
    lost_successor: bool  # it was superseded by one that is left out


@dataclass
class Batch:
    """The memories of an item that are new here. Their ids are looked up together."""

    ids: Ids
    subject_id: UUID | None
    memories: list[rows.Memory]

    def sealed(self, row: rows.Snapshot, **columns: Any) -> Record:
        """With its fingerprints, and with links that still have the archive's ids."""
        own = {"workspace_id": self.ids.workspace_id, "subject_id": self.subject_id}
        record = model_of(Record, row, **own | columns)
        seal(record)
        return record

    def arrival(
        self,
        row: rows.Memory,
        line: UUID,
        left_out: Collection[UUID] = (),
        *,
        is_document: bool = False,
    ) -> Arrival:
        def ours(id: UUID) -> UUID:
            return self.ids.stand_in(id) if id in left_out else self._placed[id]

        def links(snapshot: rows.Snapshot) -> dict[str, Any]:
            return {
                "id": ours(snapshot.id),
                "source_ids": [ours(source.id) for source in snapshot.derived_from],
                "source_versions": [source.version for source in snapshot.derived_from],
                "superseded_by": snapshot.superseded_by and ours(snapshot.superseded_by),
            }

        place = {"line": line, "is_document": is_document}
        record = self.sealed(row, **place, **links(row), copy_of=list(map(ours, row.copy_of)))
        versions = []
        for each in row.versions:
            then = None if each.redacted else self.sealed(each, **place)
            version = model_of(Version, each, workspace_id=record.workspace_id, **links(each))
            version.record, version.actor_id = record, self._authors[each.actor_id]
            version.fingerprint = then.fingerprint if then else _NOTHING
            version.wording = then.wording if then else _NOTHING
            versions.append(version)
        evidence = [self._evidence(each, record, versions) for each in row.evidence]
        return Arrival(row, record, versions, evidence, row.superseded_by in left_out)

    def message_of(self, row: rows.Evidence) -> UUID | None:
        return row.message_id and self._messages.get(row.message_id)

    def _evidence(self, row: rows.Evidence, record: Record, versions: list[Version]) -> Evidence:
        message_id = self.message_of(row)
        return model_of(
            Evidence,
            row,
            id=self._placed[row.id],
            workspace_id=record.workspace_id,
            record=record,
            ref=self._refs.get(row.ref, row.ref),
            message_id=message_id,
            verified=row.verified and message_id is not None,
            # A thread here with that name may be someone else's, and must not get linked later.
            cited_by_bound_actor=row.cited_by_bound_actor
            or bool(row.message_id and not message_id),
            fingerprint=row.fingerprint or versions[(row.supports or 1) - 1].fingerprint,
        )

    @cached_property
    def _occasions(self) -> list[rows.Evidence]:
        return [row for memory in self.memories for row in memory.evidence]

    @cached_property
    def _placed(self) -> dict[UUID, UUID]:
        snapshots = [row for memory in self.memories for row in (memory, *memory.versions)]
        own = [row.id for row in snapshots] + [row.id for row in self._occasions]
        named = {
            *(id for memory in self.memories for id in memory.copy_of),
            *(row.superseded_by for row in snapshots),
            *(source.id for row in snapshots for source in row.derived_from),
        }
        children = set(own) - {memory.id for memory in self.memories}
        placed = self.ids.place(own)
        return self.ids.refer(Record, named - children) | placed

    @cached_property
    def _authors(self) -> dict[UUID | None, UUID | None]:
        return self.ids.authors(row.actor_id for m in self.memories for row in m.versions)

    @cached_property
    def _messages(self) -> dict[UUID, UUID]:
        """The same message, or one that came another way into the subject's thread of that name."""
        found = self.ids.here(Message, (row.message_id for row in self._occasions))
        own = Message.objects.filter(
            workspace=self.ids.workspace_id, thread__subject=self.subject_id
        )
        for row in self._occasions:
            if row.message_id and row.message_id not in found:
                named = own.filter(thread__name=row.thread_name, name=row.message_name)
                if (
                    id := named.filter(text__icontains=row.quote)
                    .values_list("id", flat=True)
                    .first()
                ):
                    found[row.message_id] = id
        return found

    @cached_property
    def _refs(self) -> dict[str, str]:
        """What was learnt from a task cites it, and its proofs, by their ids."""
        named = work_cited_by(self._occasions)
        models = (Task, Operation, Artifact)
        ours = {k: id for model in models for k, id in self.ids.here(model, named.values()).items()}
        return {ref: ref.replace(str(id), str(ours[id])) for ref, id in named.items() if id in ours}


def work_cited_by(evidence: Iterable[rows.Evidence]) -> dict[str, UUID]:
    return {row.ref: UUID(found[2]) for row in evidence if (found := _WORK_REF.fullmatch(row.ref))}


def insert(batch: Batch, arrivals: list[Arrival]) -> None:
    if not arrivals:
        return
    records = [each.record for each in arrivals]
    Record.objects.bulk_create(records, _BATCH)
    Version.objects.bulk_create((row for each in arrivals for row in each.versions), _BATCH)
    Evidence.objects.bulk_create((row for each in arrivals for row in each.evidence), _BATCH)
    Mem0Feedback.objects.bulk_create(
        model_of(Mem0Feedback, feedback, workspace_id=batch.ids.workspace_id, record=each.record)
        for each in arrivals
        if (feedback := each.row.feedback)
    )
    indexing.index_records(batch.ids.workspace_id, records)
    stand_ins = {batch.ids.stand_in(each.row.id): each.record.id for each in arrivals}
    _relink(batch.ids.workspace_id, {old: new for old, new in stand_ins.items() if old != new})


def _relink(workspace_id: UUID, moved: dict[UUID, UUID]) -> None:
    """What came earlier named these by their stand-ins, and they have kept their own ids."""
    old = list(moved)
    links: list[tuple[Any, list[str], list[str]]] = [
        (Record, ["superseded_by"], ["source_ids", "copy_of"]),
        (Version, ["superseded_by"], ["source_ids"]),
        (Lesson, ["episode_id", "procedure_id"], []),
    ]
    for model, single, lists in links if moved else ():
        tests = [(f"{name}__in", old) for name in single] + [(f"{n}__overlap", old) for n in lists]
        naming = model.objects.filter(Q(*tests, _connector=Q.OR), workspace_id=workspace_id)
        for row in naming.only(*single, *lists):
            for name in single:
                setattr(row, name, moved.get(getattr(row, name), getattr(row, name)))
            for name in lists:
                setattr(row, name, [moved.get(id, id) for id in getattr(row, name)])
            row.save(update_fields=[*single, *lists])

"""What goes into an archive, as its rows. A child comes in the order of its parents."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet, Window
from django.db.models.functions import FirstValue

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import Right
from agents.archives import chunks, moving
from agents.archives.models import Chunk, Table
from agents.checkpoints.models import Checkpoint, Piece, Write
from agents.consolidation.models import Lesson, Summary, SummaryLine
from agents.consolidation.models.privacy import Privacy
from agents.execution import models as work
from agents.integrations.models import Entry, Item, Mem0Conversation, Mem0Feedback
from agents.memory.claims import line_of_key
from agents.memory.describe import visible_evidence
from agents.memory.models import Dispute, Evidence, Record, Version
from agents.threads.models import SPOKEN, Message, Thread
from agents.threads.reading import ORDER
from agents.transfer.archive import rows
from agents.transfer.archive.converting import R, row_of
from agents.transfer.archive.grouping import FETCHED, Groups, with_children

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Selection:
    """All that the actor may see. For one subject's archive, confine the actor to it."""

    actor: Actor

    @property
    def is_full(self) -> bool:
        return self.actor.may(Right.INSPECT)

    def subjects(self) -> Iterator[rows.Subject]:
        subjects = self.actor.narrow(Subject.objects.order_by("id"), subject="id")
        for subject, chosen in with_children(subjects, "subject_id", Privacy.objects.all()):
            yield row_of(rows.Subject, subject, privacy=_one(rows.Privacy, chosen))

    def threads(self) -> Iterator[rows.Thread]:
        summaries = Summary.objects.all() if self.is_full else Summary.objects.none()
        unseen = {} if self.is_full else {"waiting_since": None, "was_interrupted": False}
        labels = Mem0Conversation.objects.all()
        for thread, summary, own in with_children(self._threads(), "thread_id", summaries, labels):
            yield row_of(
                rows.Thread,
                thread,
                summary=next(map(_summary, summary), None),
                labels=_one(rows.Labels, own),
                **unseen,
            )

    def messages(self) -> Iterator[rows.Message]:
        stored = Message.objects.defer("keywords").order_by(*ORDER)
        for thread, present in with_children(self._threads(), "thread_id", stored):
            away = _cold(thread, Table.MESSAGES)
            for message in heapq.merge(present, away, key=attrgetter(*ORDER)):
                if self.is_full:
                    yield _message(message)
                elif message.role in SPOKEN and message.text:
                    unseen = {"tool_calls": None, "tool_call_id": "", "fingerprint": None}
                    yield row_of(rows.Message, message, content=message.text, **unseen)

    def pieces(self) -> Iterator[rows.Piece]:
        """By size, which puts each after those that it names."""
        for _thread, pieces in self._of_threads(Piece.objects.order_by("size"), Table.PIECES):
            yield from (row_of(rows.Piece, piece) for piece in pieces)

    def checkpoints(self) -> Iterator[rows.Checkpoint]:
        stored = Checkpoint.objects.order_by("position")
        for _thread, checkpoints in self._of_threads(stored, Table.CHECKPOINTS):
            yield from (row_of(rows.Checkpoint, checkpoint) for checkpoint in checkpoints)

    def writes(self) -> Iterator[rows.Write]:
        """One that came ahead of its checkpoint has only a hash of that, and can't be moved."""
        stored = Write.objects.order_by("checkpoint_id", "task_id", "index")
        for thread, writes in self._of_threads(stored, Table.WRITES):
            places = None
            for write in writes:
                places = _places_of_checkpoints(thread) if places is None else places
                if place := places.get(write.checkpoint_id):
                    yield row_of(rows.Write, write, namespace=place[0], checkpoint=place[1])

    def tasks(self) -> Iterator[rows.Task]:
        is_here = Exists(self._inspected(work.Operation).filter(id=OuterRef("operation_id")))
        events = work.TaskEvent.objects.annotate(is_here=is_here).order_by("number")
        tasks = self._inspected(work.Task).order_by("id")
        for task, journal, lesson in with_children(tasks, "task_id", events, Lesson.objects.all()):
            yield row_of(
                rows.Task,
                task,
                events=[
                    row_of(rows.TaskEvent, e, operation_id=e.operation_id if e.is_here else None)
                    for e in journal
                ],
                lesson=_one(rows.Lesson, lesson),
            )

    def operations(self) -> Iterator[rows.Operation]:
        operations = self._of_tasks(work.Operation).order_by("its_task", "id")
        kinds = (work.Attempt, work.Receipt, work.Finding, work.Decision)
        histories = (kind.objects.order_by("id") for kind in kinds)
        for operation, *history in with_children(operations, "operation_id", *histories):
            attempts, receipts, findings, decisions = history
            yield row_of(
                rows.Operation,
                operation,
                task_id=operation.its_task,
                attempts=[
                    row_of(rows.Attempt, row, lease_seconds=row.lease.total_seconds())
                    for row in sorted(attempts, key=attrgetter("number"))
                ],
                receipts=[row_of(rows.Receipt, row) for row in receipts],
                findings=[row_of(rows.Finding, row) for row in findings],
                decisions=[row_of(rows.Decision, row) for row in decisions],
            )

    def artifacts(self) -> Iterator[rows.Artifact]:
        for artifact in (
            self._of_tasks(work.Artifact).defer("line_index").order_by("id").iterator(FETCHED)
        ):
            yield row_of(rows.Artifact, artifact, task_id=artifact.its_task, file=None)

    def store_items(self) -> Iterator[rows.StoreItem]:
        items = self.actor.narrow(Item.objects.order_by("id"))
        documents = self._records().filter(is_document=True, line__in=items.values("id"))
        values = Groups(self._memories(documents.order_by("line", "id")), lambda row: row[0].line)
        for item in items.iterator(FETCHED):
            if memories := [memory for _record, memory in values.of(item.id)]:
                ttl = None if item.ttl is None else item.ttl.total_seconds()
                yield row_of(rows.StoreItem, item, ttl_seconds=ttl, memories=memories)

    def memories(self) -> Iterator[rows.Memory]:
        """Shared ones first and then by age, so that most come after what they derive from."""
        records = self._records().filter(is_document=False)
        ordered = records.order_by(F("subject_id").asc(nulls_first=True), "first", "id")
        return (memory for _record, memory in self._memories(ordered))

    def disputes(self) -> Iterator[rows.Dispute]:
        ours = self.actor.narrow(Record.objects.all()).values("id")
        disputes = Dispute.objects.filter(
            Q(challenger=None) | Q(challenger__in=ours),
            Q(cause=None) | Q(cause__in=ours),
            held__in=ours,
        )
        return (
            row_of(rows.Dispute, dispute) for dispute in disputes.order_by("id").iterator(FETCHED)
        )

    def _threads(self) -> QuerySet[Thread]:
        return self.actor.narrow(Thread.objects.order_by("id"))

    def _of_threads(
        self, stored: QuerySet[M], table: Table
    ) -> Iterator[tuple[Thread, Iterable[M]]]:
        threads = self._threads() if self.is_full else Thread.objects.none()
        for thread, present in with_children(threads, "thread_id", stored):
            yield thread, present
            yield thread, _cold(thread, table)

    def _inspected(self, model: Any) -> QuerySet[Any]:
        return self.actor.narrow(model.objects.all() if self.is_full else model.objects.none())

    def _of_tasks(self, model: Any) -> QuerySet[Any]:
        """What a task did for this subject is theirs, though the task may not be."""
        tasks = self._inspected(work.Task).filter(id=OuterRef("task_id"))
        found: QuerySet[Any] = self._inspected(model).annotate(its_task=tasks.values("id"))
        return found

    def _records(self) -> QuerySet[Any]:
        first = Window(FirstValue("id"), partition_by="line", order_by="id")
        put_at = Entry.objects.filter(record=OuterRef("id")).values("updated_at")
        records = self.actor.narrow(Record.objects.defer("keywords"))
        return records.annotate(first=first, put_at=put_at)

    def _memories(self, records: QuerySet[Any]) -> Iterator[tuple[Record, rows.Memory]]:
        bare = Evidence.objects.filter(ref="", quote="")
        evidence = (visible_evidence(self.actor) | bare).filter(message__erasure_id=None)
        histories = Version.objects.order_by("version"), evidence.order_by("id")
        judged = Mem0Feedback.objects.all() if self.is_full else Mem0Feedback.objects.none()
        for record, versions, occasions, own in with_children(
            records, "record_id", *histories, judged
        ):
            memory = _memory(record, list(versions), occasions)
            memory.feedback = _one(rows.Feedback, own)
            yield record, memory


def _one(type: type[R], stored: Iterable[Model]) -> R | None:
    return next((row_of(type, row) for row in stored), None)


def _summary(summary: Summary) -> rows.Summary:
    lines = SummaryLine.objects.filter(summary=summary).order_by("id")
    return row_of(rows.Summary, summary, lines=[row_of(rows.SummaryLine, line) for line in lines])


def _message(message: Message) -> rows.Message:
    row = row_of(rows.Message, message)
    if row.as_sent().fingerprint == message.fingerprint:
        row.fingerprint = None
    return row


def _memory(record: Any, versions: list[Version], evidence: Iterable[Evidence]) -> rows.Memory:
    claims = {version.fingerprint: version.version for version in versions if not version.redacted}
    return row_of(
        rows.Memory,
        record,
        line=record.first,
        feedback=None,
        line_of_key=bool(record.key) and record.line == line_of_key(record),
        derived_from=_sources(record),
        versions=[row_of(rows.Version, each, derived_from=_sources(each)) for each in versions],
        evidence=[
            row_of(
                rows.Evidence,
                row,
                supports=claims.get(row.fingerprint),
                fingerprint=None if row.fingerprint in claims else row.fingerprint,
            )
            for row in evidence
        ],
    )


def _sources(snapshot: Record | Version) -> list[rows.Source]:
    return list(map(rows.Source, snapshot.source_ids, snapshot.source_versions))


def _cold(thread: Thread, table: Table) -> Iterator[Any]:
    if thread.archived_at:
        for columns in moving.read(Chunk.objects.filter(archive__thread=thread), table):
            yield from chunks.instances(moving.MODELS[table], columns)


def _places_of_checkpoints(thread: Thread) -> dict[UUID, tuple[str, str]]:
    present = Checkpoint.objects.filter(thread=thread).values_list("id", "namespace", "name")
    away = ((row.id, row.namespace, row.name) for row in _cold(thread, Table.CHECKPOINTS))
    return {id: (namespace, name) for id, namespace, name in (*present, *away)}

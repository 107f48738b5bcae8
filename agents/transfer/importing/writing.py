"""What an item is given to store itself with, and how it tells what it did."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.subjects import find_subject, subject_to_write
from agents.erasure.models import TargetType
from agents.threads.models import Message, Thread
from agents.transfer.files.bundle import Bundle
from agents.transfer.models import Import, Made
from agents.transfer.notes import Note
from agents.transfer.options import Options
from agents.transfer.vocabulary import Outcome, Thing


@dataclass
class Writing:
    """One item's. What it tallies and notes is kept only if the item's transaction commits."""

    job: Import
    bundle: Callable[[], Bundle]  # opens the upload; call it from `Item.prepared`
    counts: Counter[tuple[Thing, Outcome]] = field(default_factory=Counter)
    notes: list[Note] = field(default_factory=list)

    @cached_property
    def options(self) -> Options:
        return self.job.chosen

    @property
    def system(self) -> Actor:
        """Who writes. An import decides nothing, so it leaves a person's decision alone."""
        return Actor.system(self.job.workspace_id)

    def tally(self, thing: Thing, outcome: Outcome, count: int = 1) -> None:
        self.counts[thing, outcome] += count

    def leave_out(self, thing: Thing, why: Note) -> None:
        self.tally(thing, Outcome.SKIPPED, why.count)
        self.notes.append(why)

    def made(self, kind: str, id: UUID, *, mark: UUID | None = None, version: int = 0) -> None:
        """For undoing. `kind` is a type of erasure target, or another key of `undoing.UNDOERS`."""
        note_made(self.job, kind, id, mark=mark, version=version)

    def subject(self, name: str | None) -> Subject | None:
        """Created if it is new, and then removed again by an undo that leaves it empty."""
        subject = find_subject(self.system, name)
        if subject is None and (subject := subject_to_write(self.system, name)):
            self.made(TargetType.SUBJECT, subject.id)
        return subject

    def threads(self) -> QuerySet[Thread]:
        return Thread.objects.filter(workspace_id=self.job.workspace_id)

    @contextmanager
    def adding_to_thread(self, name: str, subject: str | None) -> Iterator[bool]:
        """Gives whether the thread is new, and notes for undoing what the block adds to it."""
        had_subject = find_subject(self.system, subject) is not None
        before = self.threads().filter(name=name).select_for_update(no_key=True).first()
        yield before is None
        thread = before or self.threads().filter(name=name).first()
        if thread is None:
            return
        if thread.subject_id and subject and not had_subject:
            self.made(TargetType.SUBJECT, thread.subject_id)
        own = Made.objects.filter(job=self.job, kind=TargetType.THREAD, target_id=thread.id)
        if before is None or own.exists():
            self.made(TargetType.THREAD, thread.id)
            return
        added = Message.objects.filter(thread=thread, position__gt=before.last_position)
        for id in added.order_by("position").values_list("id", flat=True):
            self.made(TargetType.MESSAGE, id)


def note_made(
    job: Import, kind: str, id: UUID, *, mark: UUID | None = None, version: int = 0
) -> None:
    row = Made(job=job, kind=kind, target_id=id, mark=mark, version=version)
    row.at = timezone.now()
    Made.objects.bulk_create(
        [row],
        update_conflicts=True,
        unique_fields=["job", "kind", "target_id"],
        update_fields=["at", "version"],
    )

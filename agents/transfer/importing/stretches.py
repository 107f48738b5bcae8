"""Adds a stretch of a LangGraph thread, if it continues what is here and nothing else has."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext_noop

from agents.access import audit
from agents.checkpoints import lists, saving, sql
from agents.checkpoints.drafts import NewCheckpoint, NewWrite, values_in
from agents.checkpoints.folding import length
from agents.checkpoints.models import ROOT, Checkpoint, Write, checkpoint_id, checkpoint_stone
from agents.checkpoints.packing import Node, digests_in, pack
from agents.checkpoints.redaction import message_stone, messages_in
from agents.checkpoints.shelf import Shelf
from agents.erasure.models import TargetType
from agents.erasure.tombstones import buried_among
from agents.threads import archived
from agents.threads import writing as threads
from agents.threads.models import Thread
from agents.transfer.importing import growth
from agents.transfer.importing.writing import Writing
from agents.transfer.models import Made
from agents.transfer.notes import Note, Unfit
from agents.transfer.vocabulary import Outcome, Thing

if TYPE_CHECKING:
    from agents.transfer.items.checkpoints import Step, Stretch

_RESUME = "__resume__"
_ERASED = gettext_noop("This conversation was erased here before, and is not brought back.")
_NO_BEGINNING = gettext_noop("The beginning of this conversation was left out, and so is the rest.")
_DIVERGED = gettext_noop(
    "The conversation here has gone on, was pruned, or is another with the same id. "
    "These steps are not added to it."
)


def store(writing: Writing, stretch: "Stretch") -> None:
    named = writing.threads().filter(name=stretch.thread)
    thread = named.select_for_update(no_key=True).first()
    is_new = thread is None
    if thread:
        archived.restore(writing.system, [thread])
    elif stretch.after:
        raise Unfit(_NO_BEGINNING, code="beginning_left_out")
    newest = growth.newest_checkpoint(thread) if thread else None
    if thread is None or newest is None:
        thread = _begin(writing, stretch)
    own = Made.objects.filter(job=writing.job, kind=TargetType.THREAD, target_id=thread.id)
    is_own, last_position = is_new or own.exists(), thread.last_position

    adding = _Adding(writing, stretch, thread, is_own)
    has_gone_on = growth.has_gone_on(thread)
    adding.add_from(None if has_gone_on else _first_new(stretch, newest))
    if adding.has_added:
        _keep_its_times(thread, stretch, is_new=is_new)
        audit.log(writing.system, "thread.append", thread.id, thread.subject_id)
        if is_own:
            writing.made(TargetType.THREAD, thread.id)
        else:
            growth.note_steps(writing, thread, newest, last_position)
    if not stretch.after:
        has_more = adding.has_added or (not has_gone_on and _goes_past(stretch, newest))
        unchanged = Outcome.REPEATED if adding.has_repeats else Outcome.SKIPPED
        outcome = Outcome.CREATED if is_new else Outcome.CHANGED if has_more else unchanged
        writing.tally(Thing.THREADS, outcome)


def _begin(writing: Writing, stretch: "Stretch") -> Thread:
    workspace_id = writing.job.workspace_id
    if buried_among(
        checkpoint_stone(workspace_id, stretch.thread, ROOT, n) for n in stretch.outline
    ):
        raise Unfit(_ERASED, code="erased")
    writing.subject(stretch.subject)
    return threads.lock_thread(
        writing.system, stretch.thread, stretch.subject, writing.options.scope
    )


def _first_new(stretch: "Stretch", newest: Checkpoint | None) -> int | None:
    """The index of the step that follows the newest one here. None if that is not in reach."""
    names = [stretch.after, *(step.name for step in stretch.steps)]
    last = newest.name if newest else ""
    return names.index(last) if last in names else None


def _goes_past(stretch: "Stretch", newest: Checkpoint | None) -> bool:
    """Whether a later stretch will add to the thread."""
    return newest is not None and newest.name in stretch.outline[:-1]


def _keep_its_times(thread: Thread, stretch: "Stretch", *, is_new: bool) -> None:
    now, row = timezone.now(), Thread.objects.filter(id=thread.id)
    first, last = (min(step.time or now, now) for step in (stretch.steps[0], stretch.steps[-1]))
    if is_new:
        row.update(created_at=first)
    row.filter(last_position=0).update(last_message_at=last)
    row.filter(waiting_since__gt=last).update(waiting_since=last)


class _Adding:
    def __init__(self, writing: Writing, stretch: "Stretch", thread: Thread, is_own: bool) -> None:
        self._writing, self._stretch, self._thread = writing, stretch, thread
        self._is_own = is_own
        self._shelf = stretch.shelf()
        self._screened: set[tuple[str, UUID]] = set()
        self.has_added = self.has_repeats = False

    def add_from(self, first_new: int | None) -> None:
        """Earlier steps only gain writes, and with None nothing is added at all."""
        steps, tally = self._stretch.steps, self._writing.tally
        ids = [checkpoint_id(self._thread.id, step.namespace, step.name) for step in steps]
        here = set(Checkpoint.objects.filter(id__in=ids).values_list("id", flat=True))
        held = {
            (w.checkpoint_id, w.task_id, w.index): w for w in sql.writes_of(self._thread.id, here)
        }
        for index, (id, step) in enumerate(zip(ids, steps, strict=True)):
            if id in here:
                self.has_repeats = True
                tally(Thing.CHECKPOINTS, Outcome.REPEATED)
                self._add_writes(step, id, held, may_add=first_new is not None)
            elif first_new is not None and index >= first_new:
                self._save(step, step.as_new(), step.new_writes())
                tally(Thing.CHECKPOINTS, Outcome.CREATED)
                tally(Thing.WRITES, Outcome.CREATED, len(step.writes))
            else:
                self._writing.leave_out(Thing.CHECKPOINTS, self._diverged())
                tally(Thing.WRITES, Outcome.SKIPPED, len(step.writes))

    def _add_writes(
        self, step: "Step", id: UUID, held: dict[tuple[UUID, str, int], Write], *, may_add: bool
    ) -> None:
        """The step that waited at the last import has its answer and its results by now."""
        pairs = [(write, held.get((id, write.task_id, write.index))) for write in step.new_writes()]
        is_further = may_add and self._is_further(pairs)
        adding = []
        for write, old in pairs:
            if old is None and not may_add:
                self._writing.leave_out(Thing.WRITES, self._diverged())
            elif old is None or (is_further and _replaces(write, old)):
                adding.append(write)
                self._writing.tally(Thing.WRITES, Outcome.CHANGED if old else Outcome.CREATED)
                if not self._is_own:
                    growth.note_write(self._writing, self._thread, id, write, replaces=bool(old))
            else:
                self._writing.tally(Thing.WRITES, Outcome.REPEATED)
        if adding:
            self._save(step, None, adding)

    def _is_further(self, pairs: list[tuple[NewWrite, Write | None]]) -> bool:
        """Whether the file has more writes or more answers. A mere difference may be an erasure."""
        shelves = self._shelf, Shelf(self._thread.id)
        return any(
            old is None
            or (write.channel == _RESUME and _items(shelves[0], write) > _items(shelves[1], old))
            for write, old in pairs
        )

    def _save(self, step: "Step", new: NewCheckpoint | None, writes: Sequence[NewWrite]) -> None:
        roots = values_in(new, writes)
        unstored = self._unstored(roots)
        self._refuse_erased([*roots, *map(self._shelf.node, unstored)])
        saving.save(
            self._writing.system,
            thread=self._thread.name,
            namespace=step.namespace,
            checkpoint=new,
            writes=writes,
            pieces=[self._shelf.bodies[digest] for digest in unstored],
            consolidate=self._writing.options.consolidate,
        )
        self.has_added = True
        if not self._thread.redactions:  # Otherwise, some were cleaned and stored as others.
            self._stored |= unstored

    @cached_property
    def _stored(self) -> set[bytes]:
        return {
            bytes(row[0]) for row in sql.measures_of(self._thread.id, self._shelf.bodies.keys())
        }

    def _unstored(self, roots: list[Node]) -> set[bytes]:
        found: set[bytes] = set()
        level = digests_in(roots)
        while level := level - self._stored - found:
            found |= level
            level = digests_in([self._shelf.node(digest) for digest in level])
        return found

    def _refuse_erased(self, arriving: list[Node]) -> None:
        """Saving blanks what this thread has lost, but not what an earlier one of its name did."""
        thread = self._thread
        said = {(m.id, m.fingerprint) for m, _ in messages_in(self._shelf, arriving) if m.id}
        unseen, self._screened = said - self._screened, self._screened | said
        stones = {threads.tombstone_id(thread.workspace_id, thread.name, *m): m for m in unseen}
        if stones and (erased := buried_among(stones)):
            blanked = {message_stone(thread, *stones[stone]) for stone in erased}
            if buried_among(blanked) != blanked:
                raise Unfit(_ERASED, code="erased")

    def _diverged(self) -> Note:
        return Note("thread_differs", _DIVERGED, self._stretch.place)


def _replaces(write: NewWrite, old: Write) -> bool:
    """A task's next question takes the place of its last, and so does the list of its answers."""
    return write.index < 0 and pack(write.value) != bytes(old.packed_value)


def _items(shelf: Shelf, write: NewWrite | Write) -> int:
    return length(lists.entries_of(shelf, write.value) or [])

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
from agents.checkpoints.redaction import ERASED, ERASED_TOOL, message_stone, messages_in
from agents.checkpoints.shelf import Shelf
from agents.core.ids import keyed_hash
from agents.erasure.models import TargetType
from agents.erasure.tombstones import buried_among
from agents.threads import archived
from agents.threads import writing as threads
from agents.threads.models import Thread
from agents.transfer.importing import growth
from agents.transfer.importing.writing import Writing
from agents.transfer.items.conversation import OTHER_SUBJECT
from agents.transfer.models import Made
from agents.transfer.notes import Level, Note, Unfit
from agents.transfer.vocabulary import Outcome, Thing

if TYPE_CHECKING:
    from agents.transfer.items.checkpoints import Step, Stretch

_Pair = tuple[NewWrite, Write | None]  # as the file has it, and as it is stored

_RESUME = "__resume__"
_WAS_ERASED = gettext_noop("This conversation was erased here before, and is not brought back.")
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
    elif stretch.subject and not (thread.subject_id or stretch.after):
        writing.notes.append(Note("subject_differs", OTHER_SUBJECT, stretch.place, Level.NOTICE))
    own = Made.objects.filter(job=writing.job, kind=TargetType.THREAD, target_id=thread.id)
    is_own, last_position = is_new or own.exists(), thread.last_position

    adding = _Adding(writing, stretch, thread, is_own)
    has_gone_on = growth.has_gone_on(thread)
    first_new = None if has_gone_on else _first_new(stretch, newest)
    adding.add_from(first_new, goes_further=newest is None or newest.name < stretch.last)
    if adding.has_added:
        _keep_its_times(thread, stretch, is_new=is_new)
        audit.log(writing.system, "thread.append", thread.id, thread.subject_id)
        if is_own:
            writing.made(TargetType.THREAD, thread.id, mark=_mark(writing, stretch))
        else:
            growth.note_steps(writing, thread, newest, last_position)
    if not stretch.after:
        has_more = adding.has_added or (not has_gone_on and _goes_past(stretch, newest))
        unchanged = Outcome.REPEATED if adding.has_repeats else Outcome.SKIPPED
        outcome = Outcome.CREATED if is_new else Outcome.CHANGED if has_more else unchanged
        writing.tally(Thing.THREADS, outcome)


def _begin(writing: Writing, stretch: "Stretch") -> Thread:
    """An erased thread is known by its checkpoints, or if those were pruned, by its import."""
    workspace_id, mark = writing.job.workspace_id, _mark(writing, stretch)
    stones = [checkpoint_stone(workspace_id, stretch.thread, ROOT, n) for n in stretch.outline]
    earlier = Made.objects.filter(mark=mark).values_list("target_id", flat=True) if mark else []
    if buried_among([*stones, *earlier]):
        raise Unfit(_WAS_ERASED, code="erased")
    writing.subject(stretch.subject)
    return threads.lock_thread(
        writing.system, stretch.thread, stretch.subject, writing.options.scope
    )


def _mark(writing: Writing, stretch: "Stretch") -> UUID | None:
    if not stretch.outline:
        return None
    place = (writing.job.workspace_id, stretch.thread, stretch.outline[0])
    return keyed_hash("imported thread", *place)


def _first_new(stretch: "Stretch", newest: Checkpoint | None) -> int | None:
    """The index of the step that follows the newest one here. None if the file lacks that one."""
    names = [stretch.after, *(step.name for step in stretch.steps)]
    reached = newest.name if newest else ""
    if reached in names:
        return names.index(reached)
    is_in_a_later_stretch = names[-1] < reached <= stretch.last
    return len(stretch.steps) if is_in_a_later_stretch else None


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
        self._shelf, self._here = stretch.shelf(), Shelf(thread.id)
        self._screened: set[tuple[str, UUID]] = set()
        self.has_added = self.has_repeats = False

    def add_from(self, first_new: int | None, *, goes_further: bool) -> None:
        """Earlier steps only gain writes, and with None nothing is added at all."""
        steps, tally = self._stretch.steps, self._writing.tally
        known = self._known_steps()
        pairs = [pair for writes in known.values() for pair in writes]
        is_newer = first_new is not None and (goes_further or any(map(self._is_further, pairs)))
        for index, step in enumerate(steps):
            if index in known:
                self.has_repeats = True
                tally(Thing.CHECKPOINTS, Outcome.REPEATED)
                self._add_writes(step, known[index], is_newer=is_newer)
            elif first_new is not None and index >= first_new:
                self._save(step, step.as_new(), step.new_writes())
                tally(Thing.CHECKPOINTS, Outcome.CREATED)
                tally(Thing.WRITES, Outcome.CREATED, len(step.writes))
            else:
                self._writing.leave_out(Thing.CHECKPOINTS, self._diverged())
                tally(Thing.WRITES, Outcome.SKIPPED, len(step.writes))

    def _known_steps(self) -> dict[int, list[_Pair]]:
        """The writes of those that are stored, by the step's index."""
        steps = self._stretch.steps
        ids = [checkpoint_id(self._thread.id, step.namespace, step.name) for step in steps]
        here = set(Checkpoint.objects.filter(id__in=ids).values_list("id", flat=True))
        rows = sql.writes_of(self._thread.id, here)
        held = {(row.checkpoint_id, row.task_id, row.index): row for row in rows}
        return {
            index: [(new, held.get((id, new.task_id, new.index))) for new in step.new_writes()]
            for index, (id, step) in enumerate(zip(ids, steps, strict=True))
            if id in here
        }

    def _is_further(self, pair: _Pair) -> bool:
        """Whether it shows the file to be newer than the last one, though it has no more steps."""
        new, old = pair
        if old is None:
            return True
        return new.channel == _RESUME and _items(self._shelf, new) > _items(self._here, old)

    def _add_writes(self, step: "Step", pairs: list[_Pair], *, is_newer: bool) -> None:
        """The step that waited at the last import has its answer and its results by now."""
        adding = []
        for new, old in pairs:
            if is_newer and (old is None or self._replaces(new, old)):
                adding.append(new)
                self._writing.tally(Thing.WRITES, Outcome.CHANGED if old else Outcome.CREATED)
                if not self._is_own:
                    id = checkpoint_id(self._thread.id, step.namespace, step.name)
                    growth.note_write(self._writing, self._thread, id, new, replaces=bool(old))
            elif old:
                self._writing.tally(Thing.WRITES, Outcome.REPEATED)
            else:
                self._writing.leave_out(Thing.WRITES, self._diverged())
        if adding:
            self._save(step, None, adding)

    def _replaces(self, new: NewWrite, old: Write) -> bool:
        """A task's next question replaces its last. But an erasure also makes the two differ."""
        if new.index >= 0 or pack(new.value) == bytes(old.packed_value):
            return False
        blanks = repr(self._here.expand(old.value)) if self._thread.redactions else ""
        return ERASED not in blanks and repr(ERASED_TOOL) not in blanks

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
                raise Unfit(_WAS_ERASED, code="erased")

    def _diverged(self) -> Note:
        return Note("thread_differs", _DIVERGED, self._stretch.place)


def _items(shelf: Shelf, write: NewWrite | Write) -> int:
    return length(lists.entries_of(shelf, write.value) or [])

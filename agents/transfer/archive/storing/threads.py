"""A thread, or a stretch of a long one. To a thread that is here it adds what that lacks."""

from collections.abc import Iterable, Mapping
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext_noop

from agents.access.models import Subject
from agents.consolidation.models import Summary, SummaryLine
from agents.consolidation.privacy.pausing import has_paused
from agents.erasure.models import TargetType
from agents.erasure.tombstones import buried_among
from agents.integrations.models import Mem0Conversation
from agents.memory.evidence import link_late_messages
from agents.recall import indexing
from agents.threads import archived
from agents.threads.erasing import wording_stone
from agents.threads.models import Message, Speaker, Thread
from agents.threads.writing import tombstone_id
from agents.transfer.archive import rows, undoing
from agents.transfer.archive.converting import model_of
from agents.transfer.archive.ids import Ids, copies_of, stem_of
from agents.transfer.archive.storing import base, steps, withheld
from agents.transfer.archive.storing.base import Archived
from agents.transfer.importing.writing import Writing
from agents.transfer.items.base import Sample, mention_of_thread
from agents.transfer.notes import MESSAGE_DIFFERS, Unfit
from agents.transfer.vocabulary import Outcome, Thing

_OTHER_SUBJECT = gettext_noop("A conversation here has this name and another subject.")


class ArchivedThread(Archived, kw_only=True):
    thread: rows.Thread
    messages: list[rows.Message] = []
    pieces: list[rows.Piece] = []
    checkpoints: list[rows.Checkpoint] = []
    writes: list[rows.Write] = []
    summary: rows.Summary | None = None
    first_step: tuple[str, str] | None = None  # the namespace and name of its first checkpoint
    is_continued: bool = False
    is_last: bool = False

    def counts(self) -> Mapping[Thing, int]:
        return {
            Thing.THREADS: int(not self.is_continued),
            Thing.MESSAGES: len(self.messages),
            Thing.CHECKPOINTS: len(self.checkpoints),
            Thing.WRITES: len(self.writes),
        }

    def sample(self) -> Sample | None:
        if self.is_continued:
            return None
        said = (row.as_sent().text for row in self.messages if row.role == Speaker.USER)
        text = self.thread.title or next(filter(None, said), self.thread.name)
        time = self.thread.created_at
        return Sample(thing=Thing.THREADS, text=text, subject=self.subject, time=time)

    def mentions(self) -> Iterable[UUID]:
        return [mention_of_thread(self.thread.name)]

    def write(self, writing: Writing) -> None:
        ids = Ids(writing.job.workspace_id)
        if ids.erased([self.thread.id]):
            raise base.ERASED.refusal()
        subject = base.subject_for(writing, ids, self.owner)
        thread = self._find(writing, subject)
        erased = self._erased_messages(ids)
        if thread is None and (self.is_continued or erased) and len(erased) == len(self.messages):
            raise base.ERASED.refusal()
        is_new = thread is None
        thread = thread or self._create(writing, ids, subject)
        is_own = is_new or base.has_made(writing, undoing.THREAD, thread.id)
        with transaction.atomic():
            was_cold = archived.restore(writing.system, [thread])
            added = self._add_messages(writing, ids, thread, erased, is_own=is_own)
            added += steps.add(self, writing, ids, thread, is_own=is_own)
            if was_cold and not added and self.is_last and not self.is_continued:
                transaction.set_rollback(True)  # Nothing was added, so it stays archived.
        if is_own:
            if base.has_made(writing, undoing.NOTED, thread.id):
                withheld.drop_titles([thread.id])
            writing.made(undoing.THREAD, thread.id)
            if self.summary:
                _add_summary(ids, thread, self.summary)
        if not self.is_continued:
            outcome = Outcome.CREATED if is_new else Outcome.CHANGED if added else Outcome.REPEATED
            writing.tally(Thing.THREADS, outcome)

    def _find(self, writing: Writing, subject: Subject | None) -> Thread | None:
        """The same thread is found whoever it has been assigned to since."""
        threads = writing.threads().select_for_update(no_key=True)
        if same := threads.filter(id__range=copies_of(self.thread.id)).first():
            return same
        namesake = threads.filter(name=self.thread.name).first()
        if namesake and namesake.subject_id != (subject.id if subject else None):
            raise Unfit(_OTHER_SUBJECT, code="subject_differs")
        return namesake

    def _create(self, writing: Writing, ids: Ids, subject: Subject | None) -> Thread:
        row = self.thread
        thread = model_of(
            Thread,
            row,
            id=ids.place([row.id])[row.id],
            workspace_id=ids.workspace_id,
            subject_id=subject.id if subject else None,
            paused=subject is not None and has_paused(subject.id),
            copy_of=row.copy_of and ids.refer(Thread, [row.copy_of])[row.copy_of],
        )
        if thread.copy_of and writing.threads().filter(id=thread.copy_of, title="").exists():
            thread.title = ""  # It is its original's, which an erasure has cleared.
        thread.save(force_insert=True)
        writing.made(undoing.THREAD, thread.id)
        if row.labels:
            own = {"workspace_id": ids.workspace_id, "thread": thread}
            model_of(Mem0Conversation, row.labels, **own).save(force_insert=True)
        if self.is_continued:  # All of its beginning was erased.
            steps.forbid(writing, thread)
        return thread

    def _erased_messages(self, ids: Ids) -> set[UUID]:
        """By their ids, or those of their originals, or as they are known when sent again."""
        stones = {}
        for row in self.messages:
            sent, where = row.as_sent(), (ids.workspace_id, self.thread.name)
            stones[tombstone_id(*where, row.name, row.fingerprint or sent.fingerprint)] = row.id
            if stone := wording_stone(*where, row.revises or row.name, sent.text, row.tool_calls):
                stones[stone] = row.id
        gone = ids.erased(id for row in self.messages for id in (row.id, row.copy_of))
        by_id = {row.id for row in self.messages if gone & {row.id, row.copy_of}}
        return by_id | {stones[stone] for stone in buried_among(stones)}

    def _add_messages(
        self, writing: Writing, ids: Ids, thread: Thread, erased: set[UUID], *, is_own: bool
    ) -> int:
        named = thread.messages.filter(name__in=[row.name for row in self.messages])
        known = {row.name: row for row in named.only("thread", "name", "fingerprint")}
        fresh = []
        for row in self.messages:
            ours = known.get(row.name)
            if ours and _is_same(ours, row):
                writing.tally(Thing.MESSAGES, Outcome.REPEATED)
            elif ours or row.id in erased:
                self.leave_out(writing, Thing.MESSAGES, MESSAGE_DIFFERS if ours else base.ERASED)
                steps.forbid(writing, thread)
            else:
                fresh.append(row)
        if not fresh:
            return 0
        messages = self._as_models(writing, ids, thread, fresh)
        _take_positions(thread, messages)
        if withheld.screen(thread, messages) and is_own:
            withheld.drop_titles([thread.id])
        Message.objects.bulk_create(messages)
        link_late_messages(writing.system, thread, messages)
        indexing.after_messages(writing.system, thread, [m for m in messages if not m.copy_of])
        writing.tally(Thing.MESSAGES, Outcome.CREATED, len(messages))
        # Erasing a rewording would take the earlier words too.
        for message in () if is_own else (m for m in messages if not m.revises):
            writing.made(TargetType.MESSAGE, message.id)
        return len(messages)

    def _as_models(
        self, writing: Writing, ids: Ids, thread: Thread, fresh: list[rows.Message]
    ) -> list[Message]:
        placed = ids.place(row.id for row in fresh)
        originals = ids.refer(Message, (row.copy_of for row in fresh))
        is_paused = base.choices_made_here(thread.subject, self.owner).paused
        return [
            model_of(
                Message,
                row,
                id=placed[row.id],
                workspace_id=ids.workspace_id,
                thread_id=thread.id,
                text=(sent := row.as_sent()).text,
                parts=row.content if isinstance(row.content, list) else None,
                fingerprint=row.fingerprint or sent.fingerprint,
                copy_of=row.copy_of and originals[row.copy_of],
                awaits_consolidation=row.awaits_consolidation and writing.options.consolidate,
                off_record=row.off_record or is_paused,
            )
            for row in fresh
        ]


def _is_same(ours: Message, row: rows.Message) -> bool:
    content = row.fingerprint or row.as_sent().fingerprint
    return stem_of(ours.id) == stem_of(row.id) or ours.fingerprint == content


def _take_positions(thread: Thread, messages: list[Message]) -> None:
    """Each keeps its own, unless the thread has gone on here and used that."""
    wanted = [message.position for message in messages]
    used = {0, *thread.messages.filter(position__in=wanted).values_list("position", flat=True)}
    thread.last_position = max(thread.last_position, *wanted)
    for message in messages:
        if message.position in used:
            message.position = thread.last_position = thread.last_position + 1
        used.add(message.position)
    thread.last_message_at = max(thread.last_message_at, *(m.created_at for m in messages))
    thread.save(update_fields=["last_position", "last_message_at"])


def _add_summary(ids: Ids, thread: Thread, row: rows.Summary) -> None:
    found = ids.here(
        Message, (id for line in row.lines for id in (line.message_id, line.answers_id))
    )
    usable = thread.messages.filter(id__in=found.values()).values_list("id", flat=True)
    ours: dict[UUID | None, UUID | None] = {None: None}
    ours |= {theirs: id for theirs, id in found.items() if id in usable}
    # Its own job may have been quicker, had the thread gone on during the import.
    summary, is_new = Summary.objects.get_or_create(
        thread=thread,
        workspace_id=ids.workspace_id,
        defaults={"position": row.position, "updated_at": row.updated_at},
    )
    SummaryLine.objects.bulk_create(
        model_of(
            SummaryLine,
            line,
            workspace_id=ids.workspace_id,
            summary=summary,
            message_id=ours[line.message_id],
            answers_id=ours[line.answers_id],
        )
        for line in row.lines
        if is_new and line.message_id in ours and line.answers_id in ours
    )

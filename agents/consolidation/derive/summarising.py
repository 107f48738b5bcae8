"""The job that brings a thread's summary up to date, from its lines and the new messages alone."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q
from django.db.models.functions import Left, Substr
from django.utils import timezone

from agents.access import locks
from agents.access.actor import Actor
from agents.consolidation.derive import gist
from agents.consolidation.derive.gist import Sentence
from agents.consolidation.models import Summary, SummaryLine
from agents.consolidation.privacy.choices import choices_of
from agents.core import limits
from agents.jobs.kinds import Progress
from agents.jobs.queue import enqueue
from agents.threads.models import SPOKEN, Message, Speaker, Thread

JOB = "summarise"
_BATCH = 200  # positions
_GATHER_SECONDS = 1


def after_messages(actor: Actor, thread: Thread, messages: list[Message]) -> None:
    """Every save of a checkpoint comes through here, so most calls must cost nothing."""
    now, step = thread.last_position, limits.SUMMARY_EVERY_MESSAGES
    if now >= limits.SUMMARY_FROM_MESSAGES and now // step > (now - len(messages)) // step:
        enqueue(thread.workspace_id, JOB, thread.id, delay=_GATHER_SECONDS)


def summarise(workspace_id: UUID, thread_id: UUID) -> Progress:
    thread = Thread.objects.filter(id=thread_id, archived_at=None).first()
    read = _position_of(thread_id)
    if thread is None or read >= thread.last_position:
        return Progress.DONE
    until = min(read + _BATCH, thread.last_position)
    choices = choices_of(thread.subject_id)
    lines = _lines_of(thread)
    for sentence in _said_between(thread, read, until):
        if not choices.excludes(sentence.text):
            lines = gist.with_sentence(lines, sentence)
    is_stored = _store(thread, lines, read, until)
    return Progress.DONE if is_stored and until == thread.last_position else Progress.MORE


def _position_of(thread_id: UUID) -> int:
    return Summary.objects.filter(thread=thread_id).values_list("position", flat=True).first() or 0


def _lines_of(thread: Thread) -> list[Sentence]:
    rows = SummaryLine.objects.filter(summary=thread.id).annotate(
        role=F("message__role"),
        text=Substr("message__text", F("start") + 1, F("stop") - F("start")),
    )
    fields = ("message_id", "answers_id", "role", "kind", "start", "text")
    return [Sentence(**row) for row in rows.order_by("message__position", "start").values(*fields)]


def _said_between(thread: Thread, read: int, until: int) -> Iterator[Sentence]:
    spoken = Message.with_hidden.filter(thread=thread, role__in=SPOKEN)
    rows = spoken.annotate(
        opening=Left("text", limits.SUMMARY_READ_CHARS),
        is_free=Q(erasure_id=None, off_record=False, withheld=False),
    )
    asked = rows.filter(role=Speaker.USER, position__range=(read - _BATCH, read))
    last_asked = asked.order_by("position").values_list("id", "is_free").last()
    prompt, may_reply = last_asked or (None, True)
    fresh = rows.filter(position__gt=read, position__lte=until).order_by("position")
    for id, role, text, is_free in fresh.values_list("id", "role", "opening", "is_free"):
        if role == Speaker.USER:
            prompt, may_reply = id, is_free
        if is_free and may_reply:
            answers = None if role == Speaker.USER else prompt
            for start, words, kind in gist.telling(text or "", role):
                yield Sentence(
                    message_id=id, answers_id=answers, role=role, kind=kind, start=start, text=words
                )


@transaction.atomic
def _store(thread: Thread, lines: Sequence[Sentence], read: int, until: int) -> bool:
    """False if the thread was erased or archived meanwhile, or another worker was quicker."""
    locks.join_writers(thread.workspace_id)
    if not Thread.objects.filter(id=thread.id, archived_at=None).exists():
        return False
    summary, _is_new = Summary.objects.select_for_update(no_key=True).get_or_create(
        thread=thread, workspace_id=thread.workspace_id
    )
    if summary.position != read:
        return False
    named = {id for line in lines for id in (line.message_id, line.answers_id) if id}
    stored = {None, *Message.objects.filter(id__in=named).values_list("id", flat=True)}
    summary.lines.all().delete()
    SummaryLine.objects.bulk_create(
        SummaryLine(
            workspace_id=thread.workspace_id,
            summary=summary,
            kind=line.kind,
            message_id=line.message_id,
            answers_id=line.answers_id,
            start=line.start,
            stop=line.stop,
        )
        for line in lines
        if {line.message_id, line.answers_id} <= stored
    )
    summary.position, summary.updated_at = until, timezone.now()
    summary.save(update_fields=["position", "updated_at"])
    return True

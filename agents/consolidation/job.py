"""The job that turns a thread's new messages into records."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Max
from django.db.models.functions import Left

from agents.access import locks
from agents.access.actor import Actor
from agents.consolidation.extract import READ_CHARS, Finding, self_descriptions
from agents.jobs.kinds import Progress
from agents.jobs.queue import enqueue
from agents.memory.claims import Citation, Claim
from agents.memory.models import Evidence
from agents.memory.remember import remember
from agents.memory.vocabulary import EvidenceKind
from agents.threads.models import Message, Thread
from agents.threads.reading import ORDER

JOB = "consolidate"
_BATCH = 50
_GATHER_SECONDS = 0.5  # Messages that follow each other closely are read by one job.


def after_messages(actor: Actor, thread: Thread, messages: list[Message]) -> None:
    if any(message.awaits_consolidation for message in messages):
        schedule(thread)


def schedule(thread: Thread) -> None:
    """The messages of a thread with no subject wait until it is given one."""
    if thread.subject_id:
        enqueue(thread.workspace_id, JOB, thread.id, delay=_GATHER_SECONDS)


def consolidate(workspace_id: UUID, thread_id: UUID) -> Progress:
    """A batch of messages is done whole or not at all."""
    waiting = Message.objects.filter(
        thread_id=thread_id, awaits_consolidation=True, thread__subject__isnull=False
    ).order_by(*ORDER)
    texts = waiting.values_list("id", Left("text", READ_CHARS + 1))[:_BATCH]
    findings = {id: self_descriptions(text or "") for id, text in texts}
    with transaction.atomic():
        locks.join_writers(workspace_id)
        if thread := Thread.objects.filter(id=thread_id).select_related("subject").first():
            if any(findings.values()):  # Most messages have none, and the next must not wait.
                locks.lock_memory(workspace_id, thread.subject_id)
            # Read again under the locks: a message may be erased or done by now.
            batch = waiting.filter(id__in=findings)
            telling = batch.filter(
                withheld=False, off_record=False, id__in=[id for id in findings if findings[id]]
            )
            for message in telling.defer("text", "parts", "keywords"):
                for finding in findings[message.id]:
                    remember(Actor.system(workspace_id), _claim(thread, message, finding))
            batch.update(awaits_consolidation=False)
    return Progress.MORE if len(findings) == _BATCH else Progress.DONE


def _claim(thread: Thread, message: Message, finding: Finding) -> Claim:
    assert thread.subject is not None  # A thread never loses its subject.
    return Claim(
        subject=thread.subject.name,
        scope=message.scope,
        statement=finding.statement,
        key=finding.key,
        value=finding.value,
        evidence_kind=EvidenceKind.USER_STATEMENT,
        citations=[Citation(thread_id=thread.name, message_id=message.name, quote=finding.quote)],
        valid_from=_start(thread, message, finding),
    )


def _start(thread: Thread, message: Message, finding: Finding) -> datetime:
    """A word such as "yesterday" names no hour, so it follows what was still true last night."""
    if not finding.days_ago:
        return message.created_at
    earliest = message.created_at - timedelta(days=finding.days_ago)
    since = Evidence.objects.filter(
        record__subject=thread.subject_id,
        record__scope=message.scope,
        record__key=finding.key,
        holds_from__range=(earliest, message.created_at),
    ).exclude(record__value=finding.value)
    latest: datetime | None = since.aggregate(latest=Max("holds_from"))["latest"]
    return latest or earliest

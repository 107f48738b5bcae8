"""Withholds the replies that repeat an erased fact. Passages go with their rows by cascade."""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.core import limits
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Plan, Source
from agents.memory.models import Evidence, Record
from agents.memory.vocabulary import Standing
from agents.recall import terms, unsaid
from agents.threads import archived, reading, withholding
from agents.threads.models import Message, Speaker, Thread

_BATCH = 200
_REPLY_MESSAGES = 20  # how far an answer may lie behind tool calls and their results


def sources_of(actor: Actor, record_id: UUID) -> list[Source]:
    """The messages that a record cites, each with the reply that repeats it."""
    facts = unsaid.facts_of(Record.objects.filter(id=record_id))
    cited = Evidence.objects.filter(record=record_id).values("message")
    archived.restore(actor, reading.list_threads(actor).filter(messages__in=cited).distinct())
    found: dict[UUID, Message] = {}
    for message in reading.list_messages(actor).filter(id__in=cited):
        found[message.id] = message
        for later in reading.starting_at(actor, message)[1:_REPLY_MESSAGES]:
            if later.role == Speaker.USER:
                break
            if later.role == Speaker.ASSISTANT and _repeats(later, facts):
                found[later.id] = later
    return [
        Source(uid=id, thread_id=row.thread.name, message_id=row.name) for id, row in found.items()
    ]


def _hide(plan: Plan) -> None:
    if plan.target.type == TargetType.SUBJECT:
        return
    twins = Record.objects.filter(
        subject=OuterRef("subject"), fingerprint=OuterRef("fingerprint"), standing=Standing.ACCEPTED
    )
    by_subject = defaultdict(list)
    for fact in unsaid.facts_of(Record.with_hidden.filter(~Exists(twins), erasure_id=plan.id)):
        by_subject[fact.subject_id].append(fact)
    ids: set[UUID] = set()
    answers = Message.objects.filter(thread=OuterRef("id")).exclude(role=Speaker.USER)
    answered = Thread.objects.filter(Exists(answers) | ~Q(archived_at=None), subject__in=by_subject)
    for subject_id in set(answered.values_list("subject", flat=True)):
        facts = by_subject[subject_id]
        archived.restore(plan.actor, _archives_with(subject_id, facts))
        ids |= unsaid.replies(subject_id, facts) | _unindexed_replies(subject_id, facts)
    if ids:
        replies = Message.objects.filter(id__in=ids - plan.followed_by, withheld=False)
        plan.touched.update(replies.values_list("id", flat=True))
        plan.counts["withheld_replies"] = replies.count()
        withholding.withhold(plan, replies)


def _archives_with(subject_id: UUID, facts: list[unsaid.Fact]) -> Iterator[Thread]:
    """An archived reply has no passage to be found by, and would be recalled once restored."""
    since = min(fact.since for fact in facts)
    away = Thread.objects.filter(subject=subject_id, archived_at__isnull=False)
    for thread in away.filter(last_message_at__gte=since):
        replies = (m for m in archived.messages_away(thread) if m.role == Speaker.ASSISTANT)
        if any(_repeats(reply, facts) for reply in replies):
            yield thread


def _unindexed_replies(subject_id: UUID, facts: list[unsaid.Fact]) -> set[UUID]:
    """Those that are off the record, or stayed out of an archive, have no passage either."""
    replies = Message.objects.filter(
        Q(off_record=True) | Q(thread__archived_at__isnull=False),
        thread__subject=subject_id,
        role=Speaker.ASSISTANT,
        created_at__gte=min(fact.since for fact in facts),
    )
    rows = replies.only("text", "created_at").iterator(_BATCH)
    return {reply.id for reply in rows if _repeats(reply, facts)}


def _repeats(reply: Message, facts: list[unsaid.Fact]) -> bool:
    said = terms.set_of((reply.text or "")[: limits.MESSAGE_INDEXED_CHARS])
    return any(fact.since <= reply.created_at and fact.wording.is_in(said) for fact in facts)


HOLDER = Holder(
    hide=_hide, models=[], count_labels={"withheld_replies": _("Replies that stay, withheld")}
)

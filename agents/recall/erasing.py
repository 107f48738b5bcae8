"""Passages go with their message or record. What is left to do is the assistant's echoes."""

from collections import defaultdict
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Plan, Source
from agents.memory.models import Evidence, Record
from agents.memory.vocabulary import Standing
from agents.recall import unsaid
from agents.threads import reading, withholding
from agents.threads.models import Message, Speaker

_REPLY_MESSAGES = 20  # how far an answer may lie behind tool calls and their results


def sources_of(actor: Actor, record_id: UUID) -> list[Source]:
    """The messages that a record cites, each with the reply that repeats it."""
    fact = unsaid.facts_of(Record.objects.filter(id=record_id))
    cited = Evidence.objects.filter(record=record_id).values("message")
    found: dict[UUID, Message] = {}
    for message in reading.list_messages(actor).filter(id__in=cited):
        found[message.id] = message
        for later in reading.starting_at(actor, message)[1:_REPLY_MESSAGES]:
            if later.role == Speaker.USER:
                break
            is_reply = later.role == Speaker.ASSISTANT
            if is_reply and any(each.is_in_text(later.text or "") for each in fact):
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
    ids = {id for subject, facts in by_subject.items() for id in unsaid.replies(subject, facts)}
    if ids:
        replies = Message.objects.filter(id__in=ids, withheld=False)
        plan.touched.update(replies.values_list("id", flat=True))
        plan.counts["withheld_replies"] = replies.count()
        withholding.withhold(plan, replies)


HOLDER = Holder(
    hide=_hide, models=[], count_labels={"withheld_replies": _("Replies that stay, withheld")}
)

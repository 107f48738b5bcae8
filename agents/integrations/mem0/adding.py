"""Mem0's `add`: messages in a thread, and the facts that are drawn from them or are their words."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction

from agents.access import locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.access.subjects import subject_to_write
from agents.consolidation.rules.topics import topics_of
from agents.core import limits
from agents.core.errors import Invalid
from agents.core.ids import new_id
from agents.integrations.mem0 import entities, metadata, times
from agents.integrations.mem0.entities import LABELS, Ids
from agents.integrations.models import Mem0Addition, Mem0Conversation
from agents.memory.claims import Citation, Claim
from agents.memory.remember import remember
from agents.threads.models import SPOKEN, Message, Speaker, Thread
from agents.threads.writing import NewMessage, store_messages

THREAD_PREFIX = "mem0-"


@transaction.atomic
def add(
    actor: Actor,
    *,
    ids: Ids,
    messages: Sequence[NewMessage],
    notes: dict[str, Any],
    infer: bool,
    ends_at: datetime | None,
) -> Mem0Addition:
    """With `infer`, the thread's job draws the facts later, unless the caller waits for them."""
    actor.require(Right.CONVERSE)
    verbatim = [] if infer else _verbatim(messages)
    locks.join_writers(actor.workspace_id)
    subject = subject_to_write(actor, entities.subject_name(actor, ids))
    assert subject is not None
    labels = {label: ids.get(label, "") for label in LABELS}
    earlier = entities.conversations(actor).filter(thread__subject=subject, **labels).first()
    name = earlier.thread.name if earlier else f"{THREAD_PREFIX}{new_id()}"
    if earlier and infer:
        messages = _after_resent(earlier.thread, messages)
    delivery = store_messages(
        actor, thread=name, subject=subject.name, messages=messages, consolidate=infer
    )
    if (conversation := earlier) is None:
        assert delivery.thread is not None  # Nothing was ever erased from a new thread.
        conversation = Mem0Conversation.objects.create(
            workspace_id=actor.workspace_id, thread=delivery.thread, **labels
        )
    addition = Mem0Addition.objects.create(
        workspace_id=actor.workspace_id,
        conversation=conversation,
        message_ids=[arrival.uid for arrival in delivery.messages if arrival.uid],
        metadata=notes,
        ends_at=ends_at,
    )
    said = Message.objects.filter(id__in=addition.message_ids, name__in=[m.id for m in verbatim])
    for message in said.defer("keywords").order_by("position"):
        remember(actor, _as_added(addition, _claim(subject.name, name, message)))
    return addition


def annotate(thread: Thread, message_id: UUID, claim: Claim) -> Claim:
    """Gives a fact what came with the add of its message, whenever and wherever it is drawn."""
    if not thread.name.startswith(THREAD_PREFIX):
        return claim
    found = Mem0Addition.objects.filter(message_ids__contains=[message_id])
    addition = found.select_related("conversation").order_by("id").first()
    return _as_added(addition, claim) if addition else claim


def _after_resent(thread: Thread, messages: Sequence[NewMessage]) -> Sequence[NewMessage]:
    """Many programs send the whole chat on each turn. Its old turns are not said anew.

    Otherwise they would outrank a person's correction, and bring an erased fact back.
    """
    places = [n for n, message in enumerate(messages) if message.role in SPOKEN]
    sent = [messages[n].fingerprint for n in places]
    users = [count for count, n in enumerate(places) if messages[n].role == Speaker.USER]
    most = max(users, default=0)  # The user's last turn is always new.
    latest = Message.objects.filter(thread=thread, role__in=SPOKEN).order_by("-position")
    stored = list(latest.values_list("fingerprint", flat=True)[:most])[::-1]
    for count in range(len(stored), 0, -1):
        if stored[-count:] == sent[:count]:
            return messages[places[count - 1] + 1 :]
    return messages


def _verbatim(messages: Sequence[NewMessage]) -> list[NewMessage]:
    """The user's messages or, with none, the assistant's: an agent keeps its own notes so."""
    for role in (Speaker.USER, Speaker.ASSISTANT):
        if said := [m for m in messages if m.role == role and (m.text or "").strip()]:
            break
    else:
        raise Invalid("With infer=False, send a user's or an assistant's text.", field="messages")
    if len(said) > limits.MEM0_VERBATIM:
        detail = f"With infer=False, one add makes {limits.MEM0_VERBATIM} memories at most."
        raise Invalid(detail, field="messages")
    if any(len(message.text or "") > limits.STATEMENT_CHARS for message in said):
        detail = f"With infer=False, a message may have {limits.STATEMENT_CHARS:,} characters."
        raise Invalid(detail, field="messages")
    return said


def _claim(subject: str, thread: str, message: Message) -> Claim:
    """It is the agent's own claim: the client sends any bare string as if the user had said it."""
    text = message.text or ""
    topics = topics_of(text[: limits.COMPARED_CHARS])
    return Claim(
        subject=subject,
        statement=text,
        citations=[Citation(thread_id=thread, message_id=message.name)],
        valid_from=message.created_at,
        metadata={metadata.TOPIC: topics[0].value} if topics else {},
    )


def _as_added(addition: Mem0Addition, claim: Claim) -> Claim:
    labels, topic = addition.conversation.labels, metadata.topic_in(claim.metadata)
    claim = replace(claim, metadata=metadata.stored(addition.metadata, labels, topic))
    if addition.ends_at is None or claim.valid_from is None:
        return claim
    end = min(addition.ends_at, claim.valid_to or addition.ends_at)
    return replace(claim, valid_from=times.start_before(end, claim.valid_from), valid_to=end)

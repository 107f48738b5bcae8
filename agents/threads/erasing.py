"""What this app holds: threads and their messages."""

from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.core.errors import NotFound
from agents.core.ids import keyed_hash
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Locator, Plan, Target
from agents.erasure.tombstones import bury
from agents.threads import reading, titles, withholding
from agents.threads.models import SPOKEN, Message, Thread
from agents.threads.writing import citation_stone, tombstone_id


def wording_stone(
    workspace_id: UUID, thread: str, message: str, text: str | None, calls: Any
) -> UUID | None:
    """Recognises an erased message that comes back in another form, such as without its images."""
    wording = "".join((text or "").split()), [call.get("id") for call in calls or ()]
    return keyed_hash("wording", workspace_id, thread, message, wording) if any(wording) else None


def _resolve_thread(actor: Actor, *, thread_id: str) -> UUID:
    if thread := reading.list_threads(actor, thread=thread_id).first():
        return thread.id
    raise NotFound(field="thread_id")


def _locate_thread(actor: Actor, id: UUID) -> Target:
    return Target(TargetType.THREAD, id, reading.get_thread(actor, id).subject_id)


def _resolve_message(actor: Actor, *, thread_id: str, message_id: str) -> UUID:
    if id := reading.find_message_id(actor, thread=thread_id, name=message_id):
        return id
    raise NotFound(field="message_id")


def _locate_message(actor: Actor, id: UUID) -> Target:
    return Target(TargetType.MESSAGE, id, reading.get_message(actor, id).thread.subject_id)


def _locate_messages(actor: Actor, ids: Collection[UUID]) -> list[Target]:
    found = reading.list_messages(actor).filter(id__in=ids).values_list("id", "thread__subject")
    return [Target(TargetType.MESSAGE, *row) for row in found]


def _every_form_of(message_ids: set[UUID]) -> set[UUID]:
    """The messages with their rewordings, and all of those in every copy of their threads."""
    found: set[UUID] = set()
    rows = Message.objects.only("thread_id", "name", "revises", "copy_of")
    related = list(rows.filter(id__in=message_ids))
    while fresh := [message for message in related if message.id not in found]:
        found.update(message.id for message in fresh)
        originals = [message.copy_of or message.id for message in fresh]
        firsts = {(message.thread_id, message.sent_id) for message in fresh}
        threads, names = map(set, zip(*firsts, strict=True))
        namesakes = rows.filter(Q(name__in=names) | Q(revises__in=names), thread__in=threads)
        related = [
            *rows.filter(Q(id__in=originals) | Q(copy_of__in=originals)),
            *(m for m in namesakes if {(m.thread_id, m.name), (m.thread_id, m.revises)} & firsts),
        ]
    return found


def _stones(plan: Plan, messages: QuerySet[Message]) -> Iterator[tuple[UUID, UUID | None]]:
    workspace_id = plan.actor.workspace_id
    names = ("id", "thread__subject", "thread__name", "name", "revises")
    rows = messages.values_list(*names, "fingerprint", "text", "tool_calls").iterator(200)
    for id, owner, thread, name, revises, fingerprint, text, calls in rows:
        stones = (
            id,
            tombstone_id(workspace_id, thread, name, fingerprint),
            citation_stone(workspace_id, thread, name),
            wording_stone(workspace_id, thread, revises or name, text, calls),
        )
        yield from ((stone, plan.subject_for(owner)) for stone in stones if stone)


def _hide(plan: Plan) -> None:
    target = plan.target
    if target.type == TargetType.MESSAGE:
        messages = Message.objects.filter(id__in=_every_form_of(plan.target_ids))
        titles.clear(plan, messages)
    elif target.type in (TargetType.THREAD, TargetType.SUBJECT):
        column = "id" if target.type == TargetType.THREAD else "subject_id"
        threads = Thread.objects.filter(**{f"{column}__in": plan.target_ids})
        thread_ids = list(threads.values_list("id", flat=True))
        plan.touched.update(thread_ids)
        bury(plan, ((id, target.subject_id) for id in thread_ids))
        plan.counts["threads"] = threads.update(erasure_id=plan.id)
        messages = Message.objects.filter(thread__erasure_id=plan.id)
    else:
        return
    plan.touched.update(messages.values_list("id", flat=True))
    bury(plan, _stones(plan, messages))
    spoken = messages.filter(role__in=SPOKEN)
    withholding.recognise(plan, spoken, telling_only=target.type != TargetType.MESSAGE)
    plan.counts["messages"] = messages.update(erasure_id=plan.id)


HOLDER = Holder(
    hide=_hide,
    models=[Message, Thread],
    count_labels={"threads": _("Conversations"), "messages": _("Messages")},
    totals={"threads": Thread, "messages": Message},
)
LOCATORS: dict[str, Locator] = {
    TargetType.THREAD: Locator(_resolve_thread, _locate_thread),
    TargetType.MESSAGE: Locator(_resolve_message, _locate_message, _locate_messages),
}

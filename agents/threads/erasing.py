"""What this app holds: threads and their messages."""

from typing import Any
from uuid import UUID

from django.db.models import Q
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


def _every_form_of(message_id: UUID) -> set[UUID]:
    """The message with its rewordings, and all of those in every copy of its thread."""
    found: set[UUID] = set()
    related = Q(id=message_id)
    while fresh := list(Message.objects.filter(related).exclude(id__in=found).defer("keywords")):
        found.update(message.id for message in fresh)
        originals = [message.copy_of or message.id for message in fresh]
        related = Q(id__in=originals) | Q(copy_of__in=originals)
        for message in fresh:
            first = message.revises or message.name
            related |= Q(Q(name=first) | Q(revises=first), thread_id=message.thread_id)
    return found


def _hide(plan: Plan) -> None:
    target = plan.target
    if target.type == TargetType.MESSAGE:
        messages = Message.objects.filter(id__in=_every_form_of(target.id))
        titles.clear(plan, messages)
    elif target.type in (TargetType.THREAD, TargetType.SUBJECT):
        column = "id" if target.type == TargetType.THREAD else "subject_id"
        threads = Thread.objects.filter(**{column: target.id})
        thread_ids = list(threads.values_list("id", flat=True))
        plan.touched.update(thread_ids)
        bury(plan, ((id, target.subject_id) for id in thread_ids))
        plan.counts["threads"] = threads.update(erasure_id=plan.id)
        messages = Message.objects.filter(thread__erasure_id=plan.id)
    else:
        return
    rows = list(messages.values_list("id", "thread__name", "name", "fingerprint"))
    ids = [row[0] for row in rows]
    names = [tombstone_id(plan.actor.workspace_id, *row[1:]) for row in rows]
    names += [citation_stone(plan.actor.workspace_id, *row[1:3]) for row in rows]
    said = messages.values_list("thread__name", "name", "revises", "text", "tool_calls")
    for thread, name, revises, text, calls in said.iterator(chunk_size=200):
        if stone := wording_stone(plan.actor.workspace_id, thread, revises or name, text, calls):
            names.append(stone)
    plan.touched.update(ids)
    bury(plan, ((id, target.subject_id) for id in ids + names))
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
    TargetType.MESSAGE: Locator(_resolve_message, _locate_message),
}

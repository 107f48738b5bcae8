"""What has become of the facts that were drawn from a conversation's messages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from agents.access.actor import Actor
from agents.contexts.history import Heard
from agents.recall import unsaid
from agents.recall.passages import Outdated, outdated_parts, retracted_claims
from agents.threads.models import Message, Thread


@dataclass(frozen=True)
class Source:
    """The stored message that one of the conversation's stands for."""

    name: str | None = None  # the caller's id
    id: UUID | None = None
    forms: Sequence[UUID] = ()  # its other wordings and its original too
    withheld: bool = False
    outdated: Sequence[Outdated] = ()


def sources_of(actor: Actor, thread: Thread | None, heard: Sequence[Heard]) -> list[Source]:
    """A fact is known by the message it was drawn from, and lives on in rewordings and copies."""
    if thread is None or not heard:
        return [Source(one.message.id or None) for one in heard]
    bulky = ("text", "parts", "tool_calls", "keywords")
    stored = thread.messages.defer(*bulky).order_by("position")
    unnamed = [one.fingerprint for one in heard if not one.message.id]
    alike = {row.fingerprint: row.sent_id for row in stored.filter(fingerprint__in=unnamed)}
    names = [one.message.id or alike.get(one.fingerprint, "") for one in heard]
    wanted = list(filter(None, names))
    wordings = defaultdict(list)
    for row in stored.filter(Q(name__in=wanted) | Q(revises__in=wanted) & ~Q(revises="")):
        wordings[row.sent_id].append(row)
    own = [row for forms in wordings.values() for row in forms]
    originals = Message.objects.filter(id__in=[row.copy_of for row in own if row.copy_of])
    every = [*own, *originals.defer(*bulky).select_related("thread__subject").order_by("position")]
    withheld = {row.id for row in every if row.withheld} | _behind_retracted(every)
    withheld |= unsaid.retracted_among(every)
    outdated = outdated_parts(actor, every) if every else {}
    sources = []
    for one, name in zip(heard, names, strict=True):
        forms = wordings.get(name, [])
        same = next((row for row in forms if row.fingerprint == one.fingerprint), None)
        ids = [row.id for row in forms] + [row.copy_of for row in forms if row.copy_of]
        sources.append(
            Source(
                name=one.message.id or None,
                id=(same or forms[-1]).id if forms else None,
                forms=ids,
                withheld=not withheld.isdisjoint(ids),
                outdated=[part for id in ids for part in outdated.get(id, ())],
            )
        )
    return sources


def _behind_retracted(messages: Sequence[Message]) -> set[UUID]:
    """Not search's `withheld_from`, which also drops rewordings that a conversation needs."""
    return set(retracted_claims().filter(message__in=messages).values_list("message_id", flat=True))

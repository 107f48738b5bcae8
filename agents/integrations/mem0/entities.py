"""Mem0's users, agents, apps and runs.

A user is a subject. The other three are labels, which a record has in its metadata or through a
conversation that it cites. What is added with no user goes to a stand-in subject, since a record
with no subject would be shared with everyone.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, Max, Min, Q, QuerySet
from django.db.models.fields.json import KT

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.subjects import list_subjects
from agents.core import limits
from agents.core.errors import Invalid
from agents.core.filters import Passes
from agents.core.ids import keyed_hash
from agents.integrations.models import Mem0Conversation
from agents.memory.models import Evidence, Record
from agents.memory.reading import visible_records

USER = "user_id"
LABELS = ("run_id", "agent_id", "app_id")  # narrowest first
NAMES = (USER, *LABELS)
ANY = "*"
STAND_IN = "mem0:"

Ids = Mapping[str, str]  # by any of NAMES


@dataclass(frozen=True)
class Entity:
    id: str
    type: str
    name: str
    created_at: datetime
    updated_at: datetime


def type_of(name: str) -> str:
    return name.removesuffix("_id")


def stand_in(label: str, value: str) -> str:
    return f"{STAND_IN}{type_of(label)}:{value}"


def stand_in_for(labels: Ids) -> str | None:
    """Two runs of one agent may be two people, whose facts must not replace each other."""
    return next((stand_in(label, labels[label]) for label in LABELS if label in labels), None)


def subject_name(actor: Actor, ids: Ids) -> str | None:
    """Whom an add is about. None is the subject that the key is bound to."""
    if USER in ids or actor.subject_id:
        return ids.get(USER)
    if name := stand_in_for(ids):
        return name
    raise Invalid("Give a user_id, an agent_id, an app_id or a run_id.", field=USER)


def user_of(subject: Subject | None) -> str | None:
    return subject.name if subject and not subject.name.startswith(STAND_IN) else None


def users(actor: Actor, names: Collection[str] | None = None) -> QuerySet[Subject]:
    found = list_subjects(actor).exclude(name__startswith=STAND_IN)
    return found if names is None else found.filter(name__in=names)


def owned_records(actor: Actor) -> QuerySet[Record]:
    """Shared records and nobody's store items belong to no entity."""
    return visible_records(actor).filter(subject__isnull=False)


def conversations(actor: Actor) -> QuerySet[Mem0Conversation]:
    kept = Mem0Conversation.objects.filter(thread__erasure_id=None)
    return actor.narrow(kept, subject="thread__subject_id")


def citing(chosen: QuerySet[Mem0Conversation]) -> QuerySet[Evidence]:
    """A thread that was given to another subject says nothing more of the first one's records."""
    return Evidence.objects.filter(
        message__thread__in=chosen.values("thread"),
        message__erasure_id=None,
        message__thread__subject=F("record__subject"),
    )


def in_metadata(label: str, values: Collection[str] | None) -> Q:
    """With None, any value will do."""
    if values is None:
        return ~Q(Passes("metadata", {label: None}))
    each = (Q(metadata__contains={label: value}) for value in values)
    return Q(Q(pk__in=[]), *each, _connector=Q.OR)


def in_conversation(label: str, values: Collection[str] | None) -> Q:
    return ~Q(**{label: ""}) if values is None else Q(**{f"{label}__in": values})


def having(actor: Actor, name: str, values: Collection[str] | None) -> Q:
    """The records of these entities or, with None, of any entity of the type.

    A fact that two runs added is one record, and belongs to both.
    """
    if name == USER:
        return Q(subject__in=users(actor, values).values("id"))
    cited = citing(conversations(actor).filter(in_conversation(name, values)))
    return in_metadata(name, values) | Q(id__in=cited.values("record"))


def list_entities(actor: Actor) -> list[Entity]:
    """All of them: the client's `reset` deletes what it finds here, and asks for no second page."""
    most = limits.MEM0_ENTITIES
    people = [
        Entity(str(id), type_of(USER), name, at, at)
        for id, name, at in users(actor).values_list("id", "name", "created_at")[: most + 1]
    ]
    others = [entity for label in LABELS for entity in _labels(actor, label, most + 1)]
    if len(people) + len(others) > most:
        raise Invalid(f"This lists {most:,} entities at most. Page through /api/v1/subjects/.")
    # `reset` goes in this order, and a bound key ends with its subject.
    return others + people if actor.subject_id else people + others


def _labels(actor: Actor, label: str, count: int) -> list[Entity]:
    noted = (
        owned_records(actor)
        .filter(in_metadata(label, None))
        .values_list(KT(f"metadata__{label}"))
        .annotate(first=Min("created_at"), last=Max("recorded_at"))
    )
    talked = (
        conversations(actor)
        .filter(in_conversation(label, None))
        .values_list(label)
        .annotate(first=Min("thread__created_at"), last=Max("thread__last_message_at"))
    )
    times: dict[str, list[datetime]] = {}
    for name, *span in (*noted[:count], *talked[:count]):
        times.setdefault(name, []).extend(span)
    return [
        Entity(
            str(keyed_hash("entity", actor.workspace_id, label, name)),
            type_of(label),
            name,
            min(span),
            max(span),
        )
        for name, span in sorted(times.items())
    ]

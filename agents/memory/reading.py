"""Selecting records, by both clocks."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.core import keywords, scopes
from agents.core.sifting import among, has_any, sift
from agents.erasure.tombstones import why_missing
from agents.memory import ageing, perishable
from agents.memory.models import SHARED, Dispute, Evidence, Record, Version
from agents.memory.status import having_status, holding_at
from agents.memory.vocabulary import WAITING, Status

ANY_STATUS = "all"


@dataclass(frozen=True, kw_only=True)
class Selection:
    """With neither `status` nor `valid_at`: what is in force, or was at `known_at`."""

    subject: str | None = None
    shared: bool | None = None
    scope: str | None = None  # the records that apply there
    kind: str | None = None
    key: str | None = None
    evidence_kind: str | None = None
    external_id: str | None = None
    pinned: bool | None = None
    words: str = ""
    status: str | None = None
    valid_at: datetime | None = None
    known_at: datetime | None = None


def visible_records(actor: Actor) -> QuerySet[Record]:
    records = Record.objects.filter(workspace_id=actor.workspace_id)
    if actor.subject_id:
        own = Q(subject_id=actor.subject_id)
        records = records.filter(own if actor.is_member else own | SHARED)
    return records.select_related("subject").defer("keywords")


def get_record(actor: Actor, record_id: UUID) -> Record:
    if record := visible_records(actor).filter(id=record_id).first():
        return record
    raise why_missing(actor, record_id)


def list_records(actor: Actor, wanted: Selection) -> QuerySet[Record]:
    """Newest first. With `known_at`, `describe` gives each the content that it had then."""
    return _selected(actor, visible_records(actor).order_by("-id"), wanted)


def browse_records(actor: Actor, wanted: Selection) -> QuerySet[Record]:
    """`list_records`, for paging. It passes over all that began after a date by an index alone."""
    if not (_is_of_everyone(actor, wanted) and (wanted.known_at or wanted.valid_at)):
        return list_records(actor, wanted)
    begun = (
        Q(created_at__lte=wanted.known_at)
        if wanted.known_at
        else Q(valid_from__lte=wanted.valid_at)
    )
    rows = Record.with_hidden.filter(begun, workspace_id=actor.workspace_id)
    last = rows.order_by("-id", "-valid_from", "-created_at")  # Only that index has this order.
    records = visible_records(actor).order_by("-id")
    if (last_id := last.values_list("id", flat=True).first()) is None:
        return records.none()
    return _selected(actor, records.filter(id__lte=last_id), wanted)


def versions_known_at(moment: datetime) -> QuerySet[Version]:
    """Each record's latest version at that moment."""
    known = Version.objects.filter(recorded_at__lte=moment)
    later = known.filter(record=OuterRef("record"), version__gt=OuterRef("version"))
    return known.filter(~Exists(later))


def history(actor: Actor, record_id: UUID) -> QuerySet[Version]:
    return get_record(actor, record_id).versions.order_by("version")


def proposals(actor: Actor) -> QuerySet[Record]:
    """What waits for a person outside any dispute, oldest first."""
    return proposed(visible_records(actor)).order_by("id")


def proposed(records: QuerySet[Record]) -> QuerySet[Record]:
    in_dispute = Dispute.objects.filter(challenger=OuterRef("id"), closed_at=None)
    return records.filter(~Exists(in_dispute), standing__in=WAITING)


def due_for_review(actor: Actor) -> QuerySet[Record]:
    """Records in force whose review date, `due_at`, has come. Oldest first."""
    now = timezone.now()
    records = visible_records(actor).filter(having_status(Status.ACTIVE, now))
    lasting = records.alias(end=perishable.END).filter(end__gt=now)  # as the index has it
    return ageing.due(lasting, now).order_by("id")


def _selected(actor: Actor, records: QuerySet[Record], wanted: Selection) -> QuerySet[Record]:
    if wanted.subject is not None:
        records = records.filter(subject__name=wanted.subject)
    if wanted.words:
        # The substring finds what stemming can't: stop words, and scripts with no spaces.
        said = Q(keywords=keywords.every_prefix(wanted.words))
        said |= Q(statement__icontains=wanted.words)
        # Any of a subject's records will do for a sample, and they have no index by age.
        sampled = records if _is_of_everyone(actor, wanted) else records.order_by()
        records = sift(sampled, said).order_by("-id")
    if wanted.shared is not None:
        records = records.filter(SHARED if wanted.shared else Q(subject__isnull=False))
    if wanted.external_id:
        named = Q(workspace_id=actor.workspace_id, external_id=wanted.external_id)
        again = Evidence.objects.filter(named).values("record_id")
        records = records.filter(among(Record.objects.filter(named).values("id").union(again)))
    if wanted.known_at is None:
        return records.filter(_matching(wanted, timezone.now(), record_id="id"))
    then = versions_known_at(wanted.known_at).filter(
        _matching(wanted, wanted.known_at, "record_id"), workspace_id=actor.workspace_id
    )
    matched = has_any(then.filter(record=OuterRef("id")))
    if wanted.words or wanted.external_id or wanted.shared or not _is_of_everyone(actor, wanted):
        return records.filter(matched)  # The records are narrowed down already.
    return sift(records, matched, passing=then.values("record"))


def _is_of_everyone(actor: Actor, wanted: Selection) -> bool:
    return actor.subject_id is None and wanted.subject is None


def _matching(wanted: Selection, now: datetime, record_id: str) -> Q:
    exact = {name: getattr(wanted, name) for name in ("kind", "key", "evidence_kind", "pinned")}
    condition = Q(**{name: value for name, value in exact.items() if value is not None})
    if wanted.scope is not None:
        condition &= Q(scope__in=scopes.enclosing(wanted.scope))
    if wanted.valid_at or wanted.status is None:
        condition &= holding_at(wanted.valid_at or now)
    if wanted.status and wanted.status != ANY_STATUS:
        condition &= having_status(wanted.status, now, record_id=record_id)
    return condition

"""The two things that stop a claim: a person's decision, and stronger evidence."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.access.events import Event, EventType
from agents.core import scopes
from agents.memory import timeline
from agents.memory.edit import Edit
from agents.memory.models import Dispute, Record, Version
from agents.memory.vocabulary import STRENGTH, Act, Ground, Request, Standing


@dataclass(frozen=True)
class Objection:
    held: Record
    ground: Ground


@dataclass(frozen=True)
class Voice:
    """The authority behind a claim, apart from its kind of evidence."""

    decides: bool = False  # a person, or a key that acts for one
    subject_spoke_at: datetime | None = None

    def is_newer_than(self, decided: Record) -> bool:
        spoke_at, decided_at = self.subject_spoke_at, decided.decided_at
        return bool(spoke_at and decided_at and spoke_at > decided_at)

    def yields_to(self, record: Record) -> bool:
        return bool(record.decided_at) and not self.decides and not self.is_newer_than(record)


def neighbours(record: Record) -> QuerySet[Record]:
    """The other records about the same subject in the same scope."""
    return Record.objects.filter(
        workspace_id=record.workspace_id, subject=record.subject_id, scope=record.scope
    ).exclude(id=record.id)


def saying(record: Record) -> Q:
    """Matches records and versions that claim the same, even if only one of the two has a key."""
    other_form = Q(key="") if record.key else ~Q(key="")
    return Q(fingerprint=record.fingerprint) | (Q(wording=record.wording) & other_form)


def ever_said(record: Record) -> QuerySet[Record]:
    """The subject's other records that say or once said the same, in a scope that applies here."""
    said_so = Version.objects.filter(
        saying(record), record=OuterRef("id"), scope__in=scopes.enclosing(record.scope)
    )
    return Record.objects.filter(
        Exists(said_so), workspace_id=record.workspace_id, subject=record.subject_id
    ).exclude(id=record.id)


def decided_on(record: Record) -> QuerySet[Record]:
    return ever_said(record).filter(decided_at__isnull=False).order_by("-decided_at")


def find(record: Record, voice: Voice) -> Objection | None:
    """Why this record may not join its line, if there is a reason."""
    return _gravest(to_displacing(record, voice), record, voice)


def to_succeeding(old: Record, new: Record, voice: Voice) -> Objection | None:
    return _gravest(to_replacing(old, new.evidence_kind, voice), new, voice)


def _gravest(objection: Objection | None, record: Record, voice: Voice) -> Objection | None:
    """A decision outranks weak evidence, which would make the claim a rival that agents read."""
    if objection and objection.held.decided_at:
        return objection
    return to_reviving(record, voice) or objection


def to_displacing(record: Record, voice: Voice) -> Objection | None:
    held = timeline.displaced_by(record)
    if held is None or held.standing != Standing.ACCEPTED:
        return None
    # Even the same value may not take over from a decided record: it could be changed next.
    if held.fingerprint == record.fingerprint and not voice.yields_to(held):
        return None
    return to_replacing(held, record.evidence_kind, voice)


def to_replacing(held: Record, evidence_kind: str, voice: Voice) -> Objection | None:
    if voice.yields_to(held):
        return Objection(held, Ground.PERSONS_DECISION)
    if STRENGTH[evidence_kind] < STRENGTH[held.evidence_kind] and not voice.is_newer_than(held):
        return Objection(held, Ground.WEAKER_EVIDENCE)
    return None


def challenger_standing(objection: Objection) -> Standing:
    """Against a person's decision a claim is not even a rival: nothing that agents read changes."""
    return Standing.PROPOSED if objection.held.decided_at else Standing.RIVAL


def open_dispute(
    edit: Edit,
    objection: Objection,
    request: Request,
    *,
    challenger: Record | None = None,
    effective_at: datetime | None = None,
    cause: Record | None = None,
) -> None:
    """Asking for the same thing twice makes one dispute, which keeps its first date."""
    which: dict[str, object] = (
        {"challenger": challenger} if challenger else {"held": objection.held, "request": request}
    )
    dispute, is_new = Dispute.objects.get_or_create(
        closed_at=None,
        **which,
        defaults={
            "workspace_id": edit.actor.workspace_id,
            "actor_type": edit.actor.party.type,
            "actor_id": edit.actor.party.id,
            "held": objection.held,
            "request": request,
            "ground": objection.ground,
            "effective_at": effective_at,
            "cause": cause,
            "opened_at": edit.now,
        },
    )
    if is_new:
        edit.news.append(Event(EventType.DISPUTE_OPENED, dispute.id))


def dispute_weaker_successor(edit: Edit, record: Record, *, among: Q) -> None:
    """For a record stored late: disputes the weaker successor that it would have stopped."""
    later = timeline.in_line(record.line).filter(valid_from__gt=record.valid_from)
    for successor in edit.load(later.filter(among, id__in=later.values("id")[:1])):
        is_free = successor.standing == Standing.ACCEPTED and not successor.decided_at
        overlaps = record.ends_at is None or record.ends_at > successor.valid_from
        is_weaker = STRENGTH[successor.evidence_kind] < STRENGTH[record.evidence_kind]
        if is_free and overlaps and is_weaker and successor.fingerprint != record.fingerprint:
            objection = Objection(record, Ground.WEAKER_EVIDENCE)
            edit.revise(successor, Act.SUSPEND, standing=challenger_standing(objection))
            open_dispute(edit, objection, Request.WRITE, challenger=successor)


def to_reviving(record: Record, voice: Voice) -> Objection | None:
    """A person retracted this claim, corrected it away, or ended it."""
    for decided in decided_on(record):
        if not voice.yields_to(decided):
            continue
        if record.ends_at and record.ends_at <= decided.valid_from:
            continue  # It is about an earlier time than the decision was.
        still_says_it = decided.scope in scopes.enclosing(record.scope) and (
            decided.fingerprint == record.fingerprint or decided.wording == record.wording
        )
        outlasts = decided.ends_at and (record.ends_at is None or record.ends_at > decided.ends_at)
        if decided.standing == Standing.RETRACTED or outlasts or not still_says_it:
            return Objection(decided, Ground.PERSONS_DECISION)
    return None

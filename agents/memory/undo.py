"""Taking back a person's last act, with all that it caused, as if it had not been done."""

from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from agents.access import audit
from agents.access.actor import Actor
from agents.access.events import Event, EventType
from agents.access.roles import Right
from agents.core.errors import Conflict
from agents.core.ids import new_id
from agents.memory.claims import line_of_key
from agents.memory.consequences import close
from agents.memory.edit import Edit
from agents.memory.editing import editing_record
from agents.memory.models import BY_A_PERSON, SNAPSHOT_FIELDS, Dispute, Record, Version
from agents.memory.vocabulary import Act, EvidenceKind, Ground, ReviewReason, Standing, Verdict

_AFTER_ERASURE = ReviewReason.SUCCESSOR_ERASED
_RESTORED = [name for name in SNAPSHOT_FIELDS if name not in ("version", "recorded_at")]


def undo(actor: Actor, record_id: UUID, *, version: int) -> None:
    """Undo the act that made this version. Only its author can, while nothing has changed since.

    The history keeps both: each record gets a new version that says what its earlier one did.
    """
    with editing_record(actor, record_id, version, Right.DECIDE) as (edit, record):
        made = _made_together(actor, record)
        if not _can_be_undone(made):
            raise Conflict(_("This can no longer be undone."), code="wrong_status")
        for done in made:
            _put_back(edit, edit.own(done.record))
        _drop_questions(edit, made)
        _reopen_disputes(edit, made)
        audit.log(actor, "memory.undo", record.id, record.subject_id)


def is_undoable(actor: Actor, record: Record) -> bool:
    return _can_be_undone(_made_together(actor, record))


def _made_together(actor: Actor, record: Record) -> list[Version]:
    versions = Version.objects.filter(actor_id=actor.party.id, recorded_at=record.recorded_at)
    if actor.is_person:
        versions = versions.filter(BY_A_PERSON)
    else:  # An import through a key or the command. No index finds its versions by their time.
        near = Q(record__subject=record.subject_id) if record.subject_id else Q()
        versions = versions.filter(
            near, actor_type=actor.party.type, record__workspace_id=actor.workspace_id
        )
    return list(versions.select_related("record"))


def _can_be_undone(made: list[Version]) -> bool:
    return bool(made) and all(map(_can_be_put_back, made))


def _can_be_put_back(done: Version) -> bool:
    """A merge moves evidence between records, and an erasure leaves nothing to go back to."""
    if done.version != done.record.version or done.record.erasure_id:
        return False
    if done.act == Act.MERGE and not done.record.is_wish:  # A wish has no evidence.
        return False
    if done.act in (Act.REDACT, Act.UNDO) or done.review_reason == _AFTER_ERASURE:
        return False
    return not done.record.versions.filter(version=done.version - 1, redacted=True).exists()


def _put_back(edit: Edit, record: Record) -> None:
    done_at = record.recorded_at
    before = record.versions.filter(version=record.version - 1).first()
    if before is None:
        edit.revise(record, Act.UNDO, standing=Standing.RETRACTED, decided_at=None)
        return
    edit.revise(record, Act.UNDO, **{name: getattr(before, name) for name in _RESTORED})
    if record.key:
        edit.revise(record, Act.UNDO, line=line_of_key(record))
    record.evidence.filter(kind=EvidenceKind.HUMAN_EDIT, recorded_at=done_at).delete()


def _drop_questions(edit: Edit, made: list[Version]) -> None:
    """Those that the act raised by bringing a record into force."""
    records = [done.record for done in made]
    raised = Dispute.objects.filter(opened_at=made[0].recorded_at, closed_at=None)
    for dispute in raised.filter(Q(held__in=records) | Q(cause__in=records), cause__isnull=False):
        close(edit, dispute, Verdict.LAPSED)


def _reopen_disputes(edit: Edit, made: list[Version]) -> None:
    """As new rows, so that `known_at` still shows them closed for the time that they were."""
    records = [done.record for done in made]
    concerned = Q(held__in=records) | Q(challenger__in=records)
    for dispute in Dispute.objects.filter(concerned, closed_at=made[0].recorded_at):
        if dispute.ground == Ground.UNSURE and dispute.challenger:
            edit.revise(dispute.challenger, Act.UNDO, line=dispute.held.line)
        dispute.id, dispute.opened_at, dispute.closed_at = new_id(), edit.now, None
        dispute.verdict = ""
        dispute.save(force_insert=True)
        edit.news.append(Event(EventType.DISPUTE_OPENED, dispute.id))

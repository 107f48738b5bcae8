"""An agent's writes to a document. They go through, except where a person has decided.

What they may not change becomes a *wish*: the challenger in the document's one open dispute about
its value. A wish's `corrected_fields` are the fields that it contests.
"""

import json
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Case, Q, When
from django.db.models.functions import Coalesce

from agents.access.workspaces import get_workspace
from agents.core import limits
from agents.memory import documents, objections, paths, rulings, timeline
from agents.memory.edit import Edit
from agents.memory.models import WISH, Record
from agents.memory.objections import Objection
from agents.memory.paths import WHOLE, Path
from agents.memory.reconcile import Outcome, Result, audited
from agents.memory.screening import screen_document
from agents.memory.status import covering
from agents.memory.vocabulary import Act, EvidenceKind, Ground, Request, Standing, Verdict


def put(
    edit: Edit,
    line: UUID,
    subject_id: UUID | None,
    value: dict[str, Any],
    *,
    kept_until: datetime | None,
    kind: EvidenceKind = EvidenceKind.AGENT_CLAIM,
) -> Result:
    """Give the line's document this value, or start a new one if an agent ended the last."""
    record = latest(edit, line)
    if record and _has_made_way(edit, record):
        record = None
    screen_document(edit.actor, subject_id, record.value if record else {}, value)
    if record:
        result = overwrite(edit, record, value, kept_until=kept_until, kind=kind)
        return audited(edit, Act.UPDATE, result)
    standing = Standing.PROPOSED if needs_approval(edit, kind) else Standing.ACCEPTED
    fields = {"standing": standing, "kept_until": kept_until, "evidence_kind": kind}
    record = draft(edit, line, subject_id, value, **fields)
    return audited(edit, Act.CREATE, Result(edit.add(record), Outcome.CREATED, is_new=True))


def delete(edit: Edit, line: UUID) -> Result | None:
    """None if there was nothing to delete."""
    record = latest(edit, line)
    if record and record.standing == Standing.PROPOSED:
        rulings.retract(edit, record)
        return audited(edit, Act.RETRACT, Result(record, Outcome.CHANGED))
    if record is None or not record.holds_at(edit.now):
        return None
    if record.decided_at:
        objection = Objection(record, Ground.PERSONS_DECISION)
        objections.open_dispute(edit, objection, Request.EXPIRE, effective_at=edit.now)
        return audited(edit, Act.EXPIRE, Result(record, Outcome.DISPUTED))
    rulings.expire(edit, record, edit.now)
    return audited(edit, Act.EXPIRE, Result(record, Outcome.CHANGED))


def latest(edit: Edit, line: UUID) -> Record | None:
    """The line's record that is in force, or else the one that was last to leave."""
    records = Record.objects.filter(line=line).exclude(WISH).defer("keywords")
    holds = covering(edit.now) & Q(standing=Standing.ACCEPTED)
    left_at = Coalesce(Case(When(standing=Standing.ACCEPTED, then="valid_to")), "recorded_at")
    found = records.order_by(Case(When(holds, then=1), default=0), left_at, "id").last()
    return edit.own(found) if found else None


def draft(
    edit: Edit, line: UUID, subject_id: UUID | None, value: dict[str, Any], **fields: Any
) -> Record:
    defaults = {"evidence_kind": EvidenceKind.AGENT_CLAIM, "valid_from": edit.now}
    return Record(
        workspace_id=edit.actor.workspace_id,
        subject_id=subject_id,
        line=line,
        is_document=True,
        asserted_at=edit.now,
        **documents.content(value) | defaults | fields,
    )


def needs_approval(edit: Edit, kind: EvidenceKind = EvidenceKind.AGENT_CLAIM) -> bool:
    return kind in get_workspace(edit.actor).needs_approval


def overwrite(
    edit: Edit,
    record: Record,
    wanted: dict[str, Any],
    *,
    kept_until: datetime | None,
    kind: EvidenceKind = EvidenceKind.AGENT_CLAIM,
) -> Result:
    holds = record.holds_at(edit.now)
    if record.decided_at and not holds:
        return Result(record, _contest(edit, record, wanted, [WHOLE]))
    guarded = [WHOLE] if holds and needs_approval(edit, kind) else record.corrected_paths
    value = paths.overlay(wanted, record.value, guarded)
    contested = paths.differing(value, wanted)
    # Compared as written, since a new order of keys must be read back too.
    if json.dumps(value) == json.dumps(record.value):
        outcome = Outcome.REPEAT
        keep_until(record, kept_until)
    else:
        outcome = Outcome.CHANGED
        fields = documents.content(value) | {"kept_until": kept_until, "asserted_at": edit.now}
        if not (record.corrected_fields or record.ends_at or paths.same(value, record.value)):
            # What a person confirmed is no longer what it says.
            fields |= {"decided_at": None, "evidence_kind": kind}
        edit.revise(record, Act.UPDATE, **fields)
    return Result(record, _contest(edit, record, wanted, contested) if contested else outcome)


def keep_until(record: Record, moment: datetime | None) -> None:
    """Move the end of a time to live. Every read may, so it makes no version. Hold the lock."""
    if record.kept_until == moment:
        return
    record.kept_until = moment
    if record.standing == Standing.ACCEPTED:
        successor = timeline.in_line(record.line).filter(valid_from__gt=record.valid_from).first()
        record.valid_to, record.superseded_by = timeline.end_of(record, successor)
    fields = {name: getattr(record, name) for name in ("kept_until", "valid_to", "superseded_by")}
    record.save(update_fields=fields)
    record.versions.filter(version=record.version).update(**fields)


def _has_made_way(edit: Edit, record: Record) -> bool:
    """Whether it is out of force by an agent's doing, or at its request."""
    if record.holds_at(edit.now) or record.standing == Standing.PROPOSED:
        return False
    if record.decided_at is None:
        return True
    granted = record.disputes.filter(verdict=Verdict.ACCEPTED, closed_at=record.decided_at)
    return granted.filter(request__in=[Request.EXPIRE, Request.RETRACT]).exists()


def _contest(edit: Edit, held: Record, wanted: dict[str, Any], contested: list[Path]) -> Outcome:
    refused = _turned_down(held, wanted, contested)
    contested = [path for path in contested if path not in refused]
    if not contested:
        return Outcome.OVERRULED
    wanted = paths.overlay(wanted, held.value, refused)
    waiting = Record.objects.filter(WISH, challenges__held=held, challenges__closed_at=None)
    wish = next(iter(edit.load(waiting)), None)
    if wish:
        earlier = paths.apart_from(wish.corrected_paths, contested)
        wanted, contested = paths.overlay(wanted, wish.value, earlier), earlier + contested
    fields: dict[str, Any] = {
        "statement": documents.statement_of(wanted, only=contested),
        "corrected_fields": contested,
    }
    if wish is None:
        fields |= {"standing": Standing.PROPOSED, "copy_of": [held.id], "kind": held.kind}
        wish = edit.add(draft(edit, held.line, held.subject_id, wanted, **fields))
        objection = Objection(held, Ground.PERSONS_DECISION)
        objections.open_dispute(edit, objection, Request.CORRECT, challenger=wish)
    elif not paths.same(wish.value, wanted) or set(wish.corrected_paths) != set(contested):
        edit.revise(wish, Act.UPDATE, value=wanted, asserted_at=edit.now, **fields)
    return Outcome.DISPUTED


def _turned_down(held: Record, wanted: dict[str, Any], contested: list[Path]) -> set[Path]:
    """The fields for which a person has already refused this very value."""
    lost = Record.objects.filter(
        WISH, standing=Standing.RETRACTED, challenges__held=held, challenges__verdict=Verdict.KEPT
    )
    return {
        path
        for wish in lost.defer("keywords").order_by("-id")[: limits.STORE_REFUSALS_RECALLED]
        for path in set(contested).intersection(wish.corrected_paths)
        if paths.same(paths.at(wish.value, path), paths.at(wanted, path))
    }

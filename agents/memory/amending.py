"""What `correct` and `supersede` mean for a document: a person's changes count field by field."""

from typing import Any

from django.utils.translation import gettext as _

from agents.access.roles import Right
from agents.core.errors import Conflict, Forbidden, Invalid
from agents.memory import documents, overwriting, paths, rulings
from agents.memory.claims import NOTES, Claim, check_period
from agents.memory.edit import Edit
from agents.memory.models import Record
from agents.memory.reconcile import Outcome, Result
from agents.memory.vocabulary import Act, EvidenceKind, Standing


def refuse(**given: object) -> None:
    """For the fields of a record that mean nothing on a document."""
    for name, value in given.items():
        if value:
            raise Invalid("A store item has no such field.", field=name)


def correct(edit: Edit, record: Record, changes: dict[str, Any], notes: dict[str, Any]) -> Result:
    documents.check_is_no_wish(record)
    refuse(key=changes.get("key"))
    value = _new_value(record, changes.pop("statement", None), changes.pop("value", record.value))
    if not edit.actor.may(Right.DECIDE):
        for name in changes:
            field = "valid_to" if name == "ends_at" else name
            raise Forbidden("On a store item, only a person changes this.", field=field)
        if notes:
            edit.revise(record, Act.UPDATE, **notes)
        return overwriting.overwrite(edit, record, value, kept_until=record.kept_until)
    if record.has_ended(edit.now) and not record.superseded_by:
        changes.setdefault("ends_at", record.valid_to)  # Or a decision would lift its time to live.
    if not paths.same(value, record.value):
        changes |= _by_a_person(record, value) | {"corrected_at": edit.now}
    edit.revise(record, Act.CORRECT, **changes, **notes)
    rulings.uphold(edit, record, Act.CORRECT)
    return Result(record, Outcome.CHANGED)


def supersede(edit: Edit, old: Record, claim: Claim) -> Result:
    refuse(
        evidence=claim.citations,
        evidence_kind=claim.evidence_kind,
        derived_from=claim.derived_from,
        external_id=claim.external_id,
        propose=claim.propose,
    )
    if not old.holds_at(edit.now):
        raise Conflict(_("This is not in use. Restore it first."), code="wrong_status")
    value = _new_value(old, claim.statement, old.value if claim.value is None else claim.value)
    if paths.same(value, old.value):
        raise Invalid(_("This says the same as the current record."), field="value")
    decides = edit.actor.may(Right.DECIDE)
    if not decides and (old.decided_at or overwriting.needs_approval(edit)):
        return overwriting.overwrite(edit, old, value, kept_until=old.kept_until)
    starts = claim.valid_from or edit.now
    check_period(starts, claim.valid_to)
    kept = (*NOTES, "kind", "scope", "preconditions", "pitfalls", "verification")
    fields = {name: getattr(claim, name) for name in kept}
    fields |= {"standing": Standing.ACCEPTED, "valid_from": starts, "ends_at": claim.valid_to}
    if decides:
        fields |= _by_a_person(old, value) | {"decided_at": edit.now}
    fields |= {"value": value, "kept_until": old.kept_until}
    new = edit.add(overwriting.draft(edit, old.line, old.subject_id, **fields))
    if decides:
        rulings.settle_in_favour_of(edit, old, winner=new)
    return Result(new, Outcome.CREATED, is_new=True)


def _new_value(record: Record, statement: str | None, value: Any) -> Any:
    """A new statement alone is enough if the old one was one field's text and nothing else."""
    documents.check_value(value)
    if statement in (None, record.statement) or not paths.same(value, record.value):
        return value
    gist = documents.gist_of(value)
    if gist is None or paths.at(value, gist) != record.statement:
        detail = "A store item's statement follows from its value. Change the value."
        raise Invalid(detail, field="statement")
    return paths.replaced(value, gist, statement)


def _by_a_person(record: Record, value: dict[str, Any]) -> dict[str, Any]:
    changed = [
        path
        for start in paths.differing(record.value, value)
        for path, _inner in paths.leaves(paths.at(value, start), start)
    ]
    return documents.content(value) | {
        "corrected_fields": paths.apart_from(record.corrected_paths, changed) + changed,
        "evidence_kind": EvidenceKind.HUMAN_EDIT,
    }

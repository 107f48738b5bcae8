from dataclasses import dataclass
from typing import Any
from uuid import UUID

from agents.access.rest import Call, Endpoint, WithStatus, route
from agents.core.errors import Invalid, NotFound
from agents.core.fields import Paging
from agents.memory import acts, disputes, inputs, outputs, reading
from agents.memory.claims import Citation, Claim
from agents.memory.correct import Correction, correct
from agents.memory.describe import Memory, describe, describe_disputes, describe_one
from agents.memory.profile import read_profile
from agents.memory.reconcile import Outcome, Result
from agents.memory.remember import remember, supersede


@dataclass(frozen=True)
class Written(Memory):
    outcome: Outcome


@Endpoint(outputs.WrittenMemory, takes=inputs.NewMemory, statuses=(201, 200))
def create_memory(call: Call) -> object:
    """Remember something.

    201 for a new record, and 200 for a repeat, which adds its evidence to the existing one.
    `outcome` says whether it was taken, or now waits in a dispute.
    """
    if old_id := call.given.pop("supersedes", None):
        try:
            result = _supersede(call, old_id, None)
        except NotFound:
            raise NotFound(field="supersedes") from None
    else:
        result = remember(call.actor, _claim(call.given))
    return WithStatus(201 if result.is_new else 200, _written(call, result))


@Endpoint(
    outputs.Memory,
    takes=inputs.MemoryFilter,
    expand=lambda call, rows: describe(call.actor, rows, known_at=call.given.get("known_at")),
)
def list_memories(call: Call) -> object:
    """List records, newest first. By default, those in force now."""
    return reading.browse_records(call.actor, reading.Selection(**call.given))


@Endpoint(outputs.Memory)
def get_memory(call: Call, id: UUID) -> object:
    """Read a record in any status. An erased one is a 410."""
    return describe_one(call.actor, reading.get_record(call.actor, id))


@Endpoint(outputs.Version, takes=Paging)
def list_versions(call: Call, id: UUID) -> object:
    """List a record's versions, oldest first."""
    return reading.history(call.actor, id)


@Endpoint(outputs.WrittenMemory, takes=inputs.MemoryCorrection)
def correct_memory(call: Call, id: UUID) -> object:
    """Correct a record: we were wrong.

    Fields that are left out stay as they are.
    """
    given = call.given
    version = given.pop("version")
    if "valid_from" in given and given["valid_from"] is None:
        raise Invalid("A record always has a start.", field="valid_from")
    for name, empty in (("scope", ""), ("key", ""), ("metadata", {}), ("derived_from", [])):
        if name in given:
            given[name] = given[name] or empty
    correction = Correction(
        citations=_citations(given),
        evidence_kind=given.pop("evidence_kind", None),
        derived_from=given.pop("derived_from", None),
        fields=given,
    )
    return _written(call, correct(call.actor, id, version=version, correction=correction))


@Endpoint(outputs.WrittenMemory, takes=inputs.Succession)
def supersede_memory(call: Call, id: UUID) -> object:
    """Replace a record with a new one: the world changed."""
    return _written(call, _supersede(call, id, call.given.pop("version")))


@Endpoint(outputs.WrittenMemory, takes=inputs.Confirmation)
def confirm_memory(call: Call, id: UUID) -> object:
    """Confirm a record: it is still true. Not for agents."""
    return _written(call, acts.confirm(call.actor, id, **call.given))


@Endpoint(outputs.WrittenMemory, takes=inputs.Expiry)
def expire_memory(call: Call, id: UUID) -> object:
    """Expire a record: it no longer applies, now or from a date."""
    return _written(call, acts.expire(call.actor, id, **call.given))


@Endpoint(outputs.WrittenMemory, takes=inputs.Versioned)
def retract_memory(call: Call, id: UUID) -> object:
    """Retract a record: it was never true."""
    return _written(call, acts.retract(call.actor, id, **call.given))


@Endpoint(outputs.WrittenMemory, takes=inputs.Versioned)
def restore_memory(call: Call, id: UUID) -> object:
    """Undo an expiry or a retraction."""
    return _written(call, acts.restore(call.actor, id, **call.given))


@Endpoint(outputs.Profile, takes=inputs.ProfileFilter)
def get_profile(call: Call) -> object:
    """Read the value that each key has for a subject in a scope."""
    return {"values": read_profile(call.actor, **call.given)}


@Endpoint(
    outputs.Dispute,
    takes=inputs.DisputeFilter,
    expand=lambda call, rows: describe_disputes(call.actor, rows),
)
def list_disputes(call: Call) -> object:
    """List disputes, oldest first. By default, the open ones."""
    return disputes.list_disputes(call.actor, **call.given)


@Endpoint(outputs.Dispute)
def get_dispute(call: Call, id: UUID) -> object:
    """Read a dispute."""
    return describe_disputes(call.actor, [disputes.get_dispute(call.actor, id)])[0]


@Endpoint(outputs.Dispute, takes=inputs.Resolution)
def resolve_dispute(call: Call, id: UUID) -> object:
    """Decide a dispute. Not for agents."""
    return describe_disputes(call.actor, [disputes.resolve(call.actor, id, **call.given)])[0]


def _supersede(call: Call, old_id: UUID, version: int | None) -> Result:
    old = reading.get_record(call.actor, old_id)
    subject = old.subject.name if old.subject else None
    inherited = {"subject_id": subject, "scope": old.scope, "key": old.key, "kind": old.kind}
    for name, value in inherited.items():
        if (call.given.get(name) or value) != value:
            raise Invalid("A successor keeps this field. Correct the record instead.", field=name)
    return supersede(call.actor, old_id, version=version, claim=_claim(call.given))


def _claim(given: dict[str, Any]) -> Claim:
    shared = given.get("subject_id", "") is None
    subject, citations = given.pop("subject_id", None), _citations(given)
    fields = {name: value for name, value in given.items() if value is not None}
    return Claim(subject=subject, shared=shared, citations=citations, **fields)


def _citations(given: dict[str, Any]) -> list[Citation]:
    ref, listed = given.pop("evidence_ref", None), given.pop("evidence", None) or []
    return [Citation(ref=ref), *listed] if ref else listed


def _written(call: Call, result: Result) -> Written:
    return Written(**vars(describe_one(call.actor, result.record)), outcome=result.outcome)


urlpatterns = [
    route("memories/", get=list_memories, post=create_memory),
    route("memories/<uuid:id>/", get=get_memory, patch=correct_memory),
    route("memories/<uuid:id>/history/", get=list_versions),
    route("memories/<uuid:id>/confirm/", post=confirm_memory),
    route("memories/<uuid:id>/supersede/", post=supersede_memory),
    route("memories/<uuid:id>/expire/", post=expire_memory),
    route("memories/<uuid:id>/retract/", post=retract_memory),
    route("memories/<uuid:id>/restore/", post=restore_memory),
    route("profile/", get=get_profile),
    route("disputes/", get=list_disputes),
    route("disputes/<uuid:id>/", get=get_dispute),
    route("disputes/<uuid:id>/resolve/", post=resolve_dispute),
]

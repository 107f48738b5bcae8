"""Makes a fact of a row, whatever kind of file the row came from."""

from dataclasses import replace
from datetime import datetime

from django.utils.translation import gettext_noop

from agents.memory.claims import STEPS
from agents.memory.vocabulary import EvidenceKind, Kind, Status
from agents.transfer.formats.facts import names
from agents.transfer.formats.facts.fields import Fields, LeftOut, is_empty, shown
from agents.transfer.formats.facts.habits import TIMES, Habits
from agents.transfer.formats.facts.rows import Row
from agents.transfer.items.fact import Fact
from agents.transfer.notes import Level, Note, Place
from agents.transfer.vocabulary import Thing

_NO_STATEMENT = gettext_noop("There is no statement here.")
_NOT_A_DATE = gettext_noop("%(field)s is not a date. Write it like 2026-03-04.")
_NOT_AN_ANSWER = gettext_noop("%(field)s must be yes or no.")
_UNKNOWN_STATUS = gettext_noop("%(field)s must be one of: %(choices)s.")
_SHARED_AND_NOT = gettext_noop("This is marked as shared, but also names a subject.")
_UNKNOWN_FIELD = gettext_noop("%(field)s is not a field of a record, and was kept in the metadata.")
_NOT_CARRIED = gettext_noop("%(field)s has meaning only where the file came from, and is left out.")
_COMPOSED = gettext_noop("There is no statement, so one was made of the key and the value.")
_NO_PERSON = gettext_noop("A file can't vouch that a person wrote this, so it counts as imported.")
_MORE_EVIDENCE = gettext_noop("Only the first piece of evidence is kept.")

# What only the server sets. It sets the first ones anew, so nothing is lost with those.
_ROUTINE = {"version", "created_at", "superseded_by", "outcome"}
_SERVERS = {"decided_at", "review_reason", "corrected_fields", "disputes", "store_item"}
_SERVERS |= {"derived_from", *_ROUTINE}
_OPEN_ENDS = {"present", "now", "never", "нет", "бессрочно", "понастоящеевремя", "нв", "понв"}


def fact_of(row: Row, habits: Habits) -> tuple[Fact | None, list[Note]]:
    """A row is left out rather than given a wrong subject, status or period."""
    fields = Fields(row, habits)
    try:
        fact = Fact(place=row.place, statement=fields.text("statement"), metadata=_metadata(fields))
        for read in (_content, _kind, _identity, _standing, _evidence):
            read(fields, fact)
        for field in TIMES:
            setattr(fact, field, _time(fields, field))
    except LeftOut as reason:
        return None, [replace(reason.note, thing=Thing.MEMORIES)]
    _keep_the_rest(fields)
    return fact, fields.notes


def not_carried(name: str, place: Place | None) -> Note:
    return Note("field_left_out", _NOT_CARRIED, place, Level.NOTICE, {"field": names.label(name)})


def _metadata(fields: Fields) -> dict[str, object]:
    if isinstance(given := fields.data("metadata"), dict):
        fields.metadata |= given
    elif not fields.is_blank("metadata"):
        fields.set_aside("metadata")
    return fields.metadata


def _content(fields: Fields, fact: Fact) -> None:
    fact.key, fact.scope, fact.value = fields.text("key"), fields.text("scope"), fields.value()
    if "statement" not in fields.row.names and fact.key and fact.value is not None:
        fact.statement = f"{fact.key}: {shown(fact.value)}"
        fields.note("statement_made", _COMPOSED, Level.NOTICE)
    if not fact.statement:
        texts = (each for each in fields.row.fields.values() if isinstance(each, str) and each)
        raise LeftOut(Note("no_statement", _NO_STATEMENT, fact.place, value=" | ".join(texts)))


def _kind(fields: Fields, fact: Fact) -> None:
    kind = fields.choice("kind", names.KINDS)
    for field in STEPS:
        if is_empty(steps := fields.data(field)):
            continue
        is_text = all(isinstance(s, str) for s in (steps if isinstance(steps, list) else [steps]))
        if is_text and kind in (None, Kind.PROCEDURAL):
            setattr(fact, field, steps)
            kind = Kind.PROCEDURAL
        else:
            fields.set_aside(field)
    fact.kind = Kind(kind or Kind.SEMANTIC)


def _identity(fields: Fields, fact: Fact) -> None:
    fact.subject = fields.text("subject_id") or None
    fact.id = fields.text("external_id") or fields.text("id")
    if fields.text("id") not in ("", fact.id) and not fields.is_ours:
        fields.set_aside("id")
    fact.supersedes = "" if fields.is_blank("supersedes") else fields.text("supersedes")
    if (shared := fields.answer("shared")) is None:
        raise fields.left_out("bad_answer", _NOT_AN_ANSWER, "shared")
    if shared and fact.subject:
        raise LeftOut(Note("shared_with_subject", _SHARED_AND_NOT, fact.place))
    # Only our own API means "shared" by null. Elsewhere it is just a missing subject.
    fact.shared = shared or (fields.is_ours and fields.row.fields.get("subject_id", "") is None)


def _standing(fields: Fields, fact: Fact) -> None:
    if (pinned := fields.answer("pinned")) is None:
        fields.set_aside("pinned")
    fact.pinned, fact.confidence = bool(pinned), fields.share("confidence")
    if not fields.is_blank("status"):
        if not (status := names.STATUSES.get(names.plain(fields.word("status")))):
            choices = ", ".join(Status.values)
            raise fields.left_out("unknown_status", _UNKNOWN_STATUS, "status", choices=choices)
        fact.status = Status(status)


def _evidence(fields: Fields, fact: Fact) -> None:
    kind = fields.choice("evidence_kind", names.EVIDENCE_KINDS) or EvidenceKind.IMPORTED
    if kind == EvidenceKind.HUMAN_EDIT:
        fields.note("not_a_person", _NO_PERSON, Level.CHANGED)
    else:
        fact.evidence_kind = EvidenceKind(kind)
    fact.evidence_ref, fact.quote = fields.remark("evidence_ref"), fields.remark("quote")
    if is_empty(evidence := fields.data("evidence")):
        return
    first, *others = evidence if isinstance(evidence, list) else [evidence]
    ref, quote = _citation(first)
    if not fields.is_ours and (others or fact.quote or not (ref or quote)):
        fields.set_aside("evidence")
    elif others:
        fields.note("more_evidence", _MORE_EVIDENCE, Level.CHANGED)
    fact.evidence_ref, fact.quote = fact.evidence_ref or ref, fact.quote or quote


def _citation(evidence: object) -> tuple[str, str]:
    """The reference and the quote."""
    given = evidence if isinstance(evidence, dict) else {"quote": evidence}
    thread, message, ref, quote = (
        "" if given.get(name) is None else shown(given[name])
        for name in ("thread_id", "message_id", "ref", "quote")
    )
    return f"{thread}/{message}" if thread and message else ref, quote


def _time(fields: Fields, field: str) -> datetime | None:
    if fields.is_blank(field):
        return None
    if moment := fields.time(field):
        return moment
    if field in ("updated_at", "review_after"):
        fields.set_aside(field)
    elif field != "valid_to" or names.plain(fields.word(field)) not in _OPEN_ENDS:
        raise fields.left_out("bad_date", _NOT_A_DATE, field)
    return None


def _keep_the_rest(fields: Fields) -> None:
    used = set(fields.row.names.values())
    for name, written in fields.row.fields.items():
        if name in used or is_empty(written):
            continue
        if not (fields.is_ours and name in _SERVERS):
            fields.keep(name)
            fields.note("unknown_field", _UNKNOWN_FIELD, Level.NOTICE, name)
        elif name not in _ROUTINE:
            fields.notes.append(not_carried(name, fields.row.place))

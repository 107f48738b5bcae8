"""Moves one subject's records to another, and reconciles the two memories."""

from uuid import UUID

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.memory import objections, overwriting, rulings, timeline
from agents.memory.claims import line_of_key
from agents.memory.edit import Edit
from agents.memory.editing import editing
from agents.memory.models import Record
from agents.memory.objections import Objection, Voice
from agents.memory.vocabulary import IN_LINE, Act, Kind, Request, Standing


def move_records(actor: Actor, source: Subject, target: Subject) -> None:
    with editing(actor, target.id) as edit:
        records = edit.load(source.records.order_by("valid_from", "asserted_at", "id"))
        arrivals = {record.id for record in records}
        keys = {r.line: r.key for r in records if r.key and not r.is_document}
        for record in records:
            edit.revise(record, Act.MERGE, subject=target)
            if record.is_document:
                continue
            _take_line(edit, record, record.key or keys.get(record.line, ""))
            if record.standing != Standing.ACCEPTED:
                continue
            objection = objections.find(record, Voice(decides=record.decided_at is not None))
            if objection and objection.held.id not in arrivals:
                _give_way(edit, record, objection)
            timeline.line_up_from(edit, record.line, record.valid_from)
    Record.with_hidden.filter(subject=source).update(subject=target)


def join_documents(edit: Edit, staying: UUID, arriving: UUID) -> None:
    """Two lines have come to have one name. The value that gives way can still be restored."""

    def weight(line: UUID) -> tuple[bool, bool]:
        record = overwriting.latest(edit, line)
        return bool(record and record.decided_at), bool(record and record.holds_at(edit.now))

    losing = staying if weight(arriving) > weight(staying) else arriving
    for record in edit.load(Record.objects.filter(line__in=[staying, arriving])):
        standing = Standing.RETRACTED if record.line == losing else record.standing
        edit.revise(record, Act.MERGE, line=staying, standing=standing)


def _give_way(edit: Edit, record: Record, objection: Objection) -> None:
    held = objection.held
    if held.fingerprint == record.fingerprint and held == timeline.displaced_by(record):
        rulings.fold(edit, record, into=held)
    else:
        edit.revise(record, Act.MERGE, standing=objections.challenger_standing(objection))
        objections.open_dispute(edit, objection, Request.WRITE, challenger=record)


def _take_line(edit: Edit, record: Record, key: str) -> None:
    """What stands in a key's line joins the target's, and a plain fact the line of its twin."""
    if key:
        edit.revise(record, Act.MERGE, line=line_of_key(record, key))
    elif record.kind != Kind.EPISODIC and not record.superseded_by:
        twins = objections.neighbours(record).filter(fingerprint=record.fingerprint)
        if twin := twins.filter(standing__in=IN_LINE).order_by("-id").first():
            for member in edit.load(Record.objects.filter(line=record.line)):
                edit.revise(member, Act.MERGE, line=twin.line)

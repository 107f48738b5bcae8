"""A fact may arrive after the one that supersedes it, and then takes its place behind that one."""

from uuid import UUID

import msgspec
from django.utils import timezone

from agents.access.models import Subject
from agents.core import scopes
from agents.core.ids import keyed_hash
from agents.memory import timeline
from agents.memory.editing import editing_record
from agents.memory.models import Record
from agents.memory.vocabulary import IN_LINE, Act, Standing
from agents.transfer.importing.periods import MOMENT
from agents.transfer.importing.writing import Writing
from agents.transfer.items.fact import Fact
from agents.transfer.models import Made

AWAITS = "awaits"  # a kind of `Made`, whose `mark` stands for the id that its record supersedes


def note(writing: Writing, successor: Record, id: str) -> None:
    writing.made(AWAITS, successor.id, mark=_mark(writing, id))


def successor_of(writing: Writing, fact: Fact, subject: Subject | None) -> Record | None:
    """One that could have superseded it, had they come in order."""
    waiting = Made.objects.filter(mark=_mark(writing, fact.id)).values_list("target_id", flat=True)
    if not (fact.id and (ids := list(waiting))):
        return None
    alike = {"subject": subject, "scope": scopes.normalise(fact.scope), "key__in": ["", fact.key]}
    records = Record.objects.filter(id__in=ids, standing__in=IN_LINE, **alike)
    return records.order_by("valid_from").first()


def dated_before(fact: Fact, successor: Record) -> Fact:
    """The file's word that one follows the other counts for more than the old one's dates."""
    start = fact.valid_from or fact.recorded_at or timezone.now()
    if start < successor.valid_from:
        return fact
    return msgspec.structs.replace(fact, valid_from=successor.valid_from - MOMENT)


def put_behind(writing: Writing, record_id: UUID, successor: Record) -> None:
    """Joins their lines, unless that would displace a third record."""
    with editing_record(writing.system, record_id, None) as (edit, record):
        earlier = edit.load(Record.objects.filter(line=record.line))
        later = edit.load(Record.objects.filter(line=successor.line))
        ends = (timeline.in_line(record.line).last(), timeline.in_line(successor.line).first())
        if record.standing != Standing.ACCEPTED or ends != (record, successor):
            return
        if earlier == [record] and not record.key:
            edit.revise(record, Act.SUPERSEDE, line=successor.line)
        elif not any(each.key for each in later):
            for each in later:
                edit.revise(each, Act.MERGE, line=record.line)


def _mark(writing: Writing, id: str) -> UUID:
    """Without the subject, so that it holds after a merge."""
    return keyed_hash("awaited", writing.job.workspace_id, id)

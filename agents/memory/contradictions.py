"""What becomes of the records that a free-text claim contradicts.

The claim shares a line with one of them, and so replaces or disputes it as a key's value would.
A line holds one value at a time, so about any others a person is asked.
"""

from copy import copy
from operator import attrgetter
from uuid import UUID

from django.db.models import Q

from agents.core.ids import new_id
from agents.core.text import fold
from agents.memory import likeness, objections, timeline
from agents.memory.edit import Edit
from agents.memory.likeness import Relative
from agents.memory.models import Dispute, Record
from agents.memory.objections import Objection, Voice
from agents.memory.vocabulary import (
    STRENGTH,
    Act,
    EvidenceKind,
    Ground,
    Relation,
    Request,
    Standing,
    Verdict,
)

_CLEAR = (Relation.REVERSES, Relation.REPLACES)
_STEM_CHARS = 4  # Enough to find «Пермь» in «из Перми».


def among(draft: Record, relatives: list[Relative]) -> list[Relative]:
    """Those that hold at some time when the draft does, the clear cases first."""
    opposed = [
        found
        for found in relatives
        if found.relation != Relation.SAME
        and found.record.standing == Standing.ACCEPTED
        and not found.record.has_ended(draft.valid_from)
        and (draft.ends_at is None or found.record.valid_from < draft.ends_at)
    ]

    def remoteness(found: Relative) -> tuple[bool, ...]:
        held = found.record
        # Two keys may share a statement. "I left Initech" is about the one whose value it names.
        is_named = held.key and fold(str(held.value))[:_STEM_CHARS] in fold(draft.statement)
        return found.relation not in _CLEAR, not held.key, not is_named

    return sorted(opposed, key=remoteness)


def join_line(draft: Record, opposed: list[Relative], voice: Voice) -> Objection | None:
    """Puts the draft in the line of a record that it contradicts. Objects if that is unsure."""
    for found in opposed:
        held = found.record
        if _was_said_later(draft, held, voice):
            # "I quit last month" is vague about the day, and not about which came last.
            draft.valid_from = max(draft.valid_from, held.valid_from)
        own_line, draft.line = draft.line, held.line
        displaced = timeline.displaced_by(draft)
        # What the held record replaced is history already, and the draft may come between them.
        fits = displaced is None or (displaced.superseded_by == held.id and not displaced.key)
        if found.relation in _CLEAR and (displaced == held or fits):
            return None
        if displaced == held and not voice.decides:
            return Objection(held, Ground.UNSURE)
        draft.line = own_line
    return None


def settle(edit: Edit, new: Record, opposed: list[Relative], voice: Voice) -> list[UUID]:
    """Ends or disputes what an accepted record contradicts, and gives the disputed ids."""
    _free_ending(edit, new)
    questioned = []
    # One sentence may give two keys. The value that was replaced answers for its words.
    replaced = timeline.in_line(new.line).exclude(id=new.id)
    answered = set(replaced.values_list("wording", flat=True)) if opposed else set()
    for found in opposed:
        held = edit.own(found.record)
        if held.wording in answered:
            continue
        if held.line == new.line or voice.yields_to(held):
            continue
        if held.valid_from > new.valid_from and not _was_said_later(new, held, voice):
            if found.relation in _CLEAR and _can_end(held, new):
                edit.revise(held, Act.ANNOTATE, line=new.line)
            continue
        may_replace = not objections.to_replacing(held, new.evidence_kind, voice)
        if found.relation in _CLEAR and may_replace and _can_come_before(held, new):
            edit.revise(held, Act.SUPERSEDE, line=new.line)
        elif found.relation == Relation.REVERSES and may_replace and _returns_after(held, new):
            edit.revise(held, Act.EXPIRE, ends_at=new.valid_from)
        elif found.relation in _CLEAR or not voice.decides:
            _question(edit, held, cause=new)
            questioned.append(held.id)
    return questioned


def settle_approved(edit: Edit, record: Record) -> None:
    """For a proposal that a person accepts: what it contradicts may have been accepted since."""
    draft, voice = copy(record), Voice(decides=True)
    opposed = _opposed_to(draft)
    if not record.key and _is_alone(record):
        join_line(draft, opposed, voice)
        edit.revise(record, Act.CONFIRM, line=draft.line)
    settle(edit, record, opposed, voice)


def compare_again(edit: Edit, record: Record) -> None:
    """For a record that comes into force after it was written: it may now have an opposite."""
    for found in [] if record.is_document else _opposed_to(record):
        other = edit.own(found.record)
        matters = found.relation in _CLEAR or record.decided_at != edit.now
        if matters and other.holds_at(edit.now) and other.line != record.line:
            held, cause = sorted([record, other], key=attrgetter("valid_from", "created_at"))
            if not _is_answered(held, cause):
                _question(edit, held, cause=cause)


def _opposed_to(record: Record) -> list[Relative]:
    thorough = record.evidence_kind == EvidenceKind.USER_STATEMENT
    return among(record, likeness.relatives_of(record, thorough=thorough))


def _question(edit: Edit, held: Record, *, cause: Record) -> None:
    doubt, ends_at = Objection(held, Ground.UNSURE), max(cause.valid_from, held.valid_from)
    objections.open_dispute(edit, doubt, Request.EXPIRE, effective_at=ends_at, cause=cause)


def _is_answered(held: Record, cause: Record) -> bool:
    """A person let both stand, or the cause replaced another key of the same sentence."""
    pair = [held, cause]
    settled = Dispute.objects.filter(held__in=pair, verdict__in=[Verdict.BOTH, Verdict.KEPT])
    return (
        settled.filter(Q(challenger__in=pair) | Q(cause__in=pair)).exists()
        or timeline.in_line(cause.line).filter(wording=held.wording).exists()
    )


def _returns_after(ending: Record, value: Record) -> bool:
    """Living in Kazan again ends having left it, which could not join the line of homes."""
    if ending.key or not value.key or ending.valid_from > value.valid_from:
        return False
    earlier = timeline.in_line(value.line).filter(valid_from__lt=ending.valid_from)
    return earlier.filter(fingerprint=value.fingerprint).exists()


def _was_said_later(draft: Record, held: Record, voice: Voice) -> bool:
    spoke_at = voice.subject_spoke_at
    is_open = draft.ends_at is None and held.valid_from >= held.asserted_at  # It has no own date.
    return is_open and spoke_at is not None and spoke_at > held.asserted_at


def _can_come_before(held: Record, new: Record) -> bool:
    if held.key or held.valid_from > new.valid_from or not _is_alone(held):
        return False
    in_the_way = timeline.in_line(new.line).filter(valid_from__lte=new.valid_from)
    in_the_way = in_the_way.filter(Q(valid_to=None) | Q(valid_to__gt=held.valid_from))
    return not in_the_way.exclude(id=new.id).exists()


def _can_end(ending: Record, value: Record) -> bool:
    """Having left Kazan ends a home there that was told later, if no other home came between."""
    if ending.key or not value.key or not _is_alone(ending):
        return False
    following = timeline.in_line(value.line).filter(valid_from__gt=value.valid_from)
    is_strong = STRENGTH[ending.evidence_kind] >= STRENGTH[value.evidence_kind]
    return is_strong and not following.filter(valid_from__lte=ending.valid_from).exists()


def _is_alone(record: Record) -> bool:
    return not Record.objects.filter(line=record.line).exclude(id=record.id).exists()


def _free_ending(edit: Edit, new: Record) -> None:
    """Takes "I left Kazan" out of the line if the home now before it is not the one in Kazan."""
    if not new.key:
        return
    following = timeline.in_line(new.line).filter(valid_from__gt=new.valid_from).first()
    if following is None or following.key:
        return
    if likeness.judge(new.statement, following.statement) not in _CLEAR:
        edit.revise(following, Act.ANNOTATE, line=new_id())

"""What becomes of the records that a free-text claim contradicts.

The claim shares a line with one of them, and so replaces or disputes it as a key's value would.
A line holds one value at a time, so about any others a person is asked.
"""

from uuid import UUID

from django.db.models import Q

from agents.core.ids import new_id
from agents.memory import likeness, objections, timeline
from agents.memory.edit import Edit
from agents.memory.likeness import Relative
from agents.memory.models import Record
from agents.memory.objections import Objection, Voice
from agents.memory.vocabulary import Act, Ground, Relation, Request, Standing

_CLEAR = (Relation.REVERSES, Relation.REPLACES)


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
    return sorted(opposed, key=lambda found: (found.relation not in _CLEAR, not found.record.key))


def join_line(draft: Record, opposed: list[Relative], voice: Voice) -> Objection | None:
    """For a draft with no line yet. An objection says that only a person can tell which holds."""
    for found in opposed:
        held = found.record
        if _was_said_later(draft, held, voice):
            # "I quit last month" is vague about the day, and not about which came last.
            draft.valid_from = max(draft.valid_from, held.valid_from)
        own_line, draft.line = draft.line, held.line
        displaced = timeline.displaced_by(draft)
        if found.relation in _CLEAR and displaced in (held, None):
            return None
        if displaced == held and not voice.decides:
            return Objection(held, Ground.UNSURE)
        draft.line = own_line
    return None


def settle(edit: Edit, new: Record, opposed: list[Relative], voice: Voice) -> list[UUID]:
    """Once the new record is accepted. Gives the records about which a person is now asked."""
    _free_ending(edit, new)
    questioned = []
    # One sentence may give two keys. The value that was replaced answers for its words.
    replaced = opposed and timeline.in_line(new.line).exclude(id=new.id).values_list("wording")
    answered = {wording for (wording,) in replaced}
    for found in opposed:
        held = edit.own(found.record)
        if held.wording in answered:
            continue
        is_older = held.valid_from <= new.valid_from or _was_said_later(new, held, voice)
        if held.line == new.line or not is_older or voice.yields_to(held):
            continue
        may_replace = not objections.to_replacing(held, new.evidence_kind, voice)
        if found.relation in _CLEAR and may_replace and _can_come_before(held, new):
            edit.revise(held, Act.SUPERSEDE, line=new.line)
        elif found.relation in _CLEAR or not voice.decides:
            objection, ends_at = (
                Objection(held, Ground.UNSURE),
                max(new.valid_from, held.valid_from),
            )
            objections.open_dispute(
                edit, objection, Request.EXPIRE, effective_at=ends_at, cause=new
            )
            questioned.append(held.id)
    return questioned


def _was_said_later(draft: Record, held: Record, voice: Voice) -> bool:
    spoke_at = voice.subject_spoke_at
    is_open = draft.ends_at is None and held.valid_from >= held.asserted_at  # It has no own date.
    return is_open and spoke_at is not None and spoke_at > held.asserted_at


def _can_come_before(held: Record, new: Record) -> bool:
    if held.key or held.valid_from > new.valid_from:
        return False
    in_the_way = timeline.in_line(new.line).filter(valid_from__lte=new.valid_from)
    in_the_way = in_the_way.filter(Q(valid_to=None) | Q(valid_to__gt=held.valid_from))
    others = in_the_way.exclude(id=new.id) | Record.objects.filter(line=held.line)
    return not others.exclude(id=held.id).exists()


def _free_ending(edit: Edit, new: Record) -> None:
    """Having left Kazan ends the home there, and not one in Perm that turns out to be earlier."""
    if not new.key:
        return
    following = timeline.in_line(new.line).filter(valid_from__gt=new.valid_from).first()
    if following is None or following.key:
        return
    if likeness.judge(new.statement, following.statement) not in _CLEAR:
        edit.revise(following, Act.ANNOTATE, line=new_id())

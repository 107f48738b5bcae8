"""Finds the records that a free-text claim repeats or contradicts.

Shared words, a shared topic and recency only find candidates. What two statements are to each
other is judged by `judges`, which a later app fills, since that takes knowledge of a language.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django.contrib.postgres.search import SearchRank
from django.db.models import F, Q, QuerySet

from agents.core import keywords, limits
from agents.memory import objections
from agents.memory.models import Record, Version
from agents.memory.vocabulary import IN_LINE, Act, Kind, Relation

# Each takes the earlier statement and the later one.
judges: list[Callable[[str, str], Relation]] = []


@dataclass(frozen=True)
class Relative:
    record: Record
    relation: Relation


def judge(earlier: str, later: str) -> Relation:
    return next((judge(earlier, later) for judge in judges), Relation.COMPATIBLE)


def relatives_of(draft: Record, *, thorough: bool) -> list[Relative]:
    """The records that the draft repeats or contradicts.

    Unless `thorough`, a draft with a key has none, and any other has only its plain opposites.
    """
    if not _is_comparable(draft) or ((draft.key or draft.is_event) and not thorough):
        return []
    found = []
    for record in _candidates(draft, thorough):
        relation = _relation(*sorted([record, draft], key=lambda one: one.asserted_at))
        if relation == Relation.REVERSES or (thorough and relation != Relation.COMPATIBLE):
            found.append(Relative(record, relation))
    return found


def take_for_a_repeat(draft: Record, relatives: list[Relative]) -> None:
    """If it rewords a record, the draft takes that one's fingerprints, and so is its repeat."""
    same = [found.record for found in relatives if found.relation == Relation.SAME]
    holding = [r for r in same if r.standing in IN_LINE and not r.has_ended(draft.valid_from)]
    model = next(iter(holding), None) or next(_corrected_away(draft), None)
    if model := model or max(same, key=lambda record: bool(record.decided_at), default=None):
        draft.wording = model.wording
        if not (draft.key or model.key):
            draft.fingerprint = model.fingerprint


def _relation(earlier: Record, later: Record) -> Relation:
    """An event can end a fact, as selling a car does. Nothing ends or repeats an event."""
    if earlier.is_event:
        return Relation.COMPATIBLE
    relation = judge(earlier.statement, later.statement)
    return Relation.COMPATIBLE if later.is_event and relation == Relation.SAME else relation


def _is_comparable(record: Record) -> bool:
    is_plain = record.kind != Kind.PROCEDURAL and not record.source_ids
    return bool(judges) and is_plain and len(record.statement) <= limits.COMPARED_CHARS


def _candidates(draft: Record, thorough: bool) -> list[Record]:
    others = objections.neighbours(draft).filter(is_document=False, copy_of=[])
    past_events = Q(kind=Kind.EPISODIC, key="", asserted_at__lte=draft.asserted_at)
    others = others.exclude(past_events | Q(kind=Kind.PROCEDURAL))
    if draft.key:
        others = others.exclude(key=draft.key)  # Those are compared by value.
    words = keywords.any_word(draft.statement)
    # Ranking reads every row that it is given, and a common word matches most of them.
    latest = others.filter(keywords=words).order_by("-id").values("id")[: limits.FACTS_RANKED]
    rank = SearchRank(F("keywords"), words)
    lists: list[QuerySet[Record]] = [
        Record.objects.filter(id__in=latest).order_by(rank.desc(), "-id")
    ]
    if thorough:
        current = others.filter(Q(valid_to=None) | Q(valid_to__gt=draft.valid_from)).order_by("-id")
        lists += [current.filter(metadata__topic=draft.metadata.get("topic", "")), current]
    best, *more = (rows.defer("keywords")[: limits.FACTS_COMPARED] for rows in lists)
    found = {record.id: record for record in (best.union(*more, all=True) if more else best)}
    records = sorted(found.values(), key=lambda record: record.id, reverse=True)
    return [record for record in records if len(record.statement) <= limits.COMPARED_CHARS]


def _corrected_away(draft: Record) -> Iterator[Version]:
    """What records said before a person corrected them, where the draft says that again."""
    decided = objections.neighbours(draft).filter(decided_at__isnull=False)
    corrections = Version.objects.filter(record__in=decided, act=Act.CORRECT)
    earlier = Version.objects.filter(record__in=corrections.values("record"), redacted=False)
    reworded = earlier.exclude(statement=F("record__statement")).order_by("-id")
    for version in reworded[: limits.FACTS_COMPARED]:
        other_value = draft.key and version.key == draft.key
        if not other_value and judge(version.statement, draft.statement) == Relation.SAME:
            yield version

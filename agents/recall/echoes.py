"""The assistant repeats what it was told, and no record cites those replies.

So a reply is taken to hold a fact that has since changed if it came before the change, and has the
words of the old value.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from agents.core import prepared
from agents.memory.vocabulary import Standing
from agents.recall import splitting, terms
from agents.threads.models import Message, Speaker

CHANGES_KNOWN = 200  # a subject's latest
_STATEMENT_SHARE = 2 / 3

_CHANGES = f"""
    SELECT DISTINCT r.id, r.subject_id, r.valid_to <= %s, r.recorded_at, r.corrected_at,
        v.statement, v.value::text, r.statement, r.value::text
    FROM (
        SELECT id, subject_id, valid_to, recorded_at, corrected_at, statement, value
        FROM memory_record
        WHERE subject_id = ANY(%s::uuid[]) AND (valid_to IS NOT NULL OR corrected_at IS NOT NULL)
            AND standing = '{Standing.ACCEPTED}' AND erasure_id IS NULL AND NOT is_document
        ORDER BY recorded_at DESC LIMIT {CHANGES_KNOWN}
    ) r JOIN memory_version v ON v.record_id = r.id AND NOT v.redacted
    WHERE r.valid_to <= %s OR (v.recorded_at < r.corrected_at AND v.statement <> r.statement)
    ORDER BY r.id
"""
_TERMS = "SELECT message_id, terms FROM recall_passage WHERE message_id = ANY(%s::uuid[])"


@dataclass(frozen=True)
class Wording:
    needed: list[terms.Word]  # A reply has all of these,
    usual: list[terms.Word]  # and most of these.

    def is_in(self, said: set[int]) -> bool:
        if any(said.isdisjoint(word) for word in self.needed):
            return False
        shared = sum(not said.isdisjoint(word) for word in self.usual)
        return shared >= _STATEMENT_SHARE * len(self.usual)

    @property
    def clues(self) -> set[int]:
        """A reply that has this wording has at least one of these terms."""
        may_lack = len(self.usual) - math.ceil(_STATEMENT_SHARE * len(self.usual))
        # The last words, since a statement begins with common ones.
        return {term for word in self.needed[:1] or self.usual[-may_lack - 1 :] for term in word}


@dataclass(frozen=True)
class _Change(Wording):
    record_id: UUID
    subject_id: UUID
    at: datetime


def wording_of(statement: str, value: object) -> Wording | None:
    """How to know a whole fact in a reply, if it has any words to be known by."""
    if isinstance(value, str) and not value.isdecimal() and (name := _words(value)):
        return Wording(needed=name, usual=[])
    is_number = isinstance(value, int | float | str) and not isinstance(value, bool)
    usual = _words(statement)
    return Wording(needed=_words(str(value)) if is_number else [], usual=usual) if usual else None


def among(messages: Sequence[Message], now: datetime) -> list[tuple[UUID, UUID]]:
    """Each reply that repeats an old fact, with that record's id."""
    replies = [m for m in messages if m.role == Speaker.ASSISTANT and m.thread.subject_id]
    subjects = {reply.thread.subject_id for reply in replies}
    changes = list(_changes(subjects, now)) if replies else []
    if not changes:
        return []
    passages = defaultdict(list)
    for id, packed in prepared.run(_TERMS, [prepared.array(reply.id for reply in replies)]):
        passages[id].append(terms.unpacked(packed))
    return [
        (reply.id, change.record_id)
        for reply in replies
        for change in changes
        if change.subject_id == reply.thread.subject_id
        and reply.created_at < change.at
        and any(map(change.is_in, passages[reply.id]))
    ]


def _changes(subjects: set[UUID | None], now: datetime) -> Iterator[_Change]:
    for row in prepared.run(_CHANGES, [now, prepared.array(subjects), now]):
        id, subject_id, has_ended, changed_at, corrected_at, old, old_value, new, new_value = row
        statement, value = _words(old), _words(old_value)
        kept = [] if has_ended else _words(f"{new} {new_value or ''}")
        # A name says it by itself. A number or a yes does so only among the statement's words.
        if old_value and old_value.startswith('"') and not old_value.strip('"').isdecimal():
            needed, usual = _lost(value, kept) and value, []
        else:
            needed, usual = _lost(statement, kept) if kept else value, statement
        if needed or (has_ended and len(usual) > 1):
            at = changed_at if has_ended else corrected_at
            yield _Change(needed, usual, id, subject_id, at)


def _words(text: str | None) -> list[terms.Word]:
    return terms.words((text or "")[: splitting.PASSAGE_CHARS])


def _lost(old: list[terms.Word], kept: list[terms.Word]) -> list[terms.Word]:
    still = {term for word in kept for term in word}
    return [word for word in old if still.isdisjoint(word)]

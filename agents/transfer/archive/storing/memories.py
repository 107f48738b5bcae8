"""Some lines of one subject's records, or a store item's. A record that is here stays as it is."""

from collections.abc import Iterable, Mapping
from itertools import product
from uuid import UUID

import msgspec
from django.utils.translation import gettext_noop

from agents.access.models import Subject
from agents.core.ids import canonical_json
from agents.erasure.models import Erasure, TargetType
from agents.erasure.tombstones import buried_among
from agents.memory.editing import editing
from agents.memory.evidence import claim_stone
from agents.memory.models import Record, Version, documents_lock
from agents.threads import archived
from agents.threads.writing import citation_stone
from agents.transfer.archive import rows, undoing
from agents.transfer.archive.ids import Ids
from agents.transfer.archive.storing import base, joining, records, store, withheld
from agents.transfer.archive.storing.base import Archived
from agents.transfer.archive.storing.records import Arrival, Batch
from agents.transfer.importing.erasing import is_erased_statement
from agents.transfer.importing.writing import Writing
from agents.transfer.items.base import (
    Sample,
    mention_of_id,
    mention_of_statement,
    mention_of_thread,
)
from agents.transfer.notes import EXCLUDED, PAUSED, Cause
from agents.transfer.vocabulary import Outcome, Thing

_NO_SOURCE = Cause("source_left_out", gettext_noop("This rests on a memory that was left out."))

Reasons = dict[UUID, Cause]
Names = set[str | None]  # a subject's here and in the archive, which differ after a merge


class Case(msgspec.Struct):
    dispute: rows.Dispute
    held_version: int  # in the archive


class ArchivedMemories(Archived, kw_only=True):
    lines: list[list[rows.Memory]] = []
    disputes: list[Case] = []
    read_before: list[UUID] = []
    store_item: rows.StoreItem | None = None  # then its values are the only line

    @property
    def memories(self) -> list[rows.Memory]:
        return [memory for line in self.lines for memory in line]

    def counts(self) -> Mapping[Thing, int]:
        return {Thing.STORE_ITEMS: 1} if self.store_item else {Thing.MEMORIES: len(self.memories)}

    def sample(self) -> Sample:
        (thing,), memory = self.counts(), self.lines[0][-1]
        time = memory.recorded_at
        return Sample(thing=thing, text=memory.statement, subject=self.subject, time=time)

    def mentions(self) -> Iterable[UUID]:
        for memory in self.memories:
            yield mention_of_id(memory.id)
            yield from map(mention_of_statement, _statements(memory))
            yield from (mention_of_thread(row.thread_name) for row in memory.evidence)

    def write(self, writing: Writing) -> None:
        ids = Ids(writing.job.workspace_id)
        subject = base.subject_for(writing, ids, self.owner)
        subject_id = subject.id if subject else None
        here = ids.here(Record, (memory.id for memory in self.memories))
        fresh = [memory for memory in self.memories if memory.id not in here]
        cited = {row.thread_name for m in fresh for row in m.evidence if row.message_id}
        # They may lose their titles, and a thread's lock comes before the records'.
        threads = writing.threads().filter(name__in=cited).select_for_update(no_key=True)
        archived.restore(writing.system, list(threads.order_by("id")))
        owner = documents_lock(ids.workspace_id, subject_id) if self.store_item else subject_id
        with editing(writing.system, owner) as edit:
            batch = Batch(ids, subject_id, fresh)
            names = {subject.name if subject else None, self.subject}
            reasons = self._reasons_to_leave_out(subject, names, batch)
            erased = (m for m in fresh if m.id in reasons and _is_erased_fact(ids, names, m))
            sources = {batch.message_of(row) for memory in erased for row in memory.evidence}
            withheld.withhold_sources(writing, set(filter(None, sources)))
            if self.store_item:
                arrivals = self._add_item(writing, batch, self.store_item, here, reasons)
            else:
                arrivals = self._add_records(writing, batch, here, reasons)
            mark = undoing.mark_of(ids.workspace_id, self.origin)
            undoing.note_records(writing, [each.record for each in arrivals], mark)
            is_alone = subject and base.has_made(writing, TargetType.SUBJECT, subject.id)
            disputed = joining.join(edit, arrivals, mark, is_alone=bool(is_alone))
            joining.add_disputes(edit, ids, self.disputes, mark, writing.job)
        if not self.store_item:
            writing.tally(Thing.MEMORIES, Outcome.DISPUTED, disputed)
            writing.tally(Thing.MEMORIES, Outcome.CREATED, len(arrivals) - disputed)

    def _add_records(
        self, writing: Writing, batch: Batch, here: dict[UUID, UUID], reasons: Reasons
    ) -> list[Arrival]:
        known = batch.ids.here(Version, (m.versions[-1].id for m in self.memories if m.id in here))
        for memory in self.memories:
            if memory.id in here:
                is_all_here = memory.versions[-1].id in known
                self.count_as_here(writing, Thing.MEMORIES, is_all_here=is_all_here)
            elif why := reasons.get(memory.id):
                self.leave_out(writing, Thing.MEMORIES, why)
        mark = undoing.mark_of(batch.ids.workspace_id, self.origin)
        arrivals: list[Arrival] = []
        is_alone = batch.subject_id and base.has_made(writing, TargetType.SUBJECT, batch.subject_id)
        for line in self.lines:
            if new := [m for m in line if m.id not in here and m.id not in reasons]:
                ours = [here[m.id] for m in line if m.id in here]
                id = joining.line_for(batch, line, ours, None if is_alone else mark)
                arrivals += (batch.arrival(memory, id, reasons.keys()) for memory in new)
        records.insert(batch, arrivals)
        return arrivals

    def _add_item(
        self,
        writing: Writing,
        batch: Batch,
        row: rows.StoreItem,
        here: dict[UUID, UUID],
        reasons: Reasons,
    ) -> list[Arrival]:
        """Whole or not at all: an item's values are erased together."""
        if here:
            latest = {memory.versions[-1].id for memory in self.memories}
            is_all_here = latest <= batch.ids.here(Version, latest).keys()
            self.count_as_here(writing, Thing.STORE_ITEMS, is_all_here=is_all_here)
            return []
        why = next(iter(reasons.values()), None)
        if why or (item := store.claim(batch, row)) is None:
            self.leave_out(writing, Thing.STORE_ITEMS, why or base.NAME_TAKEN)
            return []
        arrivals = [batch.arrival(memory, item.id, is_document=True) for memory in self.memories]
        records.insert(batch, arrivals)
        store.index_values(item, arrivals)
        writing.tally(Thing.STORE_ITEMS, Outcome.CREATED)
        return arrivals

    def _reasons_to_leave_out(self, subject: Subject | None, names: Names, batch: Batch) -> Reasons:
        ids, choices, reasons = batch.ids, base.choices_made_here(subject, self.owner), Reasons()
        may_be_erased = Erasure.objects.filter(workspace_id=ids.workspace_id).exists()
        for memory in batch.memories:
            if may_be_erased and _was_erased(batch, names, memory):
                reasons[memory.id] = base.ERASED
            elif choices.paused:
                reasons[memory.id] = PAUSED
            elif choices.has_exclusions and choices.excludes(_words_of(memory)):
                reasons[memory.id] = EXCLUDED
        arriving = {memory.id for memory in batch.memories}
        lost = set(self.read_before) - arriving - ids.here(Record, self.read_before).keys()
        while orphans := [
            memory.id
            for memory in batch.memories
            if memory.id not in reasons and memory.rests_on & (lost | reasons.keys())
        ]:
            reasons |= dict.fromkeys(orphans, _NO_SOURCE)
        return reasons


def _statements(memory: rows.Memory) -> set[str]:
    recorded = {version.statement for version in memory.versions if not version.redacted}
    return recorded | {row.statement for row in memory.evidence}


def _words_of(memory: rows.Memory) -> str:
    value = "" if memory.value is None else canonical_json(memory.value)
    quotes = (row.quote for row in memory.evidence)
    return "\n".join([*_statements(memory), memory.key, value, *quotes])


def _is_erased_fact(ids: Ids, names: Names, memory: rows.Memory) -> bool:
    """Itself, or one with the same words."""
    wordings = product(names, _statements(memory))
    return bool(ids.erased([memory.id])) or any(
        is_erased_statement(ids.workspace_id, name, said) for name, said in wordings
    )


def _was_erased(batch: Batch, names: Names, memory: rows.Memory) -> bool:
    """The fact, or anything that it took words from."""
    ids = batch.ids
    unlinked = [row for row in memory.evidence if row.message_id and not batch.message_of(row)]
    named = records.work_cited_by(memory.evidence).values()
    stones = [citation_stone(ids.workspace_id, r.thread_name, r.message_name) for r in unlinked]
    claim = batch.sealed(memory).fingerprint
    stones += [claim_stone(id, claim) for id in map(batch.message_of, memory.evidence) if id]
    return bool(
        _is_erased_fact(ids, names, memory)
        or ids.erased([*memory.rests_on, *named, *(row.message_id for row in unlinked)])
        or buried_among(stones)
    )

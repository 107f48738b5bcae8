"""An item of LangGraph's store."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext_noop

from agents.consolidation.privacy.refusing import refuse_unwanted
from agents.core import limits
from agents.core.errors import Invalid
from agents.core.ids import keyed_hash
from agents.erasure.models import TargetType
from agents.erasure.tombstones import buried_among
from agents.integrations.store import items
from agents.integrations.store import writing as store
from agents.integrations.store.ownership import Rule
from agents.memory import documents, overwriting, paths, reconcile
from agents.memory.edit import Edit
from agents.memory.models import Record
from agents.transfer.importing import growth
from agents.transfer.importing.erasing import is_erased_statement
from agents.transfer.importing.writing import Writing
from agents.transfer.items.base import Item, Sample, check_length, mention_of_statement
from agents.transfer.models import Made
from agents.transfer.notes import Unfit
from agents.transfer.vocabulary import Outcome, Thing

_ERASED = gettext_noop("This store item was erased here before, and is not brought back.")
_EXPIRED = gettext_noop("The store item's time to live has run out.")
_DIFFERS = gettext_noop("The store item was written or changed here, or is newer here.")


class StoreItem(Item, kw_only=True):
    namespace: list[str]
    key: str
    value: dict[str, Any]
    ttl_minutes: float | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    expires_at: datetime | None = None

    def counts(self) -> Mapping[Thing, int]:
        return {Thing.STORE_ITEMS: 1}

    def sample(self) -> Sample:
        text = documents.statement_of(self.value)
        return Sample(
            thing=Thing.STORE_ITEMS, text=text, subject=self.subject, time=self.updated_at
        )

    def mentions(self) -> Iterable[UUID]:
        return [mention_of_statement(documents.statement_of(self.value))]

    def check(self) -> None:
        for label in self.namespace:
            check_length("namespace", label, limits.NAME_CHARS)
        check_length("key", self.key, limits.NAME_CHARS)
        documents.check_value(self.value)
        if not all(self.namespace) or len(self.namespace) > limits.STORE_NAMESPACE_LABELS:
            most = limits.STORE_NAMESPACE_LABELS
            raise Invalid(f"A namespace has 1 to {most} labels, none empty.", field="namespace")
        if not 0 <= (self.ttl_minutes or 0) <= limits.STORE_TTL_MAX / timedelta(minutes=1):
            raise Invalid(f"May be {limits.STORE_TTL_MAX.days:,} days at most.", field="ttl")

    def write(self, writing: Writing) -> None:
        put = self._as_put()
        held = items.visible_items(writing.system).filter(address=put.address).first()
        if held:
            items.lock_subjects(writing.system, [held.subject_id])
        record = overwriting.latest(Edit(writing.system), held.id) if held else None
        if record and paths.same(record.value, self.value):
            outcome = Outcome.REPEATED
        elif self.expires_at and self.expires_at <= timezone.now():
            raise Unfit(_EXPIRED, code="store_item_expired")
        elif record:
            outcome = self._update(writing, put, record)
        else:
            outcome = self._create(writing, put)
        writing.tally(Thing.STORE_ITEMS, outcome)

    def _as_put(self) -> store.Put:
        now = timezone.now()
        updated_at = min(self.updated_at or self.created_at or now, now)
        return store.Put(
            namespace=self.namespace,
            key=self.key,
            value=self.value,
            ttl=None if self.ttl_minutes is None else timedelta(minutes=self.ttl_minutes),
            subject=self.subject,
            past=store.Past(min(self.created_at or now, updated_at), updated_at, self.expires_at),
        )

    def _create(self, writing: Writing, put: store.Put) -> Outcome:
        """An erased item is known by its words, and if it was imported, also by its name."""
        workspace_id = writing.job.workspace_id
        mark = keyed_hash("imported store item", workspace_id, put.address)
        earlier = Made.objects.filter(mark=mark).values_list("target_id", flat=True)
        statement = documents.statement_of(self.value)
        if buried_among(earlier) or is_erased_statement(workspace_id, self.subject, statement):
            raise Unfit(_ERASED, code="erased")
        if subject := writing.subject(self.subject):
            refuse_unwanted(subject.id, [self.value])
        [written] = store.write(writing.system, [put], Rule(patterns=[]))
        assert written.memory_id is not None
        writing.made(TargetType.MEMORY, written.memory_id, mark=mark)
        return Outcome.CREATED

    def _update(self, writing: Writing, put: store.Put, record: Record) -> Outcome:
        assert put.past is not None
        if not growth.is_as_imported(record) or put.past.updated_at < record.asserted_at:
            raise Unfit(_DIFFERS, code="store_item_differs")
        if record.subject_id:
            refuse_unwanted(record.subject_id, [self.value])
        else:
            writing.subject(self.subject)
        [written] = store.write(writing.system, [put], Rule(patterns=[]))
        assert written.memory_id is not None
        if written.outcome == reconcile.Outcome.CREATED:  # The last value's time had run out.
            writing.made(TargetType.MEMORY, written.memory_id)
            return Outcome.CREATED
        if written.outcome != reconcile.Outcome.CHANGED:  # The workspace wants imports approved.
            return Outcome.DISPUTED
        writing.made(growth.STORE_VALUE, record.id, mark=record.id, version=record.version + 1)
        return Outcome.CHANGED

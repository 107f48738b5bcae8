"""Getting items, searching them and listing namespaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib.postgres.search import SearchRank
from django.db import transaction
from django.db.models import Case, F, Func, IntegerField, Q, QuerySet, TextField, Value, When
from django.db.models.lookups import Exact
from django.utils import timezone

from agents.access import locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import keywords, limits
from agents.core.errors import Invalid
from agents.core.filters import Passes
from agents.integrations.models import Entry
from agents.integrations.store.items import address_of, entries_in_force, lock_subjects
from agents.memory.overwriting import keep_until

WILDCARD = "*"
_BY_LOG_LENGTH = Value(1)
_VALUE_BYTES = Func("record__value", function="octet_length", output_field=IntegerField())


@dataclass(frozen=True, kw_only=True)
class Get:
    namespace: Sequence[str]
    key: str
    refresh_ttl: bool = True


@dataclass(frozen=True, kw_only=True)
class Search:
    prefix: Sequence[str] = ()
    passes: Passes | None = None
    query: str | None = None
    limit: int = 10
    offset: int = 0
    refresh_ttl: bool = True


@dataclass(frozen=True, kw_only=True)
class Listing:
    prefixes: Sequence[Sequence[str]] = ()
    suffixes: Sequence[Sequence[str]] = ()
    max_depth: int | None = None
    limit: int = 100
    offset: int = 0


@dataclass(frozen=True)
class Found:
    entry: Entry
    score: float | None = None


@dataclass(frozen=True)
class Answers:
    gets: list[Found | None]
    searches: list[list[Found]]
    listings: list[list[list[str]]]


class _Room:
    """What one answer may still hold. A high `limit` is fine as long as few items come of it."""

    def __init__(self) -> None:
        self.rows, self.bytes = limits.STORE_ANSWER_ROWS, limits.STORE_ANSWER_BYTES

    def window(self, wanted: Search | Listing) -> slice:
        return slice(wanted.offset, wanted.offset + min(wanted.limit, self.rows + 1))

    def take(self, sizes: Sequence[int]) -> None:
        self.rows -= len(sizes)
        self.bytes -= sum(sizes)
        if self.rows < 0 or self.bytes < 0:
            raise Invalid(
                f"An answer holds {limits.STORE_ANSWER_ROWS:,} results and "
                f"{limits.STORE_ANSWER_BYTES:,} bytes at most. Ask for less, and use offset.",
                field="limit",
            )


def read(
    actor: Actor,
    *,
    gets: Sequence[Get] = (),
    searches: Sequence[Search] = (),
    listings: Sequence[Listing] = (),
) -> Answers:
    """Reading an item starts its time to live again, if the actor may write and asks for that."""
    entries, room = entries_in_force(actor, timezone.now()), _Room()
    answers = Answers(
        gets=_get(entries, gets, room),
        searches=[_search(entries, wanted, room) for wanted in searches],
        listings=[_list(entries, wanted, room) for wanted in listings],
    )
    used = [found for wanted, found in zip(gets, answers.gets, strict=True) if wanted.refresh_ttl]
    for search, results in zip(searches, answers.searches, strict=True):
        used += results if search.refresh_ttl else []
    timed = [found.entry for found in used if found and found.entry.item.ttl is not None]
    if timed and actor.may(Right.REMEMBER):
        _refresh(actor, timed)
    return answers


def _get(entries: QuerySet[Entry], gets: Sequence[Get], room: _Room) -> list[Found | None]:
    addresses = [address_of(wanted.namespace, wanted.key) for wanted in gets]
    named = entries.filter(item__address__in=addresses)
    sizes = dict(named.values_list("item__address", _VALUE_BYTES))
    room.take([sizes[address] for address in addresses if address in sizes])
    found = {entry.item.address: Found(entry) for entry in _whole(named)} if sizes else {}
    return [found.get(address) for address in addresses]


def _search(entries: QuerySet[Entry], wanted: Search, room: _Room) -> list[Found]:
    """With a query, what does not match comes last, as in a search by similarity."""
    matching = entries.filter(_starting_with(wanted.prefix))
    if wanted.passes:
        matching = matching.filter(wanted.passes)
    ranked = matching.annotate(score=_score(wanted.query)).order_by(
        F("score").desc(nulls_last=True), "item__namespace_created_at", "item__created_at", "item"
    )
    page = list(ranked.values_list("item_id", "score", _VALUE_BYTES)[room.window(wanted)])
    room.take([size for _id, _score, size in page])
    scores: dict[UUID, float | None] = {id: score for id, score, _size in page}
    # Under the same conditions: an item may have changed since it was ranked.
    found = {entry.item_id: entry for entry in _whole(matching.filter(item__in=scores))}
    return [Found(found[id], score) for id, score in scores.items() if id in found]


def _score(query: str | None) -> Case:
    if not query:
        return Case(When(pk=None, then=0.0))
    terms = keywords.any_word(query)
    rank = SearchRank(F("keywords"), terms, normalization=_BY_LOG_LENGTH)
    return Case(When(keywords=terms, then=rank), When(keywords__isnull=False, then=0.0))


def _list(entries: QuerySet[Entry], wanted: Listing, room: _Room) -> list[list[str]]:
    for prefix in wanted.prefixes:
        entries = entries.filter(*_labelled(prefix, "%(step)d + 1"))
    for suffix in wanted.suffixes:
        entries = entries.filter(
            *_labelled(suffix[::-1], "cardinality(%(expressions)s) - %(step)d")
        )
    depth = limits.STORE_NAMESPACE_LABELS
    depth = depth if wanted.max_depth is None else min(depth, wanted.max_depth)
    namespaces = entries.annotate(cut=F(f"item__namespace__0_{depth}")).order_by("cut").distinct()
    page = list(namespaces.values_list("cut", flat=True)[room.window(wanted)])
    room.take([len("".join(namespace).encode()) for namespace in page])
    return page


def _starting_with(prefix: Sequence[str]) -> Q:
    # The first condition is for the index, and the second is exact.
    both = {"item__namespace__contains": prefix, f"item__namespace__0_{len(prefix)}": prefix}
    return Q(**both) if prefix else Q()


def _labelled(path: Sequence[str], position: str) -> list[Any]:
    labels = [(step, label) for step, label in enumerate(path) if label != WILDCARD]
    template = f"(%(expressions)s)[{position}]"
    exact: list[Exact[Any]] = [
        Exact(
            Func("item__namespace", template=template, step=step, output_field=TextField()), label
        )
        for step, label in labels
    ]
    indexed = Q(item__namespace__contains=[label for _step, label in labels]) if labels else Q()
    return [Q(item__namespace__len__gte=len(path)), indexed, *exact]


def _whole(entries: QuerySet[Entry]) -> QuerySet[Entry]:
    return entries.select_related("item__subject", "record").defer("keywords", "record__keywords")


@transaction.atomic
def _refresh(actor: Actor, seen: Sequence[Entry]) -> None:
    locks.join_writers(actor.workspace_id)
    subject_ids = {entry.item.subject_id for entry in seen}
    lock_subjects(actor, subject_ids)
    now = timezone.now()
    # Again, under the locks: what has ended meanwhile must stay so.
    still = entries_in_force(actor, now).filter(pk__in=[entry.pk for entry in seen])
    for entry in _whole(still).defer("record__value"):
        if entry.item.ttl is not None and entry.item.subject_id in subject_ids:
            keep_until(entry.record, now + entry.item.ttl)

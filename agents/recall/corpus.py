"""Reads the passages that a search may find, as columns of numbers.

Every filter is applied here, so nothing that is left out has a say in a ranking. PostgreSQL scans
the owner's passages once and works out each cosine. Nothing is approximate, nothing is cached, and
the cost does not depend on other subjects.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from numpy.typing import NDArray

from agents.core import prepared, scopes
from agents.memory.models import Record
from agents.recall import vectors
from agents.recall.probing import Probe
from agents.recall.terms import packed

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_ARRAY_HEADER = 20
_DAY = 86_400_000_000
# Each array costs as much as the rest of its row, so the small columns share one.
_SCAN = """
    SELECT string_agg(p.terms, ''), array_send(array_agg(p.id)),
        array_send(array_agg(uuid_hash_extended(COALESCE(p.thread_id, p.record_id), 0))),
        array_send(array_agg({said_at})), array_send(array_agg(p.speaker)),
        array_send(array_agg(
            p.position::int8 << 32 | (octet_length(p.terms) << 2)
            | (p.by_user::int << 1) | p.only_asks::int
        )) {cosines}
    FROM recall_passage p {rest}
"""
_COSINES = """,
    array_send(array_agg(CASE WHEN p.space = %s AND vector_dims(p.embedding) = %s
        THEN -(p.embedding <#> %s::halfvec)::float4 ELSE 'NaN' END))
"""
# Passing arrays between parallel workers, or compiling the query, takes longer than it saves.
# And with stale statistics, a nested loop would compare every passage with every record.
_PLANNER = {"max_parallel_workers_per_gather": "0", "jit": "off", "enable_nestloop": "off"}
_EXCHANGE = """
    SELECT current_setting(name), set_config(name, value, true)
    FROM unnest(%s::text[], %s::text[]) AS setting (name, value)
"""


@dataclass(frozen=True, kw_only=True)
class Said:
    """Which of a subject's messages to read."""

    scope: str | None
    since: datetime | None
    until: datetime | None
    thread_id: UUID | None
    without: Collection[UUID]
    echo: str | None  # Turns that say just this are left out.


@dataclass(frozen=True)
class Corpus:
    """One entry for each passage, in no order. `terms` has each one's terms in turn."""

    terms: NDArray[np.int32]
    passage: Ints
    group: Ints  # stands for its thread, or its record
    position: Ints  # in the thread; 0 for a record
    said_at: Ints  # microseconds since 2000
    by_user: Flags
    only_asks: Flags
    speaker: Ints
    size: Ints  # of its terms, in bytes
    similarities: list[Floats]  # to each of the probe's vectors; NaN with no embedding

    def __len__(self) -> int:
        return len(self.passage)

    @property
    def lengths(self) -> Ints:
        return self.size // self.terms.itemsize

    @property
    def days(self) -> Floats:
        return self.said_at / _DAY


def day_number(day: date) -> int:
    """On the scale of `Corpus.days`."""
    return (day - date(2000, 1, 1)).days


def read(
    probe: Probe | None, said: Said | None, records: QuerySet[Record] | None, owners: list[UUID]
) -> Corpus:
    """`owners` are the subject, if there is one, and the workspace."""
    cosines, values = "", list[Any]()
    for vector in probe.vectors if probe else ():
        cosines += _COSINES
        values += [probe and probe.space, len(vector), vectors.literal(vector.tolist())]
    said_at, join, choices = "p.said_at", "", []
    if records is not None:
        chosen, its = records.order_by().values("id", "valid_from").query.sql_with_params()
        said_at = "COALESCE(p.said_at, r.valid_from)"
        join = f"LEFT JOIN ({chosen}) r ON r.id = p.record_id"
        choices.append("p.position = 0 AND r.id IS NOT NULL")
        values += its
    values.append(prepared.array(owners))
    if said:
        condition, more = _of_messages(said)
        choices.append(condition)
        values += more
    rest = f"{join} WHERE p.owner = ANY(%s::uuid[]) AND ({' OR '.join(choices) or 'false'})"
    statement = _SCAN.format(said_at=said_at, cosines=cosines, rest=rest)
    with _planned_for_a_scan():
        [row] = prepared.run_in_bulk(statement, values)
    return _unpacked(*row, unrelated=probe.unrelated if probe else 0)


@contextmanager
def _planned_for_a_scan() -> Iterator[None]:
    names = prepared.array(_PLANNER)
    with transaction.atomic():
        rows = prepared.run(_EXCHANGE, [names, prepared.array(_PLANNER.values())])
        yield
        # A caller's transaction goes on. A rollback would do, but discards what is prepared.
        prepared.run(_EXCHANGE, [names, prepared.array(before for before, _ in rows)])


def _unpacked(terms: bytes | None, *arrays: bytes | None, unrelated: float) -> Corpus:
    passage, group, said_at, speaker, small, *products = arrays
    shared = _elements(small, ">i8")
    return Corpus(
        terms=np.frombuffer(terms or b"", "<i4"),
        passage=_elements(passage, ">i8"),
        group=_elements(group, ">i8"),
        position=shared >> 32,
        said_at=_elements(said_at, ">i8"),
        by_user=shared & 2 > 0,
        only_asks=shared & 1 > 0,
        speaker=_elements(speaker, ">i4"),
        size=(shared & 0xFFFF_FFFF) >> 2,
        similarities=[_elements(product, ">f4") - unrelated for product in products],
    )


def _of_messages(said: Said) -> tuple[str, list[Any]]:
    conditions = {
        "p.scope = ANY(%s::text[])": None
        if said.scope is None
        else prepared.array(scopes.enclosing(said.scope)),
        "p.said_at >= %s": said.since,
        "p.said_at < %s": said.until,
        "p.thread_id = %s": said.thread_id,
        "p.message_id NOT IN (SELECT unnest(%s::uuid[]))": prepared.array(said.without)
        if said.without
        else None,
    }
    given = {condition: value for condition, value in conditions.items() if value is not None}
    rest = " AND ".join(["p.position > 0", *given])
    values: list[Any] = list(given.values())
    if said.echo:
        rest += " AND NOT (p.start = 0 AND p.stop = %s AND p.terms = %s)"
        values += [len(said.echo), packed(said.echo)]
    return rest, values


def _elements(array: bytes | None, kind: str) -> NDArray[Any]:
    """In PostgreSQL's binary form, each element of an array follows its length."""
    element = np.dtype([("length", ">i4"), ("value", kind)])
    values = np.frombuffer(memoryview(array or b"")[_ARRAY_HEADER:], element)["value"]
    return values.astype(np.float64 if "f" in kind else np.int64)

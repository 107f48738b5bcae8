"""Reads the passages that a search may find, as columns of numbers.

Every filter is applied here, so nothing that is left out has a say in a ranking. PostgreSQL scans
the owner's passages once and works out each cosine. Nothing is approximate, nothing is cached, and
the cost does not depend on other subjects.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain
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
# Each column's name in `Corpus`, and its type on the wire.
_COLUMNS = {
    "passage": ">i8",
    "group": ">i8",
    "position": ">i4",
    "said_at": ">i8",
    "by_user": "?",
    "only_asks": "?",
    "speaker": ">i4",
    "size": ">i4",
}
_SCAN = """
    SELECT string_agg(p.terms, ''), array_send(array_agg(p.id)),
        array_send(array_agg(uuid_hash_extended({group}, 0))), array_send(array_agg(p.position)),
        array_send(array_agg({said_at})), array_send(array_agg(p.by_user)),
        array_send(array_agg(p.only_asks)),
        array_send(array_agg(p.speaker)), array_send(array_agg(octet_length(p.terms))) {cosines}
    FROM recall_passage p {rest}
"""
_COSINES = """,
    array_send(array_agg(CASE WHEN p.space = %s AND vector_dims(p.embedding) = %s
        THEN -(p.embedding <#> %s::halfvec)::float4 ELSE 'NaN' END))
"""
# Passing arrays between parallel workers, or compiling the query, takes longer than it saves.
_PLAINLY = """
    SELECT set_config('max_parallel_workers_per_gather', '0', true), set_config('jit', 'off', true)
"""


@dataclass(frozen=True, kw_only=True)
class Said:
    """Which of a subject's messages to read."""

    subject_id: UUID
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


@transaction.atomic(savepoint=False)
def read(
    probe: Probe | None, said: Said | None, records: QuerySet[Record] | None, owners: list[UUID]
) -> Corpus:
    prepared.run(_PLAINLY)
    rows = []
    if said:
        rows.append(_scan(probe, "p.thread_id", "p.said_at", *_of_messages(said)))
    if records is not None:
        chosen, values = records.order_by().values("id", "valid_from").query.sql_with_params()
        rest = f"JOIN ({chosen}) r ON r.id = p.record_id WHERE p.owner = ANY(%s::uuid[])"
        rest += " AND p.position = 0"
        rows.append(_scan(probe, "r.id", "r.valid_from", rest, [*values, prepared.array(owners)]))
    rows = [row for row in rows if row[1]]
    terms = np.frombuffer(b"".join(row[0] for row in rows), "<i4")
    columns = {
        name: _joined([row[place] for row in rows], kind)
        for place, (name, kind) in enumerate(_COLUMNS.items(), 1)
    }
    places = range(1 + len(_COLUMNS), 1 + len(_COLUMNS) + len(probe.vectors if probe else ()))
    products = [_joined([row[place] for row in rows], ">f4") for place in places]
    similarities = [product - probe.unrelated for product in products] if probe else []
    return Corpus(terms, similarities=similarities, **columns)


def _of_messages(said: Said) -> tuple[str, list[Any]]:
    conditions = {
        "p.owner = %s AND p.position > 0": said.subject_id,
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
    rest = "WHERE " + " AND ".join(given)
    values: list[Any] = list(given.values())
    if said.echo:
        rest += " AND NOT (p.start = 0 AND p.stop = %s AND p.terms = %s)"
        values += [len(said.echo), packed(said.echo)]
    return rest, values


def _scan(probe: Probe | None, group: str, said_at: str, rest: str, values: list[Any]) -> Any:
    own = (
        [[probe.space, len(v), vectors.literal(v.tolist())] for v in probe.vectors] if probe else []
    )
    statement = _SCAN.format(group=group, said_at=said_at, cosines=_COSINES * len(own), rest=rest)
    return prepared.run_in_bulk(statement, [*chain(*own), *values])[0]


def _joined(arrays: list[bytes], kind: str) -> NDArray[Any]:
    """In PostgreSQL's binary form, each element of an array follows its length."""
    element = np.dtype([("length", ">i4"), ("value", kind)])
    parts = [np.frombuffer(array, element, offset=_ARRAY_HEADER)["value"] for array in arrays]
    native = np.dtype({"i": np.int64, "f": np.float64, "b": np.bool_}[np.dtype(kind).kind])
    return np.concatenate(parts, dtype=native) if parts else np.empty(0, native)

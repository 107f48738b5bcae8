"""Grows workspaces by SQL, in a database that holds the demo: use cases would take days.

    fill({"demo": 1_000_000, "neighbour": 1_000})

Django must be loaded, nothing else may be using the database, and its user must be a superuser.
"""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper
from django.utils import timezone

from agents.access.models import Key
from agents.access.roles import Role
from agents.access.workspaces import ensure_workspace
from agents.checkpoints import packing
from agents.recall import terms
from benchmarks.pages import sentences
from benchmarks.pages.shape import SAMPLES, SOURCES
from benchmarks.pages.tables import TABLES, Rows

SMALLEST = 1_000
_SETTINGS = {
    "session_replication_role": "replica",  # No foreign key checks.
    "work_mem": "256MB",
    "maintenance_work_mem": "1GB",
    "enable_mergejoin": "off",  # It would store the rows out of their order in time.
    "jit": "off",
}
_INDEXES = """
    SELECT
        coalesce(
            'ALTER TABLE ' || indrelid::regclass || ' DROP CONSTRAINT ' || quote_ident(conname),
            'DROP INDEX ' || indexrelid::regclass
        ),
        coalesce(
            'ALTER TABLE ' || indrelid::regclass || ' ADD CONSTRAINT ' || quote_ident(conname)
                || ' ' || pg_get_constraintdef(c.oid),
            pg_get_indexdef(indexrelid)
        )
    FROM pg_index LEFT JOIN pg_constraint c ON conindid = indexrelid AND conrelid = indrelid
    WHERE indrelid = ANY(%s::regclass[]) AND NOT indisprimary
"""


def fill(records: Mapping[str, int]) -> None:
    """Adds so many records to each workspace, and all else in proportion. All or nothing."""
    if any(count < SMALLEST or count % SMALLEST for count in records.values()):
        raise ValueError(f"A workspace grows by a multiple of {SMALLEST:,} records.")
    with connection.cursor() as cursor:
        with transaction.atomic():
            for setting in _SETTINGS.items():
                cursor.execute("SELECT set_config(%s, %s, true)", setting)
            _store_samples(cursor)
            with _without_indexes(cursor):
                for name, count in records.items():
                    _grow(cursor, name, count)
            cursor.execute("DISCARD TEMP")
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")


def _store_samples(cursor: CursorWrapper) -> None:
    """Two facts make a user's message. Number -1 is the rare one."""
    facts = sentences.sentences(SAMPLES)
    cursor.execute(
        "CREATE TEMP TABLE samples"
        " (sample int, fact text, fact_terms bytea, said text, said_terms bytea)"
    )
    with cursor.cursor.copy("COPY samples FROM STDIN") as copy:
        packed = [terms.packed(fact) for fact in facts]
        for at, fact in enumerate(facts):
            pair = slice(at - at % 2, at - at % 2 + 2)
            copy.write_row((at, fact, packed[at], " ".join(facts[pair]), b"".join(packed[pair])))
        copy.write_row((-1, *(sentences.RARE_SENTENCE, terms.packed(sentences.RARE_SENTENCE)) * 2))
    cursor.execute("ANALYZE samples")


@contextmanager
def _without_indexes(cursor: CursorWrapper) -> Iterator[None]:
    """Building an index is several times quicker than growing it."""
    cursor.execute(_INDEXES, [[rows.model._meta.db_table for rows in TABLES]])
    statements = cursor.fetchall()
    for drop, _ in statements:
        cursor.execute(drop)
    yield
    for _, create in statements:
        cursor.execute(create)


def _grow(cursor: CursorWrapper, name: str, records: int) -> None:
    workspace = ensure_workspace(name)
    agent = Key.objects.create(
        workspace=workspace, role=Role.AGENT, name="Assistant", secret_hash=secrets.token_hex(32)
    )
    now = timezone.now()
    cursor.execute(
        SOURCES.format(
            threads=records // 10,
            subjects=records // 100,
            salt=secrets.token_hex(3),
            now=int(now.timestamp() * 1000),
            agent=agent.id,
            state=packing.pack({"stage": "drafting"}).hex(),
            question=packing.pack([{"id": "approval", "value": "Shall I book it?"}]).hex(),
        )
    )
    for rows in TABLES:
        _insert(cursor, rows, {"workspace_id": workspace.id})


def _insert(cursor: CursorWrapper, rows: Rows, known: Mapping[str, Any]) -> None:
    """A column that is not given has its field's default, so a new one needs no change here."""
    values: dict[str, str] = {}
    fields: Any = rows.model._meta.concrete_fields
    for field in fields:
        if field.attname in rows.columns:
            values[field.attname] = rows.columns[field.attname]
        elif not (field.generated or field.primary_key or field.has_db_default()):
            default = known.get(field.attname) or field.get_default()
            value = field.get_db_prep_save(default, connection)
            values[field.attname] = connection.ops.compose_sql("%s", [value])  # type: ignore[attr-defined]
    columns = ", ".join(f'"{name}"' for name in values)
    cursor.execute(
        f"INSERT INTO {rows.model._meta.db_table} ({columns})"
        f" SELECT {', '.join(values.values())} FROM {rows.source}"
    )

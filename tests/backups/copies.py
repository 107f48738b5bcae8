"""Backups as tests make, spoil and restore them, inside the test's own transaction."""

import io
import json
import zipfile

from django.db import connection
from psycopg import sql

from memoryadmin.backups import container, restoring, taking
from tests.execution.files import stored_files


def taken(**options):
    out = io.BytesIO()
    taking.take(out, **{"with_key": True} | options)
    return out.getvalue()


def restored(body, **options):
    connection.check_constraints()  # as the commits of the test's writes would have
    with container.opened(io.BytesIO(body)) as backup:
        restoring.require_readable(backup)
        return restoring.restore(backup, **{"replace": True} | options)


def members_of(body):
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def manifest_of(body):
    return json.loads(members_of(body)[container.MANIFEST])


def rows_in(cursor):
    """Every row of every table as text, with the schema and the counters."""
    cursor.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    asked = {
        table: sql.SQL("SELECT t::text FROM {} t").format(sql.Identifier(table)).as_string()
        for (table,) in cursor.fetchall()
    }
    asked["counters"] = "SELECT (sequencename, last_value)::text FROM pg_sequences"
    asked["indexes"] = "SELECT indexname FROM pg_indexes WHERE schemaname = 'public'"
    asked["constraints"] = """
        SELECT (conname, pg_get_constraintdef(oid))::text FROM pg_constraint
        WHERE connamespace = 'public'::regnamespace
    """
    found = {}
    for name, statement in asked.items():
        cursor.execute(statement)
        found[name] = {row for (row,) in cursor.fetchall()}
    return found


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in stored_files(folder)}


def state(folder):
    with connection.cursor() as cursor:
        return rows_in(cursor) | {"files": files_in(folder)}


def assert_same_but_for_the_audit(before, after):
    notes = after["access_auditentry"] - before["access_auditentry"]
    assert len(notes) == len(before["access_workspace"])
    assert all("workspace.restore" in note for note in notes)
    assert after.keys() == before.keys()
    for name, rows in (after | {"access_auditentry": after["access_auditentry"] - notes}).items():
        assert rows == before[name], name

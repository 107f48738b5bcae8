from datetime import UTC, datetime
from uuid import uuid4

import pytest

from agents.core import prepared


@pytest.mark.parametrize(
    ("kind", "items"),
    [
        ("text", ["", "NULL", None, 'a"b', "a\\", '\\",{}', " %s ", "Привет\n"]),
        ("bytea", [b"", None, bytes(range(256))]),
        ("int", [0, -3, None]),
        ("uuid", [uuid4(), None]),
        ("text", []),
    ],
)
def test_an_array_arrives_as_it_was(db, kind, items):
    assert prepared.run(f"SELECT %s::{kind}[]", [prepared.array(items)]) == [(items,)]


@pytest.mark.parametrize(
    "moment", ["0001-01-01T00:00Z", "2026-03-01T10:00:00.000120+03:00", "9999-12-31T23:59:59.5Z"]
)
def test_a_time_comes_back_as_the_same_moment_in_utc(db, moment):
    given = datetime.fromisoformat(moment)

    [(read,)] = prepared.run("SELECT %s::timestamptz", [given])

    assert (read, read.tzinfo) == (given, UTC)

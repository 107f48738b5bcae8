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

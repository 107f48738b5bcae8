"""The store's items arrive with their times, and never overwrite what was written here."""

from datetime import UTC, datetime

import pytest

from agents.integrations.models import Item
from agents.memory.models import Record
from tests.transfer.importing import imported, undone
from tests.transfer.langgraph.comparing import codes, outcomes

ANNS = ("users", "ann")


def record_of(operator):
    [record] = operator.get("memories/", subject_id="ann")["results"]
    return record


def test_items_keep_their_values_times_and_subjects(source, store, acme):
    source.store.put(ANNS, "a/b.c", {"text": "Tab\there,\n\\N «да»", "n": [1.5, None]})
    source.store.put(("cache", "100%"), "rate", {"RUB": 91.4}, ttl=60)
    source.connection.execute(
        "UPDATE store SET created_at = '2023-05-08 12:00:00+00:00', "
        "updated_at = '2024-01-02 03:04:05+00:00'"
    )

    job = imported(acme.id, source.file())

    assert outcomes(job, "store_items") == {"created": 2}
    found = store.search((), refresh_ttl=False)
    assert {i.key: (i.namespace, i.value) for i in found} == {
        i.key: (i.namespace, i.value) for i in source.store.search(())
    }
    assert {(item.created_at, item.updated_at) for item in found} == {
        (datetime(2023, 5, 8, 12, tzinfo=UTC), datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC))
    }
    kept = Record.objects.values_list("subject__name", "evidence_kind", "kept_until")
    assert {(*row[:2], bool(row[2])) for row in kept} == {
        ("ann", "imported", False),
        (None, "imported", True),
    }


def test_an_item_that_has_expired_or_is_no_object_is_counted_and_left_out(sqlite, acme):
    for key in ("old", "list", "fine"):
        sqlite.store.put(ANNS, key, {"text": key})
    sqlite.connection.execute("UPDATE store SET expires_at = '2020-01-01' WHERE key = 'old'")
    sqlite.connection.execute("UPDATE store SET value = '[]' WHERE key = 'list'")

    assert codes(imported(acme.id, sqlite.file())) == {"store_item_expired", "bad_store_item"}
    assert [item.key for item in Item.objects.all()] == ["fine"]


def test_a_later_import_brings_a_newer_value_and_each_can_be_undone(sqlite, store, acme):
    sqlite.store.put(ANNS, "home", {"city": "Kazan"})
    sqlite.connection.execute("UPDATE store SET updated_at = '2020-01-01'")
    older = sqlite.file()
    first = imported(acme.id, older)
    assert outcomes(imported(acme.id, older), "store_items") == {"repeated": 1}
    sqlite.store.put(ANNS, "home", {"city": "Perm"})

    second = imported(acme.id, sqlite.file())
    assert outcomes(second, "store_items") == {"changed": 1}
    assert codes(imported(acme.id, older)) == {"store_item_differs"}
    assert store.get(ANNS, "home").value == {"city": "Perm"}

    undone(second)
    assert store.get(ANNS, "home").value == {"city": "Kazan"}
    undone(first)
    assert not Item.with_hidden.exists()
    assert outcomes(imported(acme.id, older), "store_items") == {"created": 1}


@pytest.mark.parametrize("act", ["correct", "put", "delete", "erase"])
def test_what_was_done_to_an_item_here_stands(sqlite, store, acme, operator, act):
    sqlite.store.put(ANNS, "home", {"city": "Kazan"})
    first, record = imported(acme.id, sqlite.file()), record_of(operator)
    if act == "correct":
        operator.patch(f"memories/{record['id']}/", version=1, value={"city": "Omsk"})
    elif act == "erase":
        operator.post("erasures/", memory_id=record["id"])
    else:
        store.put(ANNS, "home", {"city": "Omsk"}) if act == "put" else store.delete(ANNS, "home")
    sqlite.store.put(ANNS, "home", {"city": "Perm"})

    assert outcomes(imported(acme.id, sqlite.file()), "store_items") == {"skipped": 1}
    undone(first)

    item = store.get(ANNS, "home")
    assert (item and item.value) == ({"city": "Omsk"} if act in ("correct", "put") else None)
    assert operator.disputes() == []

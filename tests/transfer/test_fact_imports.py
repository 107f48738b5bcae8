"""Fact files, all the way into memory."""

import json

import pytest
import yaml

from tests.transfer.exporting import exported
from tests.transfer.facts import utc
from tests.transfer.importing import imported
from tests.transfer.mutating import seeds

KEPT = (
    *("subject_id", "statement", "status", "kind", "scope", "key", "value", "confidence"),
    *("valid_from", "valid_to", "pinned", "metadata", "pitfalls"),
)


def everything(api):
    return api.get("memories/", status="all")["results"]


def kept(api):
    return sorted(json.dumps([memory[name] for name in KEPT]) for memory in everything(api))


def test_every_row_is_counted_and_a_repeat_adds_nothing(acme, agent):
    table = "Клиент;Факт;Дата\nann;Пьёт чай;25.01.2020\nann;Есть кот;вчера\n".encode("cp1251")

    assert imported(acme.id, table).counts == {"memories": {"found": 2, "created": 1, "skipped": 1}}
    assert imported(acme.id, table).counts["memories"]["repeated"] == 1
    assert agent.statements() == ["Пьёт чай"]


def test_a_yaml_record_replaces_the_one_that_it_names(acme, agent):
    record = "id: {}\nsubject_id: ann\nstatement: Lives in {}\nstatus: {}\nrecorded_at: {}\n"
    imported(acme.id, record.format("mem_1", "Kazan", "active", "2019-05-01"))
    imported(acme.id, record.format("mem_2", "Perm", "active", "2021-05-01") + "supersedes: mem_1")

    by_id = {memory["external_id"]: memory for memory in everything(agent)}
    assert (by_id["mem_1"]["status"], by_id["mem_2"]["status"]) == ("superseded", "active")
    assert by_id["mem_2"]["supersedes"] == by_id["mem_1"]["id"]
    assert by_id["mem_2"]["recorded_at"].startswith("2021-05-01")


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_records_as_the_api_prints_them_import_elsewhere_and_are_repeats_here(
    acme, admin, outsider, dump
):
    old = admin.remember("Lives in Kazan", valid_from=utc(2019, 5, 1).isoformat(), external_id="k")
    admin.act("supersede", old, statement="Lives in Perm", valid_from="2021-05-01T00:00:00Z")
    admin.remember(" Uses 1.10 ", key="version", value="1.10", metadata={"a": [1]}, pinned=True)
    admin.remember("Deploy", subject_id=None, kind="procedural", pitfalls=["no"], scope="acme/ops")
    admin.act("retract", admin.remember("Has a dog", confidence=0.5))
    printed = dump(admin.get("memories/", status="all"))

    imported(outsider.actor.workspace_id, printed, "memories")

    assert kept(outsider) == kept(admin)
    assert imported(acme.id, printed, "memories").counts["memories"] == {"found": 5, "repeated": 5}


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_our_own_table_imports_back_exactly(admin, outsider, delimiter):
    values = [1.234, -5, "1,234", "12,5", "42", "null", "", " a\r\n", "'=1", "#N/A", {"a": [None]}]
    for number, value in enumerate(values):
        admin.remember(f"\t={number}, “x”\n", key=f"k{number}", value=value, confidence=0.125)
    admin.remember("Total", subject_id=None, kind="procedural", pitfalls="- no", metadata={"a": 1})

    imported(outsider.actor.workspace_id, exported(admin, format="csv", delimiter=delimiter))

    assert kept(outsider) == kept(admin)


def test_an_edge_holds_for_its_own_period_and_is_known_from_its_own_time(acme, agent):
    imported(acme.id, seeds("graphiti")["graphiti/edges.json"])

    assert agent.statements() == ["Ann works at Globex"]
    assert agent.statements(valid_at="2022-01-01T00:00:00Z") == ["Ann works at Acme"]
    assert agent.statements(valid_at="2022-01-01T00:00:00Z", known_at="2023-01-01T00:00:00Z") == []


def test_a_mem0_memory_that_has_changed_replaces_its_earlier_import(acme, agent):
    memory, _ = json.loads(seeds("mem0")["mem0/memories.json"])["results"]
    imported(acme.id, json.dumps([memory]))
    imported(acme.id, json.dumps([memory | {"memory": "Is vegan", "updated_at": "2025-09-01"}]))

    assert agent.statements() == ["Is vegan"]


def test_a_mem0_memory_past_its_last_day_is_out_of_use(acme, agent):
    imported(acme.id, seeds("mem0")["mem0/memories.json"])

    statuses = {memory["subject_id"]: memory["status"] for memory in everything(agent)}
    assert statuses == {"ann": "active", "bob": "expired"}

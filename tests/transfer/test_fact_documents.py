"""Facts as JSON and YAML, and those of Mem0 and Graphiti."""

import json
from random import Random

import pytest

from agents.core import limits
from tests.transfer.facts import facts, noted, refused, said, statements, utc
from tests.transfer.importing import read, zipped
from tests.transfer.mutating import assert_mutants_are_survived, seeds

RECORDS = [{"subject_id": "ann", "statement": "Tea"}, {"subject_id": "ann", "statement": "Коты"}]
RECORD = seeds("yaml")["yaml/record.yaml"].decode()
MEM0 = seeds("mem0")["mem0/memories.json"]
EDGES = seeds("graphiti")["graphiti/edges.json"]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"count": 2, "results": RECORDS}, indent=2),
        json.dumps({"facts": ["Tea", {"Текст": "Коты"}], "user_id": "ann"}),
        json.dumps(RECORDS, ensure_ascii=False).encode("cp1251"),
        "\r\n".join(map(json.dumps, RECORDS)).encode("utf-16"),
        f"// exported\n{json.dumps(RECORDS)}",
        f"```json\n{json.dumps(RECORDS)}\n```",
        "- user: ann\n  fact: Tea\n- {user: ann, fact: Коты}",
        "---\nuser: ann\nfact: Tea\n---\nuser: ann\nfact: Коты\n---\n",
        "memory:\n  user: ann\n  fact: Tea\n---\nrecord: {user: ann, fact: Коты}",
        "facts:\n- Tea\n- Коты\nuser: ann",
        "- &one {user: ann, statement: Tea}\n- <<: *one\n  statement: Коты",
        "```yaml\nuser: ann\nfact: Tea\n```\n```yaml\nuser:\xa0ann\nfact: Коты\n```",
    ],
)
def test_the_same_facts_come_from_any_shape_of_document(content):
    assert said(content) == said(json.dumps(RECORDS))
    assert [(fact.subject, fact.statement) for fact in facts(content)] == [
        ("ann", "Tea"),
        ("ann", "Коты"),
    ]


def test_each_list_has_its_own_subject():
    content = "facts: [Tea]\nuser: ann\n---\nfacts: [Cats]\nuser: bob\n---\n- Dogs"
    assert [fact.subject for fact in facts(content, "a.yaml")] == ["ann", "bob", None]


def test_what_stands_beside_the_list_is_accounted_for():
    content = json.dumps({"results": RECORDS, "next": "?page=2", "relations": [1]})
    assert noted(content) == [("more_pages", None), ("field_left_out", None)]


@pytest.mark.parametrize("content", [RECORD, f"The record:\n\n```yaml\n{RECORD}```\n"])
def test_a_single_record_keeps_its_own_id_status_time_and_predecessor(content):
    format, (fact,), _ = read(content.replace("status: active", "status: Proposed"))
    assert (format, fact.id, fact.supersedes) == ("yaml", "mem_0142", "mem_0097")
    assert (fact.status, fact.recorded_at) == ("proposed", utc(2026, 3, 24, 10, 30))
    assert (fact.subject, fact.scope, fact.key) == ("борис", "acme/reports", "report_format")
    assert (fact.evidence_kind, fact.confidence) == ("explicit_user_statement", 0.95)
    assert (fact.evidence_ref, fact.valid_to) == ("thread_81/message_12", None)
    assert fact.metadata == {"source": "crm", "tags": ["reports", "format"]}


@pytest.mark.parametrize(
    "written", ["no", "on", "1.10", "010", "1e3", "12:30", "2026-03-04", ".inf"]
)
def test_yaml_leaves_a_word_as_it_was_written(written):
    (fact,) = facts(f"statement: It\nid: {written}\nvalue: {written}\nmeta: {{a: [{written}]}}")
    assert (fact.id, fact.value, fact.metadata) == (written, written, {"a": [written]})


def test_yaml_still_has_numbers_truth_and_null():
    (fact,) = facts("statement: It\npinned: yes\nvalue: [1, -2.5, true, ~, '1', !!str 2]")
    assert (fact.pinned, fact.value) == (True, [1, -2.5, True, None, "1", "2"])


LAUGHS = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
LADDER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [[[*a{n}]]]\n" for n in range(90))


@pytest.mark.parametrize(
    ("rest", "code"),
    [
        (LAUGHS, "too_many_aliases"),
        (LADDER, "too_deep"),
        ("value: " + "[" * 5000, "too_deep"),
        ("value: &loop [*loop]", "malformed"),
        ("value: !!python/name:os.getcwd ''", "yaml_tag"),
        ("statement: Another", "repeated_key"),
        ("value: one: two", "malformed"),
    ],
    ids=["laughs", "ladder", "depth", "loop", "tag", "twice", "colon"],
)
def test_hostile_or_broken_yaml_is_refused_with_its_line(rest, code):
    note = refused(f"statement: It\n{rest}").note
    assert (note.code, note.place.number > 1) == (code, True)


def test_yaml_is_limited_by_the_record_and_not_by_the_file(monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_ROW_CHARS", 200)
    assert len(facts("facts:\n" + "- statement: Likes tea\n" * 100)) == 100
    assert refused("statement: |\n" + "  Likes tea\n" * 100).note.code == "item_too_large"


def test_a_bad_line_or_record_does_not_stop_the_others():
    content = (
        '{"fact": "Tea"}\n{"fact": oops}\n\n7\n{"fact": ["a"]}\n{"fact": "Cats", "items": [1]}'
    )
    assert statements(content) == ["Tea", "Cats"]
    assert noted(content)[:3] == [("malformed", 2), ("not_a_fact", 4), ("not_text", 5)]


@pytest.mark.parametrize("content", ['{"name": "app"}', '[{"a": 1}]', "[[1, 2]]"])
def test_other_json_is_not_taken_for_facts(content):
    assert refused(content).note.code == "unknown_format"


def test_a_file_cant_make_a_fact_shared_by_null_or_claim_a_persons_authority():
    _, (fact,), (note,) = read("statement: It\nsubject_id: null\nevidence_kind: human_edit")
    assert (fact.shared, fact.evidence_kind, note.code) == (False, "imported", "not_a_person")


def test_a_fact_comes_after_the_one_that_it_supersedes():
    for seed in range(40):
        random = Random(seed)
        records = [
            {"user": user, "id": n, "fact": "It", "supersedes": random.choice([None, *range(9)])}
            for user in ("ann", "bob")
            for n in range(8)
        ]
        random.shuffle(records)
        _, found, notes = read(json.dumps(records))
        order = [(fact.subject, fact.id) for fact in found]
        assert sorted(order) == sorted((each["user"], str(each["id"])) for each in records)
        for at, fact in enumerate(found):
            assert fact.supersedes in ("", "8") or (fact.subject, fact.supersedes) in order[:at]
        links = sum(each["supersedes"] is not None for each in records)
        assert sum(bool(fact.supersedes) for fact in found) == links - len(notes)


def test_only_a_circle_itself_is_broken():
    assert noted("id,fact,supersedes\nc,It,a\na,It,b\nb,It,a") in ([("circle", 3)], [("circle", 4)])


def test_a_long_chain_in_reverse_is_put_in_order(monkeypatch):
    table = "id,fact,supersedes\n" + "".join(f"{n},It,{n - 1}\n" for n in range(1500, 0, -1))
    assert [int(fact.id) for fact in facts(table)] == list(range(1, 1501))
    monkeypatch.setattr(limits, "IMPORT_SUCCESSORS", 1000)
    assert refused(table).note.code == "too_many_successors"


def test_a_folder_may_hold_facts_of_several_kinds():
    files = {"a.csv": "fact,user\nTea,ann", "b.yaml": "fact: Cats", "README.md": "Our facts"}
    format, found, notes = read(zipped(files))
    assert (format, [fact.statement for fact in found]) == ("facts", ["Tea", "Cats"])
    assert [(note.code, note.value) for note in notes] == [("other_file", "README.md")]


def test_a_mem0_memory_keeps_its_user_times_and_labels():
    format, (first, second), notes = read(MEM0)
    assert (format, first.subject, first.statement) == ("mem0", "ann", "Is vegetarian")
    assert (first.id[:8], first.updated_at) == ("0d9f1c3e", utc(2025, 8, 1))
    assert first.recorded_at == utc(2025, 7, 1, 19, 0, 0, 500_000)
    assert first.metadata == {
        **{"source": "chat", "categories": ["food"], "categories_imported": True},
        **{"agent_id": "chef", "app_id": "kitchen", "run_id": "r-1"},
    }
    assert (first.valid_to, second.valid_to) == (None, utc(2025, 8, 1))
    assert [note.params for note in notes] == [{"field": "hash"}]


def test_mem0s_three_shapes_are_alike():
    memories = json.loads(MEM0)["results"]
    assert said(json.dumps(memories)) == said(json.dumps({"memories": memories})) == said(MEM0)


@pytest.mark.parametrize("count", [19, 20, 21])
def test_exactly_twenty_mem0_memories_bring_a_warning(count):
    memories = [{"id": str(n), "memory": f"Fact {n}", "user_id": "ann"} for n in range(count)]
    assert noted(json.dumps(memories)) == [("mem0_default_page", None)] * (count == 20)


def test_an_edge_keeps_both_clocks():
    format, (ended, current), _ = read(EDGES)
    assert (format, ended.id, ended.subject) == ("graphiti", "e1", "ann")
    assert (ended.valid_from, ended.valid_to) == (utc(2020, 1, 1), utc(2024, 6, 1))
    assert (ended.recorded_at, ended.updated_at) == (utc(2023, 3, 1), utc(2024, 9, 1))
    assert ended.metadata["expired_at"] == "2024-09-01T00:00:00Z"
    assert (current.valid_to, current.metadata["episodes"]) == (None, ["p2"])


def test_the_chosen_subject_outranks_an_edges_group():
    assert [fact.subject for fact in facts(EDGES, subject_id="anna")] == [None, None]


@pytest.mark.parametrize(
    ("change", "status", "end"),
    [
        ({"invalid_at": None}, "active", utc(2024, 9, 1)),
        ({"invalid_at": "2020-01-01T00:00:00Z"}, "retracted", None),
        ({"invalid_at": None, "valid_at": "2025-01-01T00:00:00Z"}, "retracted", None),
    ],
)
def test_an_edge_that_was_withdrawn_is_not_in_force(change, status, end):
    (fact,) = facts(json.dumps([json.loads(EDGES)[0] | change]))
    assert (fact.status, fact.valid_to) == (status, end)


@pytest.mark.parametrize("format", ["json", "yaml", "mem0", "graphiti"])
def test_a_damaged_file_is_read_or_refused(format):
    assert_mutants_are_survived(format)

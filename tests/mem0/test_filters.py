"""Filters give exactly the memories that they describe."""

import random

from tests.mem0.calls import found, note, texts

MEMORIES = {
    "a": {"user_id": "ann", "metadata": {"n": 2, "tags": ["x", "y"], "2024": "Budget Q1"}},
    "b": {"user_id": "ann", "agent_id": "guide", "metadata": {"n": 10, "on": True}},
    "c": {"user_id": "ann", "agent_id": "coach", "run_id": "r1", "timestamp": 1_700_000_000},
    "d": {"user_id": "bob", "agent_id": "guide", "metadata": {"n": 100, "topic": "food"}},
    "e": {"user_id": "an%", "app_id": "shop", "metadata": {"n": 1, "categories": ["finance"]}},
    "f": {"agent_id": "guide", "metadata": {"deep": {"a": 1}}},
    "g": {"agent_id": "guide", "run_id": "r2"},
}
WORDS = {"a": "Has a cat", "b": "Любит Москву"}
EVERYTHING = {"OR": [{name: "*"} for name in ("user_id", "agent_id", "app_id", "run_id")]}
CONDITIONS = [
    ({"agent_id": "guide"}, "bdfg"),
    ({"agent_id": "*"}, "bcdfg"),
    ({"agent_id": {"ne": "guide"}}, "ace"),
    ({"agent_id": {"in": []}}, ""),
    ({"run_id": {"in": ["r1", "r2"]}}, "cg"),
    ({"run_id": {"nin": ["r1"]}}, "abdefg"),
    ({"app_id": ["shop"]}, "e"),
    ({"created_at": {"lt": "2024-01-01"}}, "c"),
    ({"timestamp": {"gte": "2023-11-15T01:13:20+03:00", "lte": "2023-11-14T22:13:20"}}, "c"),
    ({"updated_at": {"gt": "2024-01-01"}}, "abcdefg"),
    ({"metadata": {"n": 1}}, "e"),
    ({"metadata": {"on": 1}}, ""),
    ({"metadata": {"n": {"gte": 10}}}, "bd"),
    ({"metadata": {"n": {"ne": 2}}}, "bcdefg"),
    ({"metadata": {"ne": {"n": 2}}}, "bcdefg"),
    ({"metadata": {"n": {"in": [2, 100]}}}, "ad"),
    ({"metadata": {"n": "*", "on": True}}, "b"),
    ({"metadata": {"tags": {"contains": "x"}}}, "a"),
    ({"metadata": {"tags": ["x"]}}, ""),
    ({"metadata": {"2024": {"icontains": "budget"}}}, "a"),
    ({"metadata": {"2024": {"contains": "%"}}}, ""),
    ({"metadata": {"deep": {"eq": {"a": 1}}}}, "f"),
    ({"metadata": {"topic": "*"}}, "d"),
    ({"categories": {"in": ["pets", "finance"]}}, "ae"),
    ({"categories": {"contains": "fin"}}, "e"),
    ({"keywords": {"icontains": "москв"}}, "b"),
    ({"keywords": {"contains": "москв"}}, ""),
]
OF_USERS = [
    ({"user_id": "ann"}, "abc"),
    ({"user_id": "an%"}, "e"),
    ({"user_id": "*"}, "abcde"),
    ({"user_id": "mem0:agent:guide"}, ""),
    ({"user_id": {"ne": "ann"}}, "defg"),
    ({"user_id": {"in": ["bob", "nobody"]}}, "d"),
    ({"user_id": "ann", "agent_id": "guide"}, "b"),
    ({"NOT": [{"user_id": "ann", "agent_id": "guide"}, {"user_id": "bob"}]}, "acefg"),
    ({"OR": [{"user_id": "ann"}, {"agent_id": "guide"}]}, "abcfg"),  # and not Bob's
]
REFUSED = [
    ({"owner": "ann"}, "filters.owner"),
    ({"user_id": None}, "filters.user_id"),
    ({"user_id": {}}, "filters.user_id"),
    ({"user_id": {"gte": "a"}}, "filters.user_id.gte"),
    ({"user_id": {"in": "ann"}}, "filters.user_id.in"),
    ({"user_id": {"in": ["ann"] * 201}}, "200 values"),
    ({"AND": [{"user_id": "ann"}, {}]}, "filters.AND[1]"),
    ({"user_id": "ann", "OR": []}, "filters.OR"),
    ({"user_id": "ann", "created_at": {">=": "2024-01-01"}}, "filters.created_at.>="),
    ({"user_id": "ann", "created_at": {"gte": "03/04/2026"}}, "ISO 8601"),
    ({"user_id": "ann", "metadata": {"deep": {"a": 1}}}, "filters.metadata.deep.a"),
    ({"memory_ids": ["m1"]}, "UUID"),
    ({"metadata": {"n": 1}}, "Filter by a user_id"),
]


def tree(dice, depth):
    """A filter, and the memories that plain logic says it has."""
    if depth == 0 or dice.random() < 0.2:
        written, letters = dice.choice(CONDITIONS)
        return written, set(letters)
    written, sets = zip(*(tree(dice, depth - 1) for _ in range(dice.randint(1, 3))), strict=True)
    word = dice.choice(["AND", "OR", "NOT"])
    either = set.union(*sets)
    meant = {"AND": set.intersection(*sets), "OR": either, "NOT": set(MEMORIES) - either}
    return {word: list(written)}, meant[word]


def test_a_filter_gives_exactly_what_it_says_or_is_refused(client, agent, refused):
    ids = {
        note(client, f"{WORDS.get(name, name)} memo", **options): name
        for name, options in MEMORIES.items()
    }
    agent.remember("A shared memo", subject_id=None)
    dice = random.Random(1)
    of_content = [*CONDITIONS, *(tree(dice, 3) for _ in range(12))]
    cases = [
        *OF_USERS,
        *(({"AND": [written], "NOT": {"memory_ids": []}}, meant) for written, meant in of_content),
    ]
    cases += [(EVERYTHING, "abcdefg"), ({"memory_ids": list(ids)[:2]}, "ab")]

    def letters(answer):
        return sorted(ids[memory["id"]] for memory in answer["results"])

    for written, meant in cases:
        assert letters(client.get_all(filters=written)) == sorted(meant), written
    for written, meant in cases[::4]:
        assert letters(client.search("memo", filters=written)) == sorted(meant), written
    for written, named in REFUSED:
        assert named in refused(client.get_all, filters=written)["detail"]
    assert letters(client.get_all(filters=EVERYTHING, metadata={"n": 2}, categories=["pets"])) == [
        "a"
    ]

    assert found(client, "cat memo", top_k=1) == ["Has a cat memo"]
    assert found(client, "cat", threshold=0) == ["Has a cat memo", "c memo", "Любит Москву memo"]
    assert found(client, "cat") == ["Has a cat memo"]
    assert found(client, "What do you know about me?", top_k=1) == ["c memo"]
    assert found(client, "cat", threshold=1) == found(client, "Who am I?", threshold=0.1) == []
    assert client.search("cat", filters={"user_id": "ann"}, fields=["memory"])["results"] == [
        {"memory": "Has a cat memo"}
    ]


def test_what_has_no_user_is_shared_with_nobody(client, agent):
    client.add("I live in Kazan.", agent_id="guide", run_id="r1")
    client.add("I live in Perm.", agent_id="guide", run_id="r2")
    agent.remember("Plays chess")

    assert len(texts(client, {"agent_id": "guide"})) == 2
    assert texts(client, {"user_id": "*"}) == ["Plays chess"]
    assert agent.search("Kazan") == agent.search("Kazan", subject_id=None) == []
    assert agent.profile() == {}


def test_a_fact_that_two_runs_added_belongs_to_both(client):
    def add(run):
        return client.add("I work as a nurse at Initech.", user_id="ann", run_id=run)["results"]

    def runs(filters):
        return [memory["run_id"] for memory in client.get_all(filters=filters)["results"]]

    [first], [again] = add("r1"), add("r2")
    client.update(first["id"], metadata={"checked": True})

    assert (again["id"], again["event"]) == (first["id"], "NONE")
    assert (runs({"run_id": "r1"}), runs({"run_id": "r2"})) == (["r1"], ["r2"])
    client.delete_all(run_id="r1")
    assert (runs({"run_id": "r1"}), runs({"user_id": "ann"})) == ([], ["r2"])
    client.delete_users(run_id="r2")
    assert runs({"user_id": "ann"}) == []

"""What the tools do, through the SDK's client and a live server."""

import pytest
from django.db import OperationalError

from agents.core import limits
from tests import canary
from tests.cast import run_jobs


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_fact_is_remembered_found_corrected_and_expired(model, anns_agent, mode):
    host = model(anns_agent, mode=mode)

    made = host.call("remember", statement="Живёт в Казани", key="home", value="Казань")
    assert (made["outcome"], made["subject_id"], made["note"]) == ("created", "ann", "Remembered.")
    (hit,) = host.call("search", query="казань")["results"]
    assert hit["memory"] == host.call("get_memory", id=made["id"]) == anns_agent.read(made)

    fixed = host.call("correct", id=made["id"], version=1, statement="Живёт в Перми", value="Пермь")
    assert host.call("profile")["values"]["home"]["value"] == "Пермь"
    context = host.call("context", query="Где я живу?", budget_tokens=500)
    assert "Перм" in context["messages"][0]["content"]
    assert context["messages"] == anns_agent.get(f"contexts/{context['id']}/")["messages"]

    assert host.call("expire", id=made["id"], version=fixed["version"])["status"] == "expired"
    assert host.call("profile") == {"values": {}}
    assert host.call("search", query="пермь")["results"] == []


def test_reading_gives_what_the_rest_api_gives(model, agent):
    said = agent.say("I live in Kazan")
    agent.home("Kazan", evidence_ref=said, evidence_kind="explicit_user_statement")
    agent.home("Perm")
    agent.remember("Deploy from main", kind="procedural", pitfalls=["Fridays"], verification="CI")
    task = agent.post("tasks/", task_id="refund", goal="Refund it", status="running")
    start = agent.post("operations/", operation_id="pay", action="pay", task_id="refund")
    token, path = start["attempt_token"], f"operations/{start['id']}/"
    agent.post(f"{path}receipts/", attempt_token=token, outcome="unknown", receipt={"code": 504})
    host = model(agent)

    for things in ("memories", "tasks", "operations"):
        listed = agent.get(f"{things}/")["results"]
        assert listed
        assert host.call(f"list_{things}") == {"results": listed, "next_cursor": None}
    assert host.call("get_operation", id=start["id"]) == agent.get(path)
    assert host.call("get_task", id=task["id"])["pending_operation"]["outcome"] == "unknown"
    assert host.call("get_task", id=task["id"], state_version=1)["status"] == "running"
    assert host.call("profile", subject_id="ann") == agent.get("profile/", subject_id="ann")
    found = host.call("search", query="Kazan", subject_id="ann")["results"]
    assert [hit["id"] for hit in found] == [hit["id"] for hit in agent.search("Kazan")]
    assert {hit["type"] for hit in found} == {"memory", "message"}


def test_a_long_list_comes_in_pages(model, agent):
    names = [f"task-{number}" for number in range(limits.TOOL_PAGE_SIZE + 1)]
    for name in names:
        agent.post("tasks/", task_id=name)
    host = model(agent)

    first = host.call("list_tasks")
    last = host.call("list_tasks", cursor=first["next_cursor"])

    assert [task["task_id"] for task in first["results"] + last["results"]] == names[::-1]
    assert (len(last["results"]), last["next_cursor"]) == (1, None)


def test_a_write_that_did_not_take_effect_says_so(model, anns_agent, operator):
    held = operator.act("confirm", operator.home("Kazan"))
    host, current = model(anns_agent), lambda: anns_agent.read(held)["version"]
    rival = {"statement": "Lives in Perm", "key": "home", "value": "Perm"}

    disputed = [
        host.call("remember", **rival),
        host.call("correct", id=held["id"], version=current(), statement="In Omsk", value="Omsk"),
        host.call("expire", id=held["id"], version=current()),
    ]
    assert [answer["outcome"] for answer in disputed] == ["disputed"] * 3
    assert all(answer["note"].startswith("Not applied. This opened a") for answer in disputed)
    assert anns_agent.profile() == {"home": "Kazan"}

    for dispute in operator.disputes():
        operator.post(f"disputes/{dispute['id']}/resolve/", decision="keep")
    assert host.call("remember", **rival)["note"].startswith("Not applied. A person has already")
    assert "until a person approves" in host.call("remember", statement="Hm", propose=True)["note"]


def test_a_call_that_is_marked_idempotent_does_nothing_the_second_time(model, anns_agent):
    host = model(anns_agent)
    first, again = (host.call("remember", statement="Has a cat") for _ in range(2))
    assert (again["id"], again["version"], again["outcome"]) == (first["id"], 1, "repeat")

    for version, (tool, more) in enumerate(
        [("correct", {"statement": "A dog"}), ("expire", {})], 1
    ):
        host.call(tool, id=first["id"], version=version, **more)
        problem = host.refused(tool, id=first["id"], version=version, **more)
        assert problem["code"] == "stale_version"
        assert f"now at version {version + 1}" in problem["detail"]


def test_nothing_is_shared_by_leaving_the_subject_out(model, agent):
    host = model(agent)

    for arguments in ({}, {"subject_id": None}, {"shared": False}):
        problem = host.refused("remember", statement="Is pregnant", **arguments)
        assert problem["errors"][0]["field"] == "subject_id"
    both = host.refused("remember", statement="Is pregnant", subject_id="ann", shared=True)
    assert both["errors"][0]["field"] == "shared"
    assert agent.get("memories/")["results"] == []

    assert host.call("remember", statement="We close at six", shared=True)["subject_id"] is None
    old = host.call("remember", statement="Drives a Lada", subject_id="ann")
    new = host.call("remember", statement="Drives a Volvo", supersedes=old["id"], subject_id=None)
    assert (new["subject_id"], new["supersedes"]) == ("ann", old["id"])


def test_a_null_argument_clears_nothing(model, anns_agent):
    made = anns_agent.home("Kazan", scope="travel", metadata={"from": "form"})
    host = model(anns_agent)
    unused = dict.fromkeys(host.tools()["correct"].input_schema["properties"])
    meant = {"id": made["id"], "version": 1, "statement": "Lives in Kazan, Russia"}

    fixed = host.call("correct", **unused | meant)

    assert fixed["statement"] == meant["statement"]
    assert all(fixed[name] == made[name] for name in ("key", "value", "scope", "metadata"))
    assert host.call("correct", id=made["id"], version=2, scope="")["scope"] == ""


def test_bad_arguments_are_refused_by_name_and_write_nothing(model, anns_agent):
    host, deep = model(anns_agent), []
    for _ in range(limits.JSON_DEPTH):
        deep = [deep]

    for tool, arguments, field, words in [
        ("remember", {}, "statement", "required"),
        ("remember", {"statement": "x", "user_id": "ann"}, "user_id", "mean subject_id?"),
        ("remember", {"statement": "x", "pinned": True}, "pinned", "Unknown field"),
        ("remember", {"statement": "a\x00b"}, "statement", "NUL"),
        ("remember", {"statement": "x" * 10_001}, "statement", "10000"),
        ("remember", {"statement": "x", "value": deep}, "value", "64 levels"),
        ("remember", {"statement": "x", "valid_to": "soon"}, "valid_to", "ISO 8601"),
        ("remember", {"statement": "x", "evidence_kind": "human_edit"}, "evidence_kind", "server"),
        ("correct", {"id": "the cat one", "version": 1}, "id", "UUID"),
        ("list_tasks", {"cursor": "next"}, "cursor", "this list"),
    ]:
        (error,) = host.refused(tool, **arguments)["errors"]
        assert error["field"].startswith(field)
        assert words in error["message"]
    for tool in host.tools():
        assert host.refused(tool, colour=None)["detail"].startswith("colour: Unknown field.")
    assert anns_agent.get("memories/", status="all")["results"] == []


def test_an_unknown_tool_is_an_error_of_the_protocol(model, agent):
    from mcp import MCPError

    with pytest.raises(MCPError, match="Unknown tool: forget"):
        model(agent).result("forget")


def test_what_was_erased_is_gone_for_the_tools(model, anns_agent):
    host = model(anns_agent)
    made = host.call("remember", statement=f"Has {canary.CANARY}")
    host.call("context", query=canary.CANARY)
    assert canary.in_tables()

    anns_agent.post("erasures/", memory_id=made["id"])
    run_jobs()

    assert host.refused("get_memory", id=made["id"])["code"] == "erased"
    assert not canary.in_tables()


@pytest.mark.parametrize(
    ("fault", "code"), [(RuntimeError, "server_error"), (OperationalError, "unavailable")]
)
def test_a_fault_is_reported_without_its_words(model, agent, monkeypatch, caplog, fault, code):
    def fail(*_, **__):
        raise fault(canary.CANARY)

    monkeypatch.setattr("agents.memory.api.read_profile", fail)

    problem = model(agent, mode="legacy").refused("profile")

    assert problem["code"] == code
    assert canary.CANARY not in str(problem)
    assert [record.exc_info[0] for record in caplog.records if record.exc_info] == [fault]


def test_every_tool_is_described_for_a_model_and_in_the_manual(model, agent, pytestconfig):
    from jsonschema import Draft202012Validator

    tools = model(agent).tools()
    manual = (pytestconfig.rootpath / "docs/mcp.md").read_text()

    for name, tool in tools.items():
        Draft202012Validator.check_schema(tool.input_schema)
        assert tool.input_schema["additionalProperties"] is False
        assert "$ref" not in tool.model_dump_json()
        row = next(line for line in manual.splitlines() if line.startswith(f"| `{name}` |"))
        for argument, schema in tool.input_schema["properties"].items():
            assert schema["description"], (name, argument)
            assert f"`{argument}`" in row
    hints = {name: tool.annotations for name, tool in tools.items()}
    assert {name for name in hints if hints[name].destructive_hint} == {"correct", "expire"}
    writers = {name for name in hints if not hints[name].read_only_hint}
    assert writers == {"remember", "context", "correct", "expire"}

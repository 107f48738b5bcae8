"""The checkpoint API that needs no framework, through the real client."""

import json

import pytest
from memoryadmin_client.errors import ConflictError, InvalidError, NotFoundError

from tests.checkpoints.scripted import transcript

AWKWARD = {
    "text": ["a\x00b", "\ud83d", "\udc00\ud83d", "Я 😀", "", "x" * 100 + "\ud83d"],
    "numbers": [1, 1.0, -0.0, True, 2**63, 2**64, -(2**63) - 1, 10**400, 1e-320, 0.1 + 0.2],
    "not finite": [float("nan"), float("inf"), float("-inf")],
    "z\x00": {"b": None, "a": [], "\ud83d": {}, "": [[]]},
    "\ud83d": {"$type": "bytes", "base64": "AA=="},
    "looks like an escape": ["builtins", "int", ["ff", 16]],
    "messages": [{"role": "user", "content": "a\x00b\ud83d", "tool_calls": [{"n": float("nan")}]}],
}


def chain(checkpoints, names, thread="t1", **options):
    """One checkpoint after another, by name. Each one's state has the names up to its own."""
    return {
        name: checkpoints.put(
            thread,
            {"path": list(names[: index + 1])},
            checkpoint_id=name,
            parent_checkpoint_id=names[index - 1] if index else None,
            **options,
        )
        for index, name in enumerate(names)
    }


def names(checkpoints, **query):
    return "".join(each.checkpoint_id for each in checkpoints.list(**query))


def test_a_state_comes_back_as_the_latest_and_by_id(checkpoints):
    first = checkpoints.put("t1", {"step": 1}, subject_id="ann")
    second = checkpoints.put(
        "t1",
        {"step": 2},
        parent_checkpoint_id=first.checkpoint_id,
        schema_version=7,
        metadata={"by": "cron"},
        run_id="r1",
    )

    latest, earlier = checkpoints.latest("t1"), checkpoints.get(first.id)

    assert (latest.id, latest.state, latest.schema_version) == (second.id, {"step": 2}, 7)
    assert (latest.subject_id, latest.metadata, latest.run_id) == ("ann", {"by": "cron"}, "r1")
    assert latest.parent_checkpoint_id == first.checkpoint_id
    assert (earlier.state, earlier.schema_version) == ({"step": 1}, 1)


def test_awkward_text_and_numbers_come_back_exactly(checkpoints):
    saved = checkpoints.put("t1", AWKWARD, waiting_for=AWKWARD)
    checkpoints.put_writes("t1", saved.checkpoint_id, "task", {"result": AWKWARD})
    forked = checkpoints.fork(saved.id, values={"more": AWKWARD})

    read = checkpoints.get(saved.id)

    # As text, since NaN differs from itself, and 1 equals both 1.0 and True.
    for value in (read.state, read.writes[0].value, read.waiting_for[0]):
        assert json.dumps(value) == json.dumps(AWKWARD)
    (change,) = checkpoints.diff(forked.id, against=saved.id).changes
    assert json.dumps(change.after) == json.dumps(AWKWARD)


def test_a_list_is_newest_first_in_pages_and_has_no_states(checkpoints, wire):
    chain(checkpoints, "CAB", run_id="r1")
    chain(checkpoints, "XY", thread="t2")
    wire.exchanges.clear()

    assert names(checkpoints, thread_id="t1", page_size=2) == "BAC"
    assert names(checkpoints) == "YXBAC"
    assert names(checkpoints, run_id="r1", checkpoint_id="A") == "A"
    assert not any(b"path" in body for body in wire.received)


def test_a_thread_with_no_checkpoint_has_no_latest(checkpoints, agent):
    agent.say("Hello")

    for thread in ("t1", "unknown"):
        with pytest.raises(NotFoundError):
            checkpoints.latest(thread)


def test_each_namespace_has_its_own_latest(checkpoints):
    chain(checkpoints, "AB")
    chain(checkpoints, "AX", namespace="research")

    assert checkpoints.latest("t1").state == {"path": ["A", "B"]}
    assert checkpoints.latest("t1", namespace="research").state == {"path": ["A", "X"]}
    assert names(checkpoints, thread_id="t1", namespace="") == "BA"


def test_a_tasks_first_results_stand_and_belong_to_their_checkpoint(checkpoints):
    saved = chain(checkpoints, "AB")
    checkpoints.put_writes("t1", "A", "fetch", [("page", 1), ("page", None)])
    checkpoints.put_writes("t1", "A", "fetch", [("page", "again")])
    checkpoints.put_writes("t1", "A", "count", {"total": 3})

    writes = checkpoints.get(saved["A"].id).writes

    assert [(write.task_id, write.channel, write.value) for write in writes] == [
        ("count", "total", 3),
        ("fetch", "page", 1),
        ("fetch", "page", None),
    ]
    assert checkpoints.latest("t1").writes == []


def test_writes_may_arrive_before_their_checkpoint(checkpoints):
    checkpoints.put_writes("t1", "A", "fetch", {"page": 1})
    chain(checkpoints, "A")

    assert [write.value for write in checkpoints.latest("t1").writes] == [1]


def test_a_fork_at_a_and_then_d_leaves_a_b_c_as_it_was(checkpoints):
    saved = chain(checkpoints, "ABC")

    fork = checkpoints.fork(saved["A"].id)
    path = checkpoints.latest("t1").state["path"]
    checkpoints.put("t1", {"path": [*path, "D"]}, parent_checkpoint_id=fork.checkpoint_id)

    assert fork.parent_checkpoint_id == "A"
    assert checkpoints.latest("t1").state == {"path": ["A", "D"]}
    assert checkpoints.get(saved["C"].id).state == {"path": ["A", "B", "C"]}


@pytest.mark.parametrize("parent", ["A", None])
def test_a_writer_that_fell_behind_conflicts_unless_it_means_to_fork(checkpoints, parent):
    chain(checkpoints, "AB")
    late = {"messages": [{"role": "user", "content": "Late"}]}

    with pytest.raises(ConflictError, match="thread_moved_on"):
        checkpoints.put("t1", late, parent_checkpoint_id=parent)
    assert names(checkpoints) == "BA"

    checkpoints.put("t1", late, parent_checkpoint_id=parent, fork=True)
    assert checkpoints.latest("t1").state == late


def test_a_fork_from_nowhere_is_refused(checkpoints):
    with pytest.raises(InvalidError, match="no such checkpoint"):
        checkpoints.put("t1", {}, parent_checkpoint_id="nowhere", fork=True)


def test_the_same_checkpoint_again_is_a_repeat_and_with_other_content_a_conflict(agent):
    body = {"thread_id": "t1", "checkpoint_id": "A", "state": {"n": 1}}
    first = agent.post("checkpoints/", 201, **body)
    agent.post("checkpoints/", 201, thread_id="t1", parent_checkpoint_id="A", state={"n": 2})

    assert agent.post("checkpoints/", 200, **body) == first
    for other in ({"state": {"n": 1.0}}, {"schema_version": 2}):
        assert agent.post("checkpoints/", 409, **body | other)["code"] == "checkpoint_differs"
    assert agent.get("checkpoints/latest/", thread_id="t1")["state"] == {"n": 2}


def test_a_copy_has_everything_and_then_goes_its_own_way(checkpoints):
    chain(checkpoints, "AB", subject_id="ann")
    checkpoints.put_writes("t1", "B", "fetch", {"page": "long " * 100})

    assert checkpoints.copy("t1", "t2").subject_id == "ann"
    assert checkpoints.latest("t2").writes == checkpoints.latest("t1").writes != []
    checkpoints.put("t2", {}, checkpoint_id="C", parent_checkpoint_id="B")

    assert names(checkpoints, thread_id="t2") == "CBA"
    assert names(checkpoints, thread_id="t1") == "BA"


def test_a_copy_needs_a_source_and_a_new_name(checkpoints):
    chain(checkpoints, "A")
    chain(checkpoints, "X", thread="t2")

    with pytest.raises(NotFoundError):
        checkpoints.copy("unknown", "t3")
    with pytest.raises(ConflictError, match="thread_exists"):
        checkpoints.copy("t1", "t2")
    assert names(checkpoints) == "XA"


def test_pruning_keeps_the_latest_of_each_namespace_of_the_named_threads(checkpoints):
    chain(checkpoints, "ABCD")
    chain(checkpoints, "KLM", namespace="inner")
    chain(checkpoints, "XYZ", thread="t2")

    assert checkpoints.prune(["t1", "unknown"], keep=2) == 3

    assert names(checkpoints) == "ZYXMLDC"
    assert checkpoints.latest("t1").state == {"path": list("ABCD")}


def test_messages_with_no_ids_enter_the_transcript_once_each(checkpoints, agent):
    said, parent = [], None
    for text in ["Yes", "Sure?", "Yes", "Sure?"] * 4:
        said.append({"role": "user" if text == "Yes" else "assistant", "content": text})
        saved = checkpoints.put(
            "t1", {"chat": said}, parent_checkpoint_id=parent, messages_key="chat"
        )
        parent = saved.checkpoint_id

    assert transcript(agent) == ["Yes", "Sure?"] * 8


def test_a_repeated_message_enters_the_transcript_when_old_ones_are_dropped(checkpoints, agent):
    said, parent = ["One", "Two", "Yes", "Three", "Four", "Yes"], None
    for count in range(1, len(said) + 1):
        window = [{"role": "user", "content": text} for text in said[:count][-2:]]
        saved = checkpoints.put("t1", {"messages": window}, parent_checkpoint_id=parent)
        parent = saved.checkpoint_id

    assert transcript(agent) == said


@pytest.mark.parametrize("stranger", ["outsider", "anns_agent"])
def test_somebody_elses_checkpoints_can_be_neither_read_nor_changed(checkpoints, stranger, request):
    api = request.getfixturevalue(stranger)
    saved = chain(checkpoints, "AB", subject_id="bob", run_id="r1")["B"]

    for path in ("", "replay/"):
        api.get(f"checkpoints/{saved.id}/{path}", 404)
    api.get(f"checkpoints/{saved.id}/diff/", 404, against=saved.id)
    api.get("checkpoints/latest/", 404, thread_id="t1")
    api.post(f"checkpoints/{saved.id}/fork/", 404)
    api.post("checkpoints/copy/", 404, thread_id="t1", to_thread_id="t2")
    api.post("checkpoints/packed/pieces/", 404, thread_id="t1", digests=[])
    assert api.post("checkpoints/packed/read/", thread_id="t1")["checkpoint"] is None
    assert api.get("checkpoints/")["results"] == []
    assert api.post("checkpoints/prune/", thread_ids=["t1"], keep=0) == {"deleted": 0}
    assert api.post("checkpoints/delete-runs/", run_ids=["r1"]) == {"deleted": 0}
    api.send("POST", "checkpoints/", {"thread_id": "t1", "state": {}, "fork": True})

    assert names(checkpoints) == "BA"

import pytest

from agents.core import limits
from agents.execution.models import Task
from tests.execution.files import upload
from tests.execution.ledger import (
    abandoned,
    decide,
    move,
    new_task,
    permit,
    read_task,
    report,
    start,
)

STATUSES = ["queued", "running", "waiting", "completed", "failed", "cancelled"]
ALLOWED = {
    "queued": {"running", "failed", "cancelled"},
    "running": {"waiting", "completed", "failed", "cancelled"},
    "waiting": {"running", "completed", "failed", "cancelled"},
}


def update(api, task, expect=None, **body):
    body = {"state_version": read_task(api, task)["state_version"], **body}
    return api.patch(f"tasks/{task['id']}/", expect, **body)


def answer(api, task, expect=None, **body):
    body = {"state_version": read_task(api, task)["state_version"], "answer": "Yes", **body}
    return api.post(f"tasks/{task['id']}/answer/", expect, **body)


def waiting(api, task):
    now = read_task(api, task)
    return now["status"], now["waits_for"], (now["pending_operation"] or {}).get("operation_id")


def test_a_task_keeps_what_it_was_given(agent):
    given = {
        "run_id": "run-1",
        "schema_version": 3,
        "owner": "billing-agent",
        "phase": "draft",
        "goal": "Вернуть деньги",
        "goal_ref": "t1/m1",
        "next_action": "Ask for the order number",
        "artifact_refs": ["s3://reports/1"],
        "external_refs": [{"kind": "order", "id": "1042", "version": "7"}],
        "subject_id": "ann",
        "thread_id": "t1",
    }

    task = read_task(agent, agent.post("tasks/", 201, task_id="a", scratchpad={"x": 1}, **given))

    assert {name: task[name] for name in given} == given
    assert (task["status"], task["state_version"], task["verified"]) == ("queued", 1, None)
    assert task["scratchpad"] == {
        "step_count": 0,
        "results": [],
        "finished_subtasks": [],
        "needs_person": False,
        "x": 1,
    }


def test_creating_it_again_gives_it_as_it_is_and_never_resets_it(agent, anns_agent):
    task = new_task(agent, phase="draft")
    update(agent, task, phase="review")

    assert new_task(agent, expect=200, phase="draft")["phase"] == "review"
    assert new_task(agent, expect=409, phase="other")["code"] == "task_exists"
    new_task(anns_agent, expect=404, phase="draft")


def test_a_restarted_agent_learns_of_its_ended_lease_from_its_first_call(agent):
    new_task(agent)
    abandoned(agent, task_id="task-1")

    assert new_task(agent)["status"] == "waiting"


@pytest.mark.parametrize("origin", STATUSES)
def test_status_moves_only_along_the_allowed_transitions(agent, origin):
    reached = set()
    for target in STATUSES:
        task = new_task(agent, target, status="queued" if origin == "queued" else "running")
        if origin != task["status"]:
            task = move(agent, task, origin)
        body = {"state_version": task["state_version"], "status": target}
        response = agent.send("POST", f"tasks/{task['id']}/transition/", body)
        if response.status_code == 200:
            reached.add(response.json()["status"])
        else:
            assert (response.status_code, read_task(agent, task)) == (409, task)

    assert reached == ALLOWED.get(origin, set())


def test_a_change_leaves_the_other_fields_alone(agent):
    task = new_task(agent, owner="a", phase="b", scratchpad={"keep": 1, "drop": 2, "step_count": 4})

    changed = update(agent, task, phase=None, scratchpad={"drop": None, "a.b": [1]})

    assert (changed["owner"], changed["phase"], changed["state_version"]) == ("a", None, 2)
    assert changed["scratchpad"] == {
        "step_count": 4,
        "results": [],
        "finished_subtasks": [],
        "needs_person": False,
        "keep": 1,
        "a.b": [1],
    }


def test_a_stale_writer_is_refused_unless_it_only_merges(agent):
    task = new_task(agent, merge_rules={"scratchpad.cost": "add", "scratchpad.seen": "union"})
    merge = {
        "scratchpad.step_count": 2,
        "scratchpad.results": [{"a": 1}],
        "scratchpad.finished_subtasks": ["x", "x"],
        "scratchpad.cost": 0.25,
        "scratchpad.seen": [1, True, {"a": 1, "b": 2}, {"b": 2, "a": 1}],
    }
    update(agent, task, merge=merge)

    assert update(agent, task, 409, state_version=1, phase="x")["code"] == "stale_version"
    update(agent, task, 409, state_version=1, phase="x", merge=merge)
    update(agent, task, 409, state_version=1, scratchpad={"step_count": 9})
    update(agent, task, 409, state_version=9, merge=merge)
    move(agent, task, "completed", 409, state_version=1)
    assert update(agent, task, state_version=1, merge=merge)["scratchpad"] == {
        "step_count": 4,
        "results": [{"a": 1}, {"a": 1}],
        "finished_subtasks": ["x"],
        "needs_person": False,
        "cost": 0.5,
        "seen": [1, True, {"b": 2, "a": 1}],
    }


def test_a_merge_that_is_sent_again_under_its_key_counts_once(agent):
    path = f"tasks/{new_task(agent)['id']}/"
    body = {"state_version": 1, "merge": {"scratchpad.step_count": 1}}

    for _ in range(2):
        agent.send("PATCH", path, body, headers={"Idempotency-Key": "k"})

    assert agent.get(path)["scratchpad"]["step_count"] == 1


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"status": "completed"}, "status"),
        ({"pending_operation": None}, "pending_operation"),
        ({"merge": {"status": "completed"}}, "merge.status"),
        ({"merge": {"scratchpad.other": [1]}}, "merge.scratchpad.other"),
        ({"merge": {"scratchpad.step_count": "1"}}, "merge.scratchpad.step_count"),
        ({"merge": {"scratchpad.step_count": 10**400}}, "merge.scratchpad.step_count"),
        ({"merge": {"scratchpad.step_count": -1}}, "scratchpad.step_count"),
        ({"merge": {"scratchpad.results": "one"}}, "merge.scratchpad.results"),
        ({"merge": {"artifact_refs": [7]}}, "artifact_refs"),
        ({"merge": {"artifact_refs": ["a"]}, "artifact_refs": []}, "merge.artifact_refs"),
        ({"scratchpad": {"results": None}}, "scratchpad.results"),
        ({"scratchpad": {"needs_person": "yes"}}, "scratchpad.needs_person"),
        ({"scratchpad": []}, "scratchpad"),
        ({"external_refs": [{"kind": "order"}]}, "external_refs[0].id"),
        ({"schema_version": 2**31}, "schema_version"),
    ],
)
def test_a_bad_change_names_its_field_and_changes_nothing(agent, body, field):
    task = new_task(agent)

    refusal = update(agent, task, 400, phase="half", **body)

    assert [error["field"] for error in refusal["errors"]] == [field]
    assert read_task(agent, task) == task


@pytest.mark.parametrize(
    "rules", [{"status": "union"}, {"scratchpad.step_count": "append"}, {"scratchpad.x": "max"}]
)
def test_status_and_the_standard_fields_take_no_other_rule(agent, rules):
    assert "merge_rules" in new_task(agent, expect=400, merge_rules=rules)["errors"][0]["field"]


def test_merges_cannot_grow_a_scratchpad_past_its_limit(agent):
    task, half = new_task(agent), {"scratchpad.results": ["x" * (limits.SCRATCHPAD_BYTES // 2)]}
    update(agent, task, merge=half)

    assert "artifacts" in update(agent, task, 413, merge=half)["detail"]


def test_a_full_journal_still_takes_outcomes_and_the_end(agent, monkeypatch):
    task, started = new_task(agent), start(agent, task_id="task-1")
    monkeypatch.setattr(limits, "EVENTS_PER_TASK", 2)

    assert update(agent, task, 409, phase="more")["code"] == "limit_reached"
    start(agent, "op-2", 409, task_id="task-1")
    report(agent, started, "succeeded")
    assert move(agent, task, "completed")["verified"] is True


def test_a_task_waits_while_an_outcome_is_unknown_and_goes_on_after_the_decision(agent, operator):
    task = new_task(agent)
    first, second = (abandoned(agent, name, task_id="task-1") for name in ("op-1", "op-2"))

    assert waiting(agent, task) == ("waiting", "operation", "op-1")
    assert move(agent, task, "running", 409)["code"] == "unresolved_operation"
    assert answer(operator, task, 409)["code"] == "not_asking"
    decide(operator, first, "succeeded")
    assert waiting(agent, task) == ("waiting", "operation", "op-2")
    report(agent, second, "failed")
    assert waiting(agent, task) == ("running", None, None)


def test_its_own_operations_do_not_make_an_agents_version_stale(agent):
    task = new_task(agent)
    started = start(agent, task_id="task-1")
    assert waiting(agent, task) == ("running", None, "op-1")

    report(agent, started, "succeeded")

    assert update(agent, task, state_version=1, phase="next")["state_version"] == 2


def test_an_operation_starts_a_queued_task_and_creates_one_that_is_new(agent):
    new_task(agent, status="queued")

    start(agent, task_id="task-1")
    start(agent, "op-2", task_id="task-2")

    assert len(agent.get("tasks/", status="running")["results"]) == 2


def test_a_task_cannot_complete_with_an_unresolved_operation(agent):
    task, started = new_task(agent), start(agent, task_id="task-1")

    assert "op-1" in move(agent, task, "completed", 409)["detail"]
    report(agent, started, "unknown")
    assert move(agent, task, "completed", 409)["code"] == "unresolved_operation"
    report(agent, started, "succeeded")
    assert move(agent, task, "completed")["verified"] is True


def test_done_with_no_receipt_or_artifact_is_unverified(agent):
    bare = new_task(agent, artifact_refs=["report.pdf", "01a2acf5-882a-7151-adde-3b332ae70779"])
    report(agent, start(agent, task_id="task-1"), "failed")

    assert move(agent, bare, "completed")["verified"] is False


@pytest.mark.parametrize(("owner", "verified"), [("ann", True), ("bob", False)])
def test_only_its_own_subjects_artifact_verifies_a_task(agent, owner, verified):
    artifact = upload(agent, b"Done", subject_id=owner)

    task = new_task(agent, subject_id="ann", artifact_refs=[artifact["id"]])

    assert move(agent, task, "completed")["verified"] is verified


def test_a_conflict_after_completion_takes_the_verification_back(agent):
    task, started = new_task(agent), start(agent, task_id="task-1")
    report(agent, started, "succeeded")
    report(agent, start(agent, "op-2", task_id="task-1"), "succeeded")
    move(agent, task, "completed")

    report(agent, started, "failed")

    [now] = agent.get("tasks/")["results"]
    assert (now["status"], now["verified"]) == ("completed", False)


def test_a_cancelled_task_starts_nothing_and_its_unknown_operation_stays_in_view(agent, operator):
    task, unknown = new_task(agent), abandoned(agent, task_id="task-1")

    move(operator, task, "cancelled", reason="No longer wanted")

    assert start(agent, "op-2", 409, task_id="task-1")["code"] == "task_finished"
    assert update(agent, task, 409, phase="x")["code"] == "task_finished"
    assert len(operator.get("operations/", needs_person=True)["results"]) == 1
    decide(operator, unknown, "failed")
    permit(operator, unknown)
    start(agent, expect=409)
    assert read_task(agent, task)["status"] == "cancelled"


def test_a_question_waits_for_an_operators_answer(agent, operator, published):
    task = new_task(agent)
    move(agent, task, "completed", 400, question="Why?")

    move(agent, task, "waiting", question="Refund 900 roubles?")

    assert len(operator.get("tasks/", needs_person=True)["results"]) == 1
    answer(agent, task, 403)
    answered = answer(operator, task, answer="Да")
    assert (answered["status"], answered["answer"]) == ("running", "Да")
    assert operator.get("tasks/", needs_person=True)["results"] == []
    assert move(agent, task, "waiting", question="And the postage?")["answer"] is None
    move(agent, task, "failed")
    assert published == ["task.needs_person", "task.answered", "task.needs_person", "task.finished"]


@pytest.mark.parametrize("answer_first", [True, False])
def test_a_task_that_waits_for_a_person_and_an_operation_needs_both(agent, operator, answer_first):
    task, started = new_task(agent), start(agent, task_id="task-1")
    move(agent, task, "waiting", question="Go on?")
    report(agent, started, "unknown")
    steps = [lambda: decide(operator, started, "succeeded"), lambda: answer(operator, task)]

    steps[answer_first]()
    assert read_task(agent, task)["status"] == "waiting"
    steps[not answer_first]()
    assert read_task(agent, task)["status"] == "running"


def test_every_earlier_state_can_be_rebuilt_from_the_journal(agent, operator):
    task = new_task(agent, status="queued")
    states = [
        task,
        move(agent, task, "running"),
        update(agent, task, phase="b", merge={"scratchpad.results": [1.0]}),
        move(agent, task, "waiting", question="Go on?", reason="Over budget"),
        answer(operator, task),
        move(agent, task, "completed"),
    ]
    Task.objects.update(phase="damaged", scratchpad={})

    for state in states:
        assert agent.get(f"tasks/{task['id']}/", state_version=state["state_version"]) == state
    events = agent.get(f"tasks/{task['id']}/events/")["results"]
    assert [(event["act"], event["reason"]) for event in events[3:5]] == [
        ("transition", "Over budget"),
        ("answered", None),
    ]
    agent.get(f"tasks/{task['id']}/", 400, state_version=7)

import pytest

from agents.execution.models import Operation, Receipt, Task, TaskEvent
from agents.execution.operations import leases
from tests.cast import run_jobs
from tests.execution.files import download, upload
from tests.execution.ledger import abandoned, decide, new_task, read_task, report, start


def names(api):
    tasks, operations = (api.get(path)["results"] for path in ("tasks/", "operations/"))
    return sorted([t["task_id"] for t in tasks] + [o["operation_id"] for o in operations])


@pytest.mark.parametrize(
    "target", [{"subject_id": "ann"}, {"thread_id": "t1"}, {"task_id": "task-1"}], ids=str
)
def test_an_erased_operation_is_gone_and_still_blocks_a_repeat(agent, target):
    agent.say("Hello")
    task, started = new_task(agent, thread_id="t1"), start(agent, task_id="task-1")
    report(agent, started, "succeeded", "T-1")
    start(agent, "bobs", subject_id="bob", task_id="bobs-task")

    counts = agent.post("erasures/", **target)["counts"]

    assert (counts["tasks"], counts["operations"]) == (1, 1)
    for _ in ("hidden", "deleted"):
        assert names(agent) == ["bobs", "bobs-task"]
        agent.get(f"tasks/{task['id']}/", 410)
        report(agent, started, "succeeded", expect=410)
        start(agent, expect=410)
        start(agent, expect=410, arguments="other")
        run_jobs()
    assert (Operation.with_hidden.count(), Task.with_hidden.count()) == (1, 1)
    assert (Receipt.objects.count(), TaskEvent.objects.filter(task_id=task["id"]).count()) == (0, 0)
    assert new_task(agent, expect=201)["state_version"] == 1


def test_erasing_is_no_way_around_a_decision(agent, operator):
    started = abandoned(agent, task_id="task-1")

    for target in ({"task_id": "task-1"}, {"operation_id": "op-1"}):
        assert agent.post("erasures/", 409, **target)["code"] == "unresolved_operation"

    decide(operator, started, "succeeded")
    agent.post("erasures/", operation_id="op-1")
    run_jobs()
    assert names(agent) == ["task-1"]
    assert "op-1" not in str(list(TaskEvent.objects.values()))


def test_a_subjects_erasure_does_not_wait_and_says_what_was_unresolved(agent):
    batch = new_task(agent)
    report(agent, start(agent, task_id="task-1", subject_id="ann"), "unknown")
    abandoned(agent, "op-2", subject_id="ann")

    counts = agent.post("erasures/", subject_id="ann")["counts"]
    leases.end_overdue()

    assert (counts["tasks"], counts["operations"], counts["unresolved_operations"]) == (0, 2, 2)
    after = read_task(agent, batch)
    assert (after["status"], after["pending_operation"]) == ("running", None)


def test_a_threads_name_does_not_reach_the_rows_of_another_subject(agent, anns_agent, outsider):
    start(agent, "bobs", subject_id="bob", thread_id="t1")
    start(agent, "nobodys", thread_id="t1")
    start(outsider, thread_id="t1")
    anns_agent.say("Hello")

    anns_agent.post("erasures/", thread_id="t1")

    assert (names(agent), names(outsider)) == (["bobs"], ["op-1"])


def test_a_merge_moves_tasks_and_operations(agent, operator, anns_agent):
    start(agent, subject_id="visitor", task_id="task-1")
    [visitor] = operator.get("subjects/", subject_id="visitor")["results"]

    operator.post(f"subjects/{visitor['id']}/merge/", into="ann")

    assert names(anns_agent) == ["op-1", "task-1"]


def test_what_a_task_did_in_other_threads_outlives_the_thread_that_it_names(agent, anns_agent):
    new_task(agent, thread_id="t1")
    start(agent, "here", task_id="task-1")
    abandoned(agent, "elsewhere", task_id="task-1", thread_id="t2")
    start(agent, "bobs", task_id="task-1", subject_id="bob")
    bobs_log = upload(agent, b"Bob's", task_id="task-1", subject_id="bob")
    anns_agent.say("Hello")

    anns_agent.post("erasures/", thread_id="t1")
    run_jobs()

    assert names(agent) == ["bobs", "elsewhere"]
    assert agent.get("operations/", needs_person=True)["results"][0]["task_id"] is None
    assert download(agent, bobs_log) == b"Bob's"


@pytest.mark.parametrize("previous", [None, "bob"])
def test_an_assigned_thread_takes_its_work_along(agent, operator, anns_agent, previous):
    agent.say("Hello", subject=previous)
    start(agent, "alone", thread_id="t1")
    start(agent, thread_id="t1", task_id="task-1")
    start(agent, "other-thread", thread_id="t2", subject_id=previous)
    [thread] = agent.get("threads/")["results"]

    operator.post(f"threads/{thread['id']}/assign/", subject_id="ann")

    assert names(anns_agent) == ["alone", "op-1", "task-1"]
    assert start(agent, subject_id="ann", expect=200)["subject_id"] == "ann"


def test_a_task_that_also_works_for_others_is_not_given_to_a_threads_subject(
    agent, operator, anns_agent
):
    agent.say("Hello", subject=None)
    new_task(agent, thread_id="t1")
    start(agent, task_id="task-1")
    start(agent, "bobs", task_id="task-1", thread_id="t2", subject_id="bob")
    [thread] = agent.get("threads/")["results"]

    operator.post(f"threads/{thread['id']}/assign/", subject_id="ann")

    assert names(anns_agent) == ["op-1"]

import json

import pytest
from django.utils import timezone

from agents.access.models import Subject
from agents.consolidation.derive import learning
from agents.consolidation.models import Privacy, Run
from agents.execution.artifacts import storage
from agents.execution.artifacts.uploading import store_artifact
from agents.jobs.models import Job
from tests import canary
from tests.canary import CANARY
from tests.cast import at_once, run_jobs
from tests.execution import ledger
from tests.execution.files import own_folder  # noqa: F401

STEPS = "scratchpad.finished_subtasks"


def refund(api, order="A-17", *, subject="ann", goal="Refund order {}", **fields):
    """A task that has done its work and has not ended, and its operation."""
    name = f"task-{order}"
    task = ledger.new_task(api, name, subject_id=subject, goal=goal.format(order), **fields)
    started = ledger.start(
        api, f"op-{order}", action="refund", arguments={"order": order}, task_id=name
    )
    ledger.report(api, started, "succeeded", {"refund_id": "R-90417"})
    return task, started


def finish(api, task, status="completed"):
    ledger.move(api, task, status)
    run_jobs()


def memories(api, kind=None):
    found = api.get("memories/", status="all")["results"]
    return [memory for memory in found if kind in (None, memory["kind"])]


def refs(memory):
    return {row["ref"] for row in memory["evidence"]}


def test_a_verified_task_gives_a_dated_outcome_and_a_proposed_procedure(agent, operator):
    seen = [{"kind": "order", "id": "A-17"}]
    task = ledger.new_task(agent, subject_id="ann", goal="Refund order A-17", external_refs=seen)
    agent.patch(f"tasks/{task['id']}/", state_version=1, merge={STEPS: ["Look up A-17"]})
    asking = ledger.move(agent, task, "waiting", question="May I refund A-17?")
    operator.post(
        f"tasks/{task['id']}/answer/", state_version=asking["state_version"], answer="Yes"
    )
    call = {
        "action": "refund",
        "arguments": {"order": "A-17", "iban": "x-4410"},
        "task_id": "task-1",
    }
    ledger.report(agent, ledger.start(agent, "op-1", **call), "failed")
    second = ledger.abandoned(agent, "op-2", **call)
    ledger.report(agent, second, "succeeded", {"refund_id": "R-90417"})

    finish(agent, task)

    (episode,), (procedure,) = memories(agent, "episodic"), memories(agent, "procedural")
    assert episode["statement"].startswith(
        f"Done on {episode['valid_from'][:10]}: “Refund order A-17”"
    )
    assert refs(episode) == {f"task:{task['id']}", f"operation:{second['id']}"}
    assert (episode["status"], procedure["status"]) == ("active", "proposed")
    assert procedure["derived_from"] == [{"id": episode["id"], "version": 1}]
    assert procedure["statement"].split("\n") == [
        "How to: Refund order {order}",
        "1. Look up {order}",
        "2. Call refund with order, iban",
    ]
    assert procedure["preconditions"] == [
        "The agent may call refund.",
        "These have not changed since they were read: order.",
        "A person has answered: “May I refund {order}?”",
    ]
    failed, unknown, waited = procedure["pitfalls"]
    assert ("failed" in failed, "unknown" in unknown, "person" in waited) == (True, True, True)
    assert procedure["verification"] == ["refund returns a receipt with refund_id."]
    assert not any(value in json.dumps(memories(agent)) for value in ("x-4410", "R-90417"))
    assert Run.objects.get(trigger="task").counts == {"created": 1, "proposed": 1}


def test_a_russian_task_gives_a_russian_procedure(agent):
    finish(agent, refund(agent, goal="Вернуть деньги за заказ {}")[0])

    assert memories(agent, "procedural")[0]["statement"] == (
        "Порядок действий: Вернуть деньги за заказ {order}\n1. Вызвать refund, передав order"
    )


def test_a_task_that_is_only_marked_completed_or_that_failed_gives_nothing(agent, operator):
    finish(agent, ledger.new_task(agent, subject_id="ann", goal="Say that it is done"))
    assert not Job.objects.filter(kind=learning.JOB).exists()
    finish(agent, refund(agent)[0], "failed")
    decided = ledger.new_task(agent, "task-2", subject_id="ann", goal="Open a ticket")
    ledger.decide(operator, ledger.abandoned(agent, task_id="task-2"), "succeeded")
    finish(agent, decided)

    assert memories(agent) == []


@pytest.mark.parametrize("is_intact", [True, False])
def test_an_artifact_verifies_a_result_only_if_its_file_is_intact(agent, is_intact):
    task = ledger.new_task(agent, subject_id="ann", goal="Write the report", phase="Gather figures")
    file = store_artifact(agent.actor, b"Sales rose.", name="report.txt", task="task-1")
    agent.patch(f"tasks/{task['id']}/", state_version=1, merge={"artifact_refs": [str(file.id)]})
    if not is_intact:
        storage.delete(file.id)

    finish(agent, task)

    steps = "How to: Write the report\n1. Gather figures\n2. Store the file report.txt"
    assert [m["statement"] for m in memories(agent, "procedural")] == [steps] * is_intact


def test_a_task_that_ends_while_the_storage_is_down_is_learnt_from_later(agent, folder):
    task = ledger.new_task(agent, subject_id="ann", goal="Write the report")
    store_artifact(agent.actor, b"Sales rose.", name="report.txt", task="task-1")
    files = folder.rename(folder.with_name("unmounted"))
    folder.write_text("in the way")

    finish(agent, task)
    assert memories(agent) == []

    folder.unlink()
    files.rename(folder)
    Job.objects.update(due_at=timezone.now())
    run_jobs()
    assert {memory["kind"] for memory in memories(agent)} == {"episodic", "procedural"}


def test_a_secret_in_a_task_is_not_copied(agent):
    pad = {"finished_subtasks": ["Sign in, the password is Tr0ub4dor&3xyz"]}
    goal = "Refund {} to card 4111 1111 1111 1111"

    finish(agent, refund(agent, goal=goal, scratchpad=pad)[0])

    assert len(memories(agent)) == 2
    assert not any(secret in json.dumps(memories(agent)) for secret in ("Tr0ub4dor", "4111 1111"))


def test_a_second_task_adds_evidence_and_takes_only_that_along_when_erased(agent):
    first, second = refund(agent)[0], refund(agent, "B-52")[0]
    finish(agent, first)
    finish(agent, second)
    learning.learn(agent.actor.workspace_id, second["id"])

    (procedure,) = memories(agent, "procedural")
    assert refs(procedure) == {f"task:{first['id']}", f"task:{second['id']}"}
    assert len(memories(agent, "episodic")) == 2

    agent.post("erasures/", task_id="task-B-52")
    assert refs(agent.read(procedure)) == {f"task:{first['id']}"}
    assert len(memories(agent, "episodic")) == 1


def test_two_workers_with_like_tasks_propose_once(transactional_db, agent):
    tasks = [ledger.move(agent, refund(agent, order)[0], "completed") for order in ("A-1", "B-2")]
    workspace = agent.actor.workspace_id

    at_once(*(lambda task=task: learning.learn(workspace, task["id"]) for task in tasks * 2))

    assert sorted(m["kind"] for m in memories(agent)) == ["episodic", "episodic", "procedural"]


@pytest.mark.parametrize("answer", ["retract", "erase"])
def test_a_refused_procedure_is_not_proposed_again(agent, operator, answer):
    finish(agent, refund(agent)[0])
    (procedure,) = memories(agent, "procedural")
    if answer == "erase":
        operator.post("erasures/", memory_id=procedure["id"])
    else:
        operator.act(answer, procedure)

    finish(agent, refund(agent, "B-52")[0])

    assert agent.statements(status="proposed") == []


def test_a_task_with_no_subject_puts_nothing_in_force(agent):
    for order in ("A-17", "B-52"):
        finish(agent, refund(agent, order, subject=None)[0])

    assert [(m["subject_id"], m["status"]) for m in memories(agent)] == [(None, "proposed")] * 2


@pytest.mark.parametrize("choices", [{"paused_at": timezone.now()}, {"words": ["refunds"]}])
def test_nothing_is_learnt_against_the_persons_choices(agent, choices):
    task, _operation = refund(agent)
    subject = Subject.objects.get()
    Privacy.objects.create(workspace_id=subject.workspace_id, subject=subject, **choices)

    finish(agent, task)

    assert memories(agent) == []


def test_a_result_that_is_disproved_later_sends_its_procedure_to_review(agent, operator):
    task, operation = refund(agent)
    finish(agent, task)
    operator.act("confirm", memories(agent, "procedural")[0])

    ledger.report(agent, operation, "failed")
    ledger.decide(operator, operation, "failed")
    run_jobs()

    assert {m["kind"]: m["status"] for m in memories(agent)} == {
        "episodic": "retracted",
        "procedural": "proposed",
    }


TARGETS = [
    {"task_id": "task-A-17"},
    {"operation_id": "op-A-17"},
    {"thread_id": "t1"},
    {"subject_id": "ann"},
]


def marked_task(agent):
    agent.say("Hello")
    return refund(agent, goal=f"Refund the {CANARY} order", thread_id="t1")[0]


def left_of(target):
    """Erasing an operation leaves its task."""
    kept = ("execution_task.", "execution_taskevent.") if "operation_id" in target else ()
    return {place for place in canary.in_tables() if not place.startswith(kept)}


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: next(iter(target)))
def test_what_was_derived_is_erased_with_its_source(agent, operator, target):
    task = marked_task(agent)
    finish(agent, task)
    operator.act("confirm", memories(agent, "procedural")[0])
    context = agent.post("contexts/", subject_id="ann", query="How do I refund an order?")
    assert CANARY in json.dumps(context["messages"])

    assert agent.post("erasures/", **target)["counts"]["memories"] == 2
    assert memories(agent) == []
    run_jobs()
    learning.learn(agent.actor.workspace_id, task["id"])

    assert left_of(target) == set()


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: next(iter(target)))
def test_an_erasure_in_the_middle_of_the_job_leaves_nothing(agent, monkeypatch, target):
    task = marked_task(agent)
    erased = []

    def erase_meanwhile(_files):
        erased.append(agent.post("erasures/", **target))
        return []

    monkeypatch.setattr(learning, "intact_among", erase_meanwhile)
    finish(agent, task)

    assert (len(erased), memories(agent), left_of(target)) == (1, [], set())

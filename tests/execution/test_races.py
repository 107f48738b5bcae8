"""Real connections at the same moment. Every order in which they can arrive has a right result."""

from functools import partial

import pytest

from agents.execution.models import Attempt, Decision, Operation, Task, TaskEvent
from agents.execution.operations import leases
from agents.execution.tasks import journal
from tests.cast import at_once
from tests.execution.ledger import TICKET, abandoned, new_task, permit, read, report, start

pytestmark = pytest.mark.usefixtures("transactional_db")
ROUNDS = 6


def post(api, path, **body):
    return partial(api.send, "POST", path, body)


def starting(api, name, **body):
    return post(api, "operations/", operation_id=name, action="ticket", arguments=TICKET, **body)


def deciding(api, operation, outcome, **body):
    body |= {"version": read(api, operation)["version"], "reason": "Looked"}
    return post(api, f"operations/{operation['id']}/resolve/", outcome=outcome, **body)


def test_sixteen_starts_give_one_permission_and_so_does_one_permit(agent):
    for attempt in (1, 2):
        answers = at_once(*[starting(agent, "op-1", task_id="t", subject_id="ann")] * 16)

        assert sorted(answer.status_code for answer in answers) == [200] * 15 + [201]
        [winner] = [answer.json() for answer in answers if answer.json()["execute"]]
        assert Attempt.objects.count() == winner["attempt"] == attempt
        report(agent, winner, "failed")
        permit(agent, winner)


def test_of_replans_that_refuse_their_like_one_starts(agent):
    answers = at_once(*(starting(agent, f"op-{n}", refuse_similar=True) for n in range(8)))

    assert sorted(answer.status_code for answer in answers) == [201] + [409] * 7


def test_a_receipt_against_the_sweep_always_ends_as_the_receipt_says(agent):
    for n in range(ROUNDS):
        started = abandoned(agent, f"op-{n}", task_id=f"task-{n}")

        at_once(
            leases.end_overdue, partial(report, agent, started, "succeeded", n), leases.end_overdue
        )

        operation = Operation.objects.get(id=started["id"])
        assert (operation.outcome, operation.receipt, operation.version) == ("succeeded", n, 3)
        assert (operation.task.status, operation.task.pending_operation) == ("running", None)
        assert start(agent, f"op-{n}")["execute"] is False


def test_a_receipt_against_a_decision_never_leaves_a_permit(agent, operator):
    for n in range(ROUNDS):
        started = abandoned(agent, f"op-{n}")

        decision, _ = at_once(
            deciding(operator, started, "failed", allow_retry=True),
            partial(report, agent, started, "succeeded"),
        )

        after = read(agent, started)
        assert (decision.status_code, after["outcome"]) in [(200, "conflict"), (409, "succeeded")]
        assert len(after["receipts"]) == 1
        assert start(agent, f"op-{n}")["execute"] is False


def test_two_operators_cannot_both_decide(agent, operator, admin):
    for n in range(ROUNDS):
        started = abandoned(agent, f"op-{n}")

        answers = at_once(
            deciding(operator, started, "failed"), deciding(admin, started, "succeeded")
        )

        [winner] = [answer.json() for answer in answers if answer.status_code == 200]
        assert read(agent, started) == winner
    assert Decision.objects.count() == ROUNDS


def test_a_task_does_not_complete_while_an_operation_starts(agent):
    for n in range(ROUNDS):
        task = new_task(agent, f"task-{n}")

        completing, beginning = at_once(
            post(agent, f"tasks/{task['id']}/transition/", state_version=1, status="completed"),
            starting(agent, f"op-{n}", task_id=f"task-{n}"),
        )

        assert (completing.status_code, beginning.status_code) in [(200, 409), (409, 201)]


def test_parallel_merges_all_count_and_of_parallel_assignments_one_wins(agent):
    path = f"tasks/{new_task(agent)['id']}/"

    def patch(**body):
        return partial(agent.send, "PATCH", path, {"state_version": 1, **body})

    assignments = at_once(*(patch(phase=f"phase-{n}") for n in range(8)))
    at_once(
        *(patch(merge={"scratchpad.step_count": 1, "scratchpad.results": [n]}) for n in range(8))
    )

    task = Task.objects.get()
    assert sorted(answer.status_code for answer in assignments) == [200] + [409] * 7
    assert (task.scratchpad["step_count"], sorted(task.scratchpad["results"])) == (8, [*range(8)])
    assert (task.state_version, TaskEvent.objects.count()) == (10, 10)
    assert journal.rebuild(task) == journal.state_of(task)

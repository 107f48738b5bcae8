"""Random acts on a task and its operations, by callers who may say anything at any time."""

import random
from contextlib import suppress

import pytest

from agents.core.errors import Refusal
from agents.execution.models import Task
from agents.execution.operations import decisions, leases, reading, receipts, starting
from agents.execution.tasks import journal, transitions, writing
from tests.execution.ledger import age
from tests.memory.seeds import seeds

ACTS = 120


class World:
    def __init__(self, seed, agent, operator):
        self.random, self.agent, self.operator = random.Random(seed), agent, operator
        self.task = writing.create_task(agent, task="task", status="running")[0]
        self.tokens = {}  # by operation's id
        self.names = ["a", "b"]

    def act(self):
        if len(self.tokens) < 2 or self.random.random() < 0.2:
            return self.start(self.random.choice(self.names))
        operation = reading.get_operation(self.agent, self.random.choice(list(self.tokens)))
        token = self.random.choice(self.tokens[operation.id])
        outcome = self.random.choice(["succeeded", "failed", "failed"])
        seen = {"version": operation.version, "reason": "Because"}
        task = Task.objects.get()
        version = {"state_version": task.state_version}
        status = self.random.choice(["running", "waiting"] * 8 + ["completed"])
        said = self.random.choice([outcome, "unknown"])
        acts = [
            lambda: age({"id": operation.id}, 61),
            lambda: leases.heartbeat(self.agent, operation.id, attempt_token=token),
            lambda: receipts.add_receipt(
                self.agent, operation.id, attempt_token=token, outcome=said, receipt=seen
            ),
            lambda: receipts.add_receipt(self.agent, operation.id, outcome=outcome, source="check"),
            lambda: decisions.resolve(self.operator, operation.id, outcome=outcome, **seen),
            lambda: decisions.decide_retry(self.agent, operation.id, **seen),
            lambda: decisions.decide_retry(self.operator, operation.id, **seen),
            lambda: transitions.transition(self.agent, task.id, status=status, **version),
            lambda: transitions.answer(self.operator, task.id, answer="Yes", **version),
            lambda: writing.update_task(
                self.agent, task.id, merge={"scratchpad.step_count": 1}, **version
            ),
        ]
        return self.random.choice(acts)()

    def start(self, name):
        before = reading.list_operations(self.agent, operation=name).first()
        started = starting.start(self.agent, operation=name, action="a", arguments=1, task="task")
        if started.execute:
            assert before is None or (before.outcome, before.retry_allowed) == ("failed", True)
            self.tokens.setdefault(started.operation.id, []).append(started.attempt_token)

    def check(self):
        operations = list(reading.list_operations(self.agent))
        for operation in operations:
            history = reading.history_of(operation)
            permits = [d for d in history.decisions if d.ruling == "retry_allowed"]
            assert len(self.tokens[operation.id]) == len(history.attempts) <= len(permits) + 1
            # Whatever an operator has not seen and overruled must be reflected in the outcome.
            ruled = [d.at for d in history.decisions if d.ruling in ("succeeded", "failed")]
            fresh = [r for r in history.receipts if not ruled or r.at > ruled[-1]]
            worked = {receipt.attempt for receipt in fresh if receipt.outcome == "succeeded"}
            if worked:
                assert operation.outcome in ("succeeded", "conflict")
            if not ruled and (
                len(worked) > 1 or any(r.outcome == "failed" and r.attempt in worked for r in fresh)
            ):
                assert operation.outcome == "conflict"
            if operation.outcome == "failed":
                assert {attempt.outcome for attempt in history.attempts} == {"failed"}
            if operation.outcome in ("unknown", "conflict"):
                assert operation.asked_at

        task, outcomes = Task.objects.get(), {operation.outcome for operation in operations}
        assert journal.rebuild(task) == journal.state_of(task)
        assert bool(task.pending_operation_id) == bool(outcomes - {"succeeded", "failed"})
        if outcomes & {"unknown", "conflict"}:
            assert task.status != "running"
        else:
            assert task.waits_for != "operation"


@pytest.mark.parametrize("seed", seeds(1))
def test_no_sequence_of_acts_repeats_an_effect_or_hides_a_doubt(agent, operator, seed):
    world = World(seed, agent.actor, operator.actor)

    for _ in range(ACTS):
        with suppress(Refusal):
            world.act()
        world.check()

    assert world.tokens

"""A later task gets what an earlier one left behind, beside the record of its outcome."""

import json
from unittest.mock import patch

import pytest

from agents.execution.artifacts import storage
from agents.execution.artifacts.uploading import store_artifact
from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.consolidation.derive.test_learning import finish, memories
from tests.consolidation.privacy.choosing import choose
from tests.contexts.chats import ask
from tests.execution import ledger

QUESTION = "How did the refund of order A-17 go?"


def refunded(api, *, receipt=None, notes=None, text="Returned: 1,250 euros", subject="ann"):
    """The operation and the artifact of a task that has ended."""
    notes = notes or {"lesson": "The bank wants the invoice first", "step_count": 4}
    task = ledger.new_task(api, subject_id=subject, goal="Refund order A-17", scratchpad=notes)
    call = {"action": "refund", "arguments": {"account": "x-4410"}, "task_id": "task-1"}
    operation = ledger.start(api, "op-1", **call)
    ledger.report(api, operation, "succeeded", receipt or {"refund_id": "R-90417"})
    file = store_artifact(api.actor, text.encode(), name="sums.txt", task="task-1")
    finish(api, task)
    return operation, file


def outcome_in(context):
    lines = (line for m in context["messages"] for line in m["content"].split("\n"))
    (found,) = (json.loads(line) for line in lines if line.startswith('{"type": "event"'))
    return found


def test_a_recalled_outcome_comes_with_its_receipts_notes_and_artifacts(agent):
    _operation, file = refunded(agent)

    context = ask(agent, QUESTION)

    told = outcome_in(context)
    assert told["receipts"] == [{"action": "refund", "receipt": {"refund_id": "R-90417"}}]
    assert told["notes"] == {"lesson": "The bank wants the invoice first"}
    assert told["artifacts"] == [
        {"name": "sums.txt", "ref": str(file.id), "begins": "Returned: 1,250 euros"}
    ]
    assert "x-4410" not in json.dumps(context)
    assert [entry["type"] for entry in context["included"]] == ["memory", "task", "operation"]
    assert "R-90417" not in json.dumps(ask(agent, QUESTION, subject_id="bob"))

    tight = ask(agent, QUESTION, budget_tokens=context["tokens"] - 20)
    assert outcome_in(tight).keys() == told.keys() - {"receipts", "notes", "artifacts"}
    assert ([entry["type"] for entry in tight["included"]], tight["dropped"]) == (["memory"], [])

    storage.delete(file.id)
    assert outcome_in(ask(agent, QUESTION))["artifacts"][0].keys() == {"name", "ref"}


def test_the_current_tasks_own_files_are_not_opened_for_its_outcome(agent):
    refunded(agent)

    with patch.object(storage, "read", wraps=storage.read) as read:
        assert "artifacts" not in outcome_in(ask(agent, QUESTION, task_id="task-1"))
        assert read.call_count == 0
        assert "artifacts" in outcome_in(ask(agent, QUESTION))
        assert read.call_count == 1


def test_secrets_and_excluded_words_stay_in_their_task(agent, operator):
    refunded(
        agent,
        receipt={"api_key": "Tr0ub4dor&3xyz"},
        notes={"why": "Her migraine", "lesson": "Ask early"},
        text=f"{'Paid in full. ' * 28}4111 1111 1111 1111",
    )
    choose(operator, words=["migraine"])

    told = outcome_in(ask(agent, QUESTION))

    assert "receipts" not in told
    assert (told["notes"], told["artifacts"][0].get("begins")) == ({"lesson": "Ask early"}, None)


@pytest.mark.parametrize("subject", ["ann", None])
def test_a_corrected_or_shared_outcome_is_only_what_a_person_saw(agent, operator, subject):
    refunded(agent, subject=subject)
    (outcome,) = memories(agent, "episodic")
    if subject:
        operator.act("correct", outcome, statement="Order A-17 got half of its refund")
    else:
        operator.act("confirm", outcome)

    assert not outcome_in(ask(agent, QUESTION)).keys() & {"receipts", "notes", "artifacts"}


@pytest.mark.parametrize("part", ["operation", "artifact"])
def test_erasing_a_part_takes_the_contexts_that_showed_it(agent, part):
    if part == "operation":
        refunded(agent, receipt={"by": CANARY})
        target = {"operation_id": "op-1"}
    else:
        target = {"artifact_id": str(refunded(agent, text=CANARY)[1].id)}
    assert CANARY in json.dumps(outcome_in(ask(agent, QUESTION)))

    agent.post("erasures/", **target)
    run_jobs()

    assert not canary.in_tables()

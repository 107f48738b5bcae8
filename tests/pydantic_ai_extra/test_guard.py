import asyncio

import pytest
from memoryadmin_client.errors import NetworkError, NoEffect, OutcomeUnknown
from memoryadmin_client.pydantic_ai import GuardCapability, idempotency_key
from pydantic_ai import ApprovalRequired, CallDeferred, ModelRetry, Tool, ToolFailed, ToolReturn
from pydantic_ai.capabilities import ProcessHistory

from tests.guard.rig import down
from tests.pydantic_ai_extra.rig import assistant, call, turn


class HelpDesk:
    """`keys` has an entry for each time that the tool ran. It ends in each of `ends` in turn."""

    def __init__(self, client):
        self.client, self.keys, self.ends = client, [], []

    async def open_ticket(self, title: str):
        self.keys.append(idempotency_key())
        end = self.ends.pop(0) if self.ends else {"ticket": len(self.keys)}
        if end == "hang":
            await asyncio.Event().wait()
        if isinstance(end, Exception):
            raise end
        return end

    def clerk(self, *replies, tool=None, beside=(), **options):
        guard = GuardCapability(["open_ticket"], client=self.client, **options)
        tools = [Tool(self.open_ticket, **tool or {})]
        return assistant(*replies, tools=tools, capabilities=[guard, *beside])


@pytest.fixture
def help_desk(client):
    return HelpDesk(client)


def ticket(title="Fire"):
    return call("open_ticket", title=title)


def settle(desk, outcome="succeeded", **fields):
    [operation] = desk.operations.list(outcome="unknown")
    desk.operations.resolve(
        operation.id, version=operation.version, outcome=outcome, reason="Looked", **fields
    )


def test_a_run_that_was_never_saved_does_not_repeat_its_effects(store, run, help_desk, client):
    help_desk.ends = [ToolReturn({"ticket": 1}, content="See it", metadata={"a": 1})]
    first = help_desk.clerk(ticket(title=None), [ticket("Fire"), ticket("Flood")])
    second = help_desk.clerk([ticket("Fire"), ticket("Flood")])

    run(turn(store, first, "Help", save=False))
    run(turn(store, second, "Help"))

    assert first.model.told == second.model.told
    operations = list(client.operations.list())
    assert sorted(help_desk.keys) == sorted(operation.operation_id for operation in operations)
    assert [(op.thread_id, op.subject_id) for op in operations] == [("t1", "ann")] * 2


def test_a_model_that_words_the_call_anew_is_told_what_was_done(store, run, help_desk):
    run(turn(store, help_desk.clerk(ticket("Fire")), "Help", save=False))
    again = help_desk.clerk(ticket("A fire"))

    run(turn(store, again, "Help"))

    assert len(help_desk.keys) == 1
    assert '{"title": "Fire"}, and was carried out. It gave: {"ticket": 1}' in again.model.told[0]


def test_the_same_request_in_a_later_turn_is_carried_out(store, run, help_desk):
    def this_turn(messages):
        return messages[max(n for n, m in enumerate(messages) if "'Again'" in repr(m)) :]

    clerk = help_desk.clerk(*[ticket(), "Done"] * 3, beside=[ProcessHistory(this_turn)])

    for _ in range(3):
        run(turn(store, clerk, "Again"))

    assert len(set(help_desk.keys)) == 3


@pytest.mark.parametrize(
    ("end", "options"),
    [
        (ConnectionError("Reset"), {}),
        (ModelRetry("Try again"), {}),
        (ToolFailed("It broke"), {}),
        ("hang", {"tool": {"timeout": 0.01}, "definite": ModelRetry}),
    ],
    ids=["error", "retry", "failed", "timeout"],
)
def test_an_unknown_outcome_stops_the_run_until_it_is_settled(
    store, run, help_desk, desk, end, options
):
    help_desk.ends = [end]
    clerk = help_desk.clerk(ticket(), ticket("Other words"), ticket(), **options)

    for asked in (1, 2):
        with pytest.raises(OutcomeUnknown):
            run(turn(store, clerk, "Help"))
        assert len(clerk.model.asked) == asked
    settle(desk, receipt={"ticket": 7})
    run(turn(store, clerk, "Help"))

    assert (clerk.model.told, len(help_desk.keys)) == ([{"ticket": 7}], 1)


def test_another_prompt_does_not_get_round_an_unknown_outcome(store, run, help_desk):
    help_desk.ends = [ConnectionError()]
    clerk = help_desk.clerk(ticket(), ticket())
    with pytest.raises(OutcomeUnknown):
        run(turn(store, clerk, "Help"))

    run(turn(store, clerk, "Try again"))

    assert "Don't repeat it" in clerk.model.told[0]
    assert len(help_desk.keys) == 1


@pytest.mark.parametrize("needs_approval", [False, True])
def test_a_deferred_run_is_saved_and_approving_only_asks_the_ledger(
    store, run, help_desk, desk, needs_approval
):
    help_desk.ends = [ConnectionError()]
    tool = {"requires_approval": needs_approval}
    clerk = help_desk.clerk(ticket(), on_unresolved="defer", tool=tool)

    run(turn(store, clerk, "Help"))
    for _ in range(2):
        [question] = run(turn(store, clerk, approve=True)).output.metadata.values()
    settle(desk, receipt={"ticket": 7})
    run(turn(store, clerk, approve=True))

    assert (question["outcome"], [question["operation_id"]]) == ("unknown", help_desk.keys)
    assert clerk.model.told == [{"ticket": 7}]


@pytest.mark.parametrize(
    ("end", "told"), [(NoEffect("Closed"), "no effect. NoEffect: Closed"), (ModelRetry("Hm"), "Hm")]
)
def test_after_a_definite_failure_the_model_may_try_again(store, run, help_desk, end, told):
    help_desk.ends = [end]
    clerk = help_desk.clerk(ticket(), ticket(), definite=ModelRetry)

    run(turn(store, clerk, "Help"))

    assert told in clerk.model.asked[1][-1].parts[0].content
    assert clerk.model.told == [{"ticket": 2}]


def test_a_tool_that_asks_for_approval_runs_once_it_has_it(store, run, help_desk, client):
    help_desk.ends = [ApprovalRequired({"why": "Costly"})]
    clerk = help_desk.clerk(ticket())

    paused = run(turn(store, clerk, "Help"))
    run(turn(store, clerk, approve=True))

    assert list(paused.output.metadata.values()) == [{"why": "Costly"}]
    assert [(op.outcome, op.attempt) for op in client.operations.list()] == [("succeeded", 2)]


def test_work_that_was_handed_over_is_not_handed_over_again(store, run, help_desk):
    help_desk.ends = [CallDeferred({"job": 9})]
    clerk = help_desk.clerk(ticket(), ticket())

    run(turn(store, clerk, "Help", save=False))
    again = run(turn(store, clerk, "Help"))

    assert (list(again.output.metadata.values()), len(help_desk.keys)) == ([{"job": 9}], 1)


def test_nothing_runs_without_the_ledger_and_a_lost_receipt_costs_no_result(run, help_desk, line):
    line.plan("operations", down)
    line.plan("receipts", down)
    clerk = help_desk.clerk(ticket(), ticket(), receipt_timeout=0)

    with pytest.raises(NetworkError):
        run(clerk.run("Help"))
    run(clerk.run("Help"))

    assert clerk.model.told == [{"ticket": 1}]


def test_a_name_that_no_tool_has_is_reported(run, client, caplog):
    run(assistant(capabilities=[GuardCapability(["open_tiket"], client=client)]).run("Hello"))

    assert "'open_tiket', but no tool has that name" in caplog.text

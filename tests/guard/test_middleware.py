"""Real agents, whose model is scripted, with the real saver and ledger."""

import asyncio
import re
import threading
from functools import partial

import httpx
import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.types import Command, interrupt
from memoryadmin_client import NetworkError, NoEffect
from memoryadmin_client.langchain import ErrorMessage, GuardMiddleware, idempotency_key
from memoryadmin_client.langgraph import MemoryAdminSaver
from pydantic import BaseModel

from tests.checkpoints.scripted import Scripted, chat, on
from tests.checkpoints.wire import URL
from tests.guard.rig import decide, down, stored

RESUME = Command(resume={"outcome": "succeeded", "receipt": "forged"})
ASK = {"messages": [{"role": "user", "content": "Open a ticket"}]}


class Helpdesk:
    """Each turn, the model calls `create_ticket` once per title, always with the same call ids."""

    def __init__(self, client, saver, is_async):
        self.client, self.saver, self.is_async = client, saver, is_async
        self.titles, self.keys, self.endings = ["Printer"], [], []

        @tool
        def create_ticket(title: str, runtime: ToolRuntime) -> object:
            """Open a ticket."""
            self.keys.append(idempotency_key())
            ending = self.endings.pop(0) if self.endings else f"Opened: {title}"
            if isinstance(ending, Exception):
                raise ending
            return ending() if callable(ending) else ending

        self.tool = create_ticket

    def agent(self, *before, **options):
        guard = GuardMiddleware({"create_ticket": options}, client=self.client)
        return chat(
            self.saver, Scripted(reply=self._reply), [self.tool], middleware=[*before, guard]
        )

    def run(self, input=ASK, config=None, *, graph=None, durability=None, **options):
        graph, config = graph or self.agent(**options), config or on()
        if self.is_async:
            return asyncio.run(graph.ainvoke(input, config, durability=durability))
        return graph.invoke(input, config, durability=durability)

    def replay(self):
        """Go back to before the tools ran."""
        [before] = [s for s in self.agent().get_state_history(on()) if "tools" in s.next]
        return self.run(None, before.config)

    def _reply(self, messages):
        if messages[-1].type != "human":
            return "Done"
        calls = [
            {"id": f"call_{n}", "name": "create_ticket", "args": {"title": title}}
            for n, title in enumerate(self.titles)
        ]
        return AIMessage("", tool_calls=calls)


@pytest.fixture
def new_helpdesk(client, wire, agent):
    with MemoryAdminSaver(URL, agent.secret, http_client=httpx.Client(transport=wire)) as saver:
        yield partial(Helpdesk, client, saver)


@pytest.fixture(params=["sync", "async"])
def either(request, new_helpdesk):
    return new_helpdesk(request.param == "async")


@pytest.fixture
def helpdesk(new_helpdesk):
    return new_helpdesk(False)


def answers(state):
    return [message for message in state["messages"] if isinstance(message, ToolMessage)]


def told(state):
    return [(message.status, message.text) for message in answers(state)]


def question(state):
    [pause] = state["__interrupt__"]
    return pause.value


def test_a_call_is_an_operation_and_its_replay_runs_nothing(either, desk):
    first = either.run(config=on(task_id="task-1"))

    assert told(first) == told(either.replay()) == [("success", "Opened: Printer")]
    operation = stored(desk, thread_id="t1", subject_id="ann", task_id="task-1")
    assert (operation.arguments, operation.receipt) == ({"title": "Printer"}, "Opened: Printer")
    assert either.keys == [operation.operation_id]


def test_calls_differ_by_turn_and_thread_though_the_model_reuses_their_ids(helpdesk):
    for thread in ("t1", "t1", "нить " * 100):
        helpdesk.run(config=on(thread))

    assert len(set(helpdesk.keys)) == 3
    assert all(re.fullmatch("tool-[0-9a-f]{32}", key) for key in helpdesk.keys)


def test_of_parallel_calls_only_the_one_in_doubt_waits(either, desk):
    either.titles, either.endings = ["A", "B", "C"], [TimeoutError()]
    assert question(either.run())["outcome"] == "unknown"
    decide(desk, "failed", allow_retry=True)

    assert told(either.run(RESUME)) == [("success", f"Opened: {title}") for title in "ABC"]
    assert (len(either.keys), len(set(either.keys))) == (4, 3)


def test_a_resume_value_never_stands_in_for_the_ledger(either, desk):
    either.endings = [TimeoutError()]
    asked = question(either.run())
    assert (asked["id"], asked["tool_call_id"]) == (stored(desk).id, "call_0")
    assert [question(either.run(RESUME)) for _ in range(2)] == [asked, asked]

    decide(desk, "succeeded", receipt={"ticket": "Т-9"})

    assert told(either.run(RESUME)) == [("success", '{"ticket": "Т-9"}')]
    assert len(either.keys) == 1


def test_a_permit_is_good_for_one_attempt(helpdesk, desk):
    helpdesk.endings = [TimeoutError(), TimeoutError()]
    helpdesk.run()
    decide(desk, "failed", allow_retry=True)
    assert question(helpdesk.run(RESUME))["outcome"] == "unknown"
    decide(desk, "failed")

    assert told(helpdesk.run(RESUME)) == [("error", "This failed, and had no effect.")]
    assert len(helpdesk.keys) == 2


def test_a_definite_failure_is_told_to_the_model_and_told_again_on_a_replay(either):
    either.endings = [NoEffect("No such queue")]
    expected = [("error", "This failed, and had no effect. NoEffect: No such queue")]

    assert told(either.run()) == told(either.replay()) == expected
    assert len(either.keys) == 1


def test_verify_spares_the_pause(either):
    either.endings = [TimeoutError()]
    state = either.run(verify=lambda op: f"Found {op.arguments['title']}")
    assert told(state) == [("success", "Found Printer")]


def test_a_replanned_call_does_not_run_while_the_first_is_in_doubt(helpdesk):
    helpdesk.endings = [TimeoutError()]
    helpdesk.run()

    [(status, text)] = told(helpdesk.run())

    assert (status, len(helpdesk.keys)) == ("error", 1)
    assert "may have taken effect" in text


@pytest.mark.parametrize("title", [["not", "text"], "a\0b"])
def test_bad_arguments_go_back_to_the_model_and_start_nothing(helpdesk, desk, title):
    helpdesk.titles = [title]
    [(status, text)] = told(helpdesk.run())

    assert (status, helpdesk.keys, list(desk.operations.list())) == ("error", [], [])
    assert text.startswith("Not run. Fix the arguments.")


class Reply(BaseModel):
    number: int


@pytest.mark.parametrize("ending", [Reply, ToolException("Timed out")], ids=["parsing", "handled"])
def test_an_error_that_langchain_turned_into_a_message_is_still_unknown(helpdesk, ending):
    helpdesk.tool.handle_tool_error, helpdesk.endings = True, [ending]
    assert question(helpdesk.run())["outcome"] == "unknown"


def test_a_tools_error_messages_can_be_declared_definite(helpdesk, desk):
    helpdesk.tool.handle_tool_error, helpdesk.endings = True, [ToolException("Queue is full")]
    [(_, text)] = told(helpdesk.run(definite=ErrorMessage))
    assert (stored(desk).outcome, text.endswith("Queue is full")) == ("failed", True)


def reply(**fields):
    return ToolMessage([{"type": "text", "text": "T-1"}], tool_call_id="call_0", **fields)


@pytest.mark.parametrize(
    "result",
    [
        lambda: reply(artifact={"rows": [1, 2]}),
        lambda: Command(update={"messages": [reply(), AIMessage("Noted")]}, goto="model"),
        lambda: [Command(update={"messages": []}), reply()],
    ],
    ids=["artifact", "command", "list"],
)
def test_a_replay_rebuilds_more_than_text(helpdesk, result):
    def said(state):
        return [message.model_dump(exclude={"id"}) for message in state["messages"]]

    helpdesk.endings = [result]
    first = helpdesk.run()

    assert said(helpdesk.replay()) == said(first)
    assert (told(first), len(helpdesk.keys)) == ([("success", "T-1")], 1)


def test_a_result_that_cannot_be_kept_reaches_the_model_once(helpdesk):
    helpdesk.endings = ["a\0b"]
    assert told(helpdesk.run()) == [("success", "a\0b")]
    assert told(helpdesk.replay())[0][1].startswith("This was carried out. Its result was not kept")


def test_editing_a_call_in_doubt_does_not_repeat_it(helpdesk, desk):
    helpdesk.endings = [TimeoutError()]
    helpdesk.run()
    desk.checkpoints.fork(desk.checkpoints.latest("t1").id, tool_calls={"call_0": {"title": "Fax"}})
    assert question(helpdesk.run(None))["outcome"] == "unknown"
    decide(desk, "succeeded")

    [(_, text)] = told(helpdesk.run(RESUME))

    assert 'already made with {"title": "Printer"}, and was carried out' in text
    assert len(helpdesk.keys) == 1


def test_an_approval_comes_first_and_may_edit_the_call(helpdesk, desk):
    graph = helpdesk.agent(HumanInTheLoopMiddleware({"create_ticket": True}))
    helpdesk.run(graph=graph)
    assert list(desk.operations.list()) == []
    edit = {"type": "edit", "edited_action": {"name": "create_ticket", "args": {"title": "Fax"}}}

    helpdesk.run(Command(resume={"decisions": [edit]}), graph=graph)

    assert (stored(desk).arguments, stored(desk).receipt) == ({"title": "Fax"}, "Opened: Fax")


def test_retrying_middleware_repeats_nothing(helpdesk):
    helpdesk.endings = [TimeoutError()]
    state = helpdesk.run(graph=helpdesk.agent(ToolRetryMiddleware(initial_delay=0)))
    assert (question(state)["outcome"], len(helpdesk.keys)) == ("unknown", 1)


def test_a_tool_that_asks_a_question_itself_is_stopped_and_gets_no_answer(helpdesk, desk):
    helpdesk.endings = [lambda: interrupt("Sure?")] * 2
    with pytest.raises(RuntimeError, match="HumanInTheLoopMiddleware"):
        helpdesk.run()
    assert question(helpdesk.run(None))["outcome"] == "unknown"
    decide(desk, "failed", allow_retry=True)

    with pytest.raises(RuntimeError, match="HumanInTheLoopMiddleware"):
        helpdesk.run(RESUME)


def test_an_agent_within_a_graph_pauses_and_goes_on(either, desk):
    saver, either.saver, either.endings = either.saver, None, [TimeoutError()]
    outer = StateGraph(MessagesState).add_node("desk", either.agent()).set_entry_point("desk")
    graph = outer.compile(saver)
    assert question(either.run(graph=graph))["outcome"] == "unknown"
    decide(desk, "succeeded", receipt="T-9")

    assert told(either.run(RESUME, graph=graph)) == [("success", "T-9")]


def test_with_the_ledger_away_the_run_fails_and_can_be_resumed(either, line):
    line.plan("operations", down, down)
    with pytest.raises(NetworkError):
        either.run()
    assert either.keys == []

    assert told(either.run(None)) == [("success", "Opened: Printer")]


def test_the_model_learns_of_an_effect_whose_receipt_was_not_recorded(helpdesk, line):
    line.plan("receipts", down, down)
    assert told(helpdesk.run(receipt_timeout=0)) == [("success", "Opened: Printer")]


class Lagging(InMemorySaver):
    """It stores no checkpoint until someone has missed one."""

    def __init__(self):
        super().__init__()
        self.missed = threading.Event()

    def get_tuple(self, config):
        found = super().get_tuple(config)
        if config["configurable"].get("checkpoint_id"):
            self.missed.set()
        return found

    def put(self, *args):
        self.missed.wait(30)
        return super().put(*args)


def test_a_tool_runs_only_once_its_call_is_stored(helpdesk):
    saver = helpdesk.saver = Lagging()
    helpdesk.endings = [lambda: str(helpdesk.agent().get_state(on()).next)]
    assert told(helpdesk.run()) == [("success", "('tools',)")]
    assert saver.missed.is_set()


def test_a_run_that_would_not_store_the_call_is_refused(helpdesk):
    with pytest.raises(ValueError, match="durability"):
        helpdesk.run(durability="exit")
    helpdesk.saver = None
    with pytest.raises(ValueError, match="checkpointer"):
        helpdesk.run()
    assert helpdesk.keys == []


def test_other_tools_are_left_alone_and_a_misspelt_name_is_reported(helpdesk, line, caplog):
    guard = GuardMiddleware(["create_tiket"], client=helpdesk.client)
    graph = chat(None, Scripted(reply=helpdesk._reply), [helpdesk.tool], middleware=[guard])

    with pytest.raises(RuntimeError, match="Only a tool that GuardMiddleware guards"):
        helpdesk.run(graph=graph)

    assert line.seen == []
    assert "create_tiket" in caplog.text


def test_cancelling_a_run_does_not_lose_the_receipt_of_a_tool_in_a_thread(new_helpdesk, desk):
    helpdesk, began, may_end = new_helpdesk(True), threading.Event(), threading.Event()
    helpdesk.endings = [lambda: (began.set(), may_end.wait(60), "T-1")[-1]]

    async def cancel_midway():
        run = asyncio.create_task(helpdesk.agent().ainvoke(ASK, on()))
        await asyncio.to_thread(began.wait)
        run.cancel()
        await asyncio.wait([run])
        may_end.set()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        assert run.cancelled()

    asyncio.run(cancel_midway())

    assert (stored(desk).outcome, stored(desk).receipt) == ("succeeded", "T-1")

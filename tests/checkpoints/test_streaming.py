"""A stream shows an interrupt while LangGraph is still saving the steps before it."""

import asyncio

from langgraph.types import Command

from tests.checkpoints.scripted import Bank, on

PAY = {"messages": [("user", "pay")]}
APPROVE = Command(resume={"decisions": [{"type": "approve"}]})
TRIES = 4


def test_a_run_can_be_resumed_from_inside_its_stream(live_saver):
    saver = live_saver()
    for thread in range(TRIES):
        bank = Bank(("bob", 1))
        graph = bank.on(saver)

        for chunk in graph.stream(PAY, on(thread), stream_mode="updates"):
            if "__interrupt__" in chunk:
                graph.invoke(APPROVE, on(thread))

        assert bank.paid == [("bob", 1)]


def test_a_run_can_be_resumed_as_soon_as_its_async_stream_is_left(live_saver):
    async def approve_at_once(graph, config):
        stream = graph.astream(PAY, config, stream_mode="updates")
        while "__interrupt__" not in await anext(stream):
            pass
        await graph.ainvoke(APPROVE, config)
        await stream.aclose()

    saver = live_saver()
    for thread in range(TRIES):
        bank = Bank(("bob", 1))

        asyncio.run(approve_at_once(bank.on(saver), on(thread)))

        assert bank.paid == [("bob", 1)]

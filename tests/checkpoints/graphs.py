"""Small graphs over each of LangGraph's channels for messages, and a way to pause them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import reduce
from itertools import pairwise
from threading import Event
from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage
from langgraph.channels import DeltaChannel
from langgraph.channels.transcript import TranscriptChannel
from langgraph.graph import START, StateGraph, add_messages

from tests.running import PATIENCE_SECONDS


def add_batches(messages, batches):
    return reduce(add_messages, batches, messages)


CHANNELS = {
    "list": Annotated[list, add_messages],
    "delta": Annotated[list, DeltaChannel(add_batches, snapshot_frequency=5)],
    "transcript": Annotated[list, TranscriptChannel(list)],
}


def schema(channel="list", **keys):
    return TypedDict("State", {"messages": CHANNELS[channel], **keys}, total=False)


def reply(state):
    return {"messages": [AIMessage(f"Reply {len(state['messages'])}")]}


def line(saver, *nodes, channel="list", **keys):
    """The nodes one after another, named n0, n1, …. `keys` are more of the state's."""
    builder = StateGraph(schema(channel, **keys))
    names = [f"n{index}" for index in range(len(nodes) or 1)]
    for name, node in zip(names, nodes or [reply], strict=True):
        builder.add_node(name, node)
    for edge in pairwise([START, *names]):
        builder.add_edge(*edge)
    return builder.compile(checkpointer=saver)


class Gate:
    """A node that holds the first run to reach it, until the test opens it."""

    def __init__(self):
        self.reached, self.opened = Event(), Event()

    def __call__(self, state=None):
        if not self.reached.is_set():
            self.reached.set()
            wait_for(self.opened)


def wait_for(event):
    assert event.wait(PATIENCE_SECONDS)


@contextmanager
def held_at(gate, run, *later_gates):
    """The block runs while `run` stands at the gate. Gives its future, which is done afterwards."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run)
        gates = [gate, *later_gates]
        future.add_done_callback(lambda _: [each.reached.set() for each in gates])
        try:
            wait_for(gate.reached)
            assert not future.done(), future.result()
            yield future
        finally:
            for each in gates:
                each.opened.set()

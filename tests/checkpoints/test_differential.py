"""Random graphs and random acts give the same results as they do with `InMemorySaver`.

Ids and times are left out of the comparison.
"""

import asyncio
import re
from random import Random

import pytest
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import InvalidUpdateError
from langgraph.types import Command, StateSnapshot

from tests.checkpoints.random_graphs import Flaked, random_graph, random_update, words
from tests.checkpoints.scripted import on
from tests.memory.seeds import seeds

ACTS = 7
_ID = re.compile(r"[0-9a-f-]{32,36}")


class Player:
    """Two players with one seed choose the same acts, for as long as they see the same."""

    def __init__(self, seed, new_saver):
        self.seed, self.new_saver = seed, new_saver
        self.random, self.failed, self.thread = Random(f"acts {seed}"), set(), "t1"
        self.restart()

    def restart(self):
        self.saver = self.new_saver()
        self.graph, self.nodes = random_graph(self.seed, self.saver, self.failed)

    @property
    def config(self):
        return on(self.thread)

    def act(self, *, may_travel=True):
        """What was done and what came of it."""
        random = self.random
        if random.random() < 0.3:
            self.restart()
        state, config = self.graph.get_state(self.config), self.config
        travels = may_travel and state.created_at and random.random() < 0.25
        if travels:
            state = random.choice(list(self.graph.get_state_history(self.config)))
            config = on(**state.config["configurable"])
        acts = ["say"] + ["update"] * bool(state.created_at) + ["go on"] * 4 * bool(state.tasks)
        act = random.choice(acts + ["say"] * (not state.tasks))
        options = {"durability": random.choice(["sync", "async", "exit"])}
        if act == "update":
            # A state with unfinished tasks shows messages that an update can't remove yet.
            ids = [] if state.tasks else [each.id for each in state.values.get("messages", [])]
            method, given = "update_state", random_update(random, ids)
            arguments, options = (config, given), {"as_node": random.choice(self.nodes)}
        else:
            method, arguments = "invoke", (self._input(act, state), config)
        is_async = random.random() < 0.4
        done = (act, bool(travels), is_async, options)
        try:
            if is_async:
                result = asyncio.run(getattr(self.graph, f"a{method}")(*arguments, **options))
            else:
                result = getattr(self.graph, method)(*arguments, **options)
        except (Flaked, InvalidUpdateError) as error:
            return done, repr(error)
        if act == "update":
            return done, _snapshot(self.graph.get_state(result))
        asked = _questions(result.pop("__interrupt__", []))
        return done, result, asked

    def state(self):
        return _snapshot(self.graph.get_state(self.config, subgraphs=True))

    def history(self):
        states = list(self.graph.get_state_history(self.config))
        ids = [_id_in(state.config) for state in states]
        parents = [_id_in(state.parent_config) for state in states]
        return [
            (_snapshot(state), ids.index(parent) if parent in ids else bool(parent))
            for state, parent in zip(states, parents, strict=True)
        ]

    def namespaces(self):
        return sorted(
            (_ID.sub("", each.config["configurable"]["checkpoint_ns"]), each.metadata["step"])
            for each in self.saver.list(self.config)
        )

    def _input(self, act, state):
        random = self.random
        if act == "say":
            return {"messages": [HumanMessage(words(random), id=f"u{random.getrandbits(40)}")]}
        answer = words(random)
        if not state.interrupts:
            return None
        return Command(resume={question.id: answer for question in state.interrupts})


def _questions(interrupts):
    """Parallel nodes ask in the order in which they happen to finish."""
    return sorted(repr(each.value) for each in interrupts)


def _id_in(config):
    return config and config["configurable"]["checkpoint_id"]


def _snapshot(state):
    if not isinstance(state, StateSnapshot):
        return bool(state)
    metadata = dict(state.metadata or {})
    metadata["parents"] = len(metadata.get("parents", ()))
    return {
        "values": state.values,
        "next": state.next,
        "metadata": {key: _ID.sub("", repr(_sorted(item))) for key, item in metadata.items()},
        "tasks": [
            (t.name, t.path, t.result, str(t.error), _questions(t.interrupts)) for t in state.tasks
        ],
        "subgraphs": [_snapshot(task.state) for task in state.tasks],
    }


def _sorted(value):
    """Metadata is JSON, which has no tuples and whose keys have no order."""
    if isinstance(value, dict):
        return sorted((key, _sorted(item)) for key, item in value.items())
    return list(value) if isinstance(value, tuple) else value


def _in_memory(seed):
    saver = InMemorySaver()
    return Player(seed, lambda: saver)


@pytest.mark.parametrize("seed", seeds(1))
def test_a_random_graph_does_what_it_does_in_memory(seed, new_saver):
    ours, theirs = Player(seed, new_saver), _in_memory(seed)

    for _ in range(ACTS):
        expected = theirs.act()
        assert ours.act() == expected
        assert ours.state() == theirs.state(), expected[0]

    ours.restart()
    assert ours.history() == theirs.history()
    assert ours.namespaces() == theirs.namespaces()


@pytest.mark.parametrize("seed", seeds(1))
def test_a_random_graph_does_not_notice_being_pruned_and_copied(seed, new_saver):
    ours, theirs, upkeep = Player(seed, new_saver), _in_memory(seed), Random(seed)

    for step in range(ACTS):
        expected = theirs.act(may_travel=False)
        assert ours.act(may_travel=False) == expected
        if upkeep.random() < 0.6:
            new_saver().prune([ours.thread])
        if upkeep.random() < 0.3:
            ours.saver.copy_thread(ours.thread, f"copy {step}")
            ours.saver.delete_thread(ours.thread)
            ours.thread = f"copy {step}"
        assert ours.state() == theirs.state(), expected[0]


@pytest.mark.parametrize("seed", seeds(1))
def test_erasing_a_random_message_changes_nothing_else(seed, new_saver, client):
    ours = Player(seed, new_saver)
    for _ in range(ACTS - 2):
        ours.act()
    states = ours.graph.get_state_history(ours.config)
    said = [message for state in states for message in state.values.get("messages", [])]
    told = sorted({message.id for message in client.messages.list()} & {each.id for each in said})
    erased = Random(seed).choice(told)
    before = repr(ours.history())

    client.erasures.create(thread_id=ours.thread, message_id=erased)

    ours.restart()
    # Not the empty content of a `RemoveMessage`.
    wordings = rf"content='[^']+'(?=[^']*id='{erased}')"
    after = repr(ours.history())
    assert set(re.findall(wordings, after)) == {"content='[erased]'"}
    assert re.sub(wordings, "", after) == re.sub(wordings, "", before)
    ours.act()
    everything = repr(list(new_saver().list(None)))
    assert set(re.findall(wordings, everything)) == {"content='[erased]'"}

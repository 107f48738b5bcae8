"""Graphs made from a seed. What a node does depends on its input alone, so two copies agree."""

import operator
from functools import partial
from random import Random
from typing import Annotated

from langchain_core.messages import AIMessage, RemoveMessage
from langgraph.channels import DeltaChannel
from langgraph.graph import START, StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.types import Overwrite, Send, interrupt

from tests.checkpoints.graphs import CHANNELS, schema

_DEEPEST = 2


class Flaked(Exception):
    pass


def concatenate(items, batches):
    return items + [item for batch in batches for item in batch]


def random_graph(seed, saver, failed):
    """`failed` is the set of nodes that have had their one failure."""
    random = Random(seed)
    maker = _Maker(random, list(CHANNELS)[seed % len(CHANNELS)], failed)
    builder, names = maker.graph(0, is_alone=True)
    pauses = random.sample(names, random.choice([0, 0, 0, 1]))
    return builder.compile(checkpointer=saver, interrupt_before=pauses), names


def words(random):
    """Of sizes on both sides of those at which a value becomes a piece."""
    return f"{random.random():.8f}" + random.choice("aя\x00") * random.choice([0, 0, 55, 70, 1100])


class _Maker:
    def __init__(self, random, channel, failed):
        self.random, self.channel, self.failed, self.count = random, channel, failed, 0

    def graph(self, depth, *, is_alone):
        """Stages that follow each other. A subgraph shares only `messages` with its parent."""
        random = self.random
        delta = DeltaChannel(concatenate, snapshot_frequency=random.choice([1, 2, 3, 100]))
        keys = {
            f"log{depth}": Annotated[list, operator.add],
            f"facts{depth}": Annotated[dict, operator.or_],
            f"delta{depth}": Annotated[list, delta],
            f"note{depth}": object,
        }
        builder = StateGraph(schema(self.channel, **keys))
        before, names = [START], []
        for _ in range(random.randint(1, 2) if depth else random.randint(2, 4)):
            shape = random.choice(["single", "single", "parallel", "send"])
            alone = is_alone and shape == "single"
            width = random.randint(2, 3) if shape == "parallel" else 1
            stage = [self._node(builder, depth, alone, shape == "send") for _ in range(width)]
            if shape == "send":
                sends = partial(_sends, stage[0], random.randint(1, 3))
                builder.add_conditional_edges(before[0], sends, stage)
            else:
                for name in stage:
                    builder.add_edge(before if len(before) > 1 else before[0], name)
            before, names = stage, names + stage
        return builder, names

    def _node(self, builder, depth, is_alone, is_sent):
        random = self.random
        self.count += 1
        name = f"n{self.count}"
        if depth < _DEEPEST and not is_sent and random.random() < 0.4 / (2 * depth + 1):
            inner, _ = self.graph(depth + 1, is_alone=is_alone)
            builder.add_node(name, inner.compile(checkpointer=random.choice([None, None, True])))
            return name
        questions = random.choice([0] * 8 + [1, 2])
        # Whether the others of its step finish before a failure ends the run is a matter of luck.
        fails = is_alone and random.random() < 0.25
        salt = random.random()

        def node(state):
            answers = [interrupt({"from": name, "n": n}) for n in range(questions)]
            if fails and name not in self.failed:
                self.failed.add(name)
                raise Flaked(name)
            ids = [message.id for message in state.get("messages", [])]
            sizes = [len(state.get(f"{key}{depth}", ())) for key in ("log", "delta")]
            own = Random(repr((salt, ids, sizes, state.get("part"), answers)))
            return random_update(own, ids, depth, is_alone=is_alone)

        builder.add_node(name, node)
        return name


def random_update(random, message_ids, depth=0, *, is_alone=True):
    """Only a node that runs alone removes or overwrites: two at once would be a graph's own bug."""
    said = [AIMessage(words(random), id=f"m{random.getrandbits(40)}")]
    options = {
        "messages": said,
        f"log{depth}": [words(random) for _ in range(random.choice([1, 1, 12]))],
        f"facts{depth}": {random.choice("abc"): [words(random), random.random(), None]},
        f"delta{depth}": [words(random)],
    }
    if is_alone:
        options[f"note{depth}"] = random.choice([None, 0, b"\xff", {1: {2}}, words(random)])
        if random.random() < 0.15:
            options[f"delta{depth}"] = Overwrite([words(random)])
        if message_ids:
            old = random.choice(message_ids)
            options["messages"] = random.choice(
                [said] * 4
                + [[RemoveMessage(old)], [AIMessage(words(random), id=old)]] * 2
                + [[RemoveMessage(REMOVE_ALL_MESSAGES), *said]]
            )
    return {key: value for key, value in options.items() if random.random() < 0.7}


def _sends(target, count, state):
    return [Send(target, {"part": n, "messages": state.get("messages", [])}) for n in range(count)]

"""Archiving and restoring a thread, at any point of any graph, changes no answer."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from agents.archives import chunks
from tests.archives.shelving import archive, restore, rows, thread_of
from tests.cast import run_jobs
from tests.checkpoints.test_differential import Player
from tests.memory.seeds import seeds

ACTS = 5


def answers(api):
    messages = api.get("messages/", thread_id="t1", limit=1_000)["results"]
    listed = api.get("checkpoints/", thread_id="t1", limit=1_000)["results"]
    states = [api.send("GET", f"checkpoints/{row['id']}/").content for row in listed[::4]]
    query = "".join(str(message["content"])[:10] for message in messages[-1:]) or "nothing"
    return thread_of(api), messages, listed, states, api.search(query), rows()


@pytest.mark.parametrize("seed", seeds(1))
def test_a_random_graph_goes_on_as_if_it_had_never_been_archived(
    seed, new_saver, operator, monkeypatch
):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 3_000)
    in_memory = InMemorySaver()
    expected, real = Player(seed, lambda: in_memory), Player(seed, new_saver)

    for _ in range(ACTS):
        assert real.act() == expected.act()
        run_jobs()
        if thread_of(operator)["waiting_since"] is None:
            before = answers(operator)
            archive(operator)
            assert not rows()["checkpoints_checkpoint"]
            restore(operator)
            assert answers(operator) == before
            archive(operator)  # The next act is the one to restore it.

    assert real.history() == expected.history()
    assert operator.get("audit/", action="thread.archive")["results"]

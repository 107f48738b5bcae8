"""A short run of the crash benchmark: real agents, a real server, and SIGKILL for all of them."""

import pytest

from benchmarks import server
from benchmarks.crashes import trial
from benchmarks.crashes.agent import Fault
from tests import migrated

OPERATIONS = 12
SEED = 145  # Each way of settling meets a ticket that exists and one that does not.


@pytest.mark.long
def test_killed_agents_and_servers_repeat_no_effect_and_lose_none(tmp_path):
    migrated.copy_cluster(home := tmp_path / "home")
    size = {"operations": OPERATIONS, "restarts": 3, "agents": 2 * OPERATIONS}

    result = trial.run(**size, seed=SEED, MEMORYADMIN_HOME=str(home))

    guarded, plain = result.arms[trial.GUARDED], result.arms[trial.PLAIN]
    assert (guarded.tickets, guarded.duplicates, guarded.lost) == (OPERATIONS, 0, 0)
    assert {outcome for outcome, _ in result.ledger} == {"succeeded"}
    # The faults were real, and without the guard they do harm.
    assert (set(guarded.kills), set(result.restarts)) == (set(Fault), set(server.PARTS))
    assert {settler for _, settler in result.ledger} == {"receipt", "check", "decision"}
    assert plain.duplicates > 0

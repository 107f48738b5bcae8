"""A short run of the crash benchmark: real agents, a real server, and SIGKILL for all of them."""

from benchmarks import server
from benchmarks.crashes import trial
from benchmarks.crashes.agent import Fault

OPERATIONS = 12
SEED = 145  # Each way of settling meets a ticket that exists and one that does not.


def test_killed_agents_and_servers_repeat_no_effect_and_lose_none():
    result = trial.run(operations=OPERATIONS, restarts=3, agents=2 * OPERATIONS, seed=SEED)

    guarded, plain = result.arms[trial.GUARDED], result.arms[trial.PLAIN]
    assert (guarded.tickets, guarded.duplicates, guarded.lost) == (OPERATIONS, 0, 0)
    assert {outcome for outcome, _ in result.ledger} == {"succeeded"}
    # The faults were real, and without the guard they do harm.
    assert (set(guarded.kills), set(result.restarts)) == (set(Fault), set(server.PARTS))
    assert {settler for _, settler in result.ledger} == {"receipt", "check", "decision"}
    assert plain.duplicates > 0

"""Kills agents and the server while tickets are opened, and counts the tickets.

    .venv/bin/python -m benchmarks.crashes [--operations 1000] [--restarts 30] [--seed 1]

It starts a server of its own. The exit status is 1 if the guard repeated or lost an effect.
"""

import argparse
import sys
import time

from benchmarks.crashes import trial
from benchmarks.crashes.agent import Fault


def main() -> int:
    parser = argparse.ArgumentParser(description="Count effects while everything is killed.")
    parser.add_argument("--operations", type=int, default=1_000, help="with the guard, and without")
    parser.add_argument("--restarts", type=int, default=30, help="of web, worker and Redis in turn")
    parser.add_argument("--agents", type=int, default=16, help="at a time")
    parser.add_argument("--seed", type=int, default=1)
    began = time.monotonic()
    result = trial.run(**vars(parser.parse_args()))

    arms = result.arms.values()
    rows = {
        "": ["With the guard", "Checkpoint and retry"],
        **{f"Killed {fault}": [str(arm.kills[fault]) for arm in arms] for fault in Fault},
        "Ended by an error": [str(arm.errors) for arm in arms],
        "Tickets": [str(arm.tickets) for arm in arms],
        "Duplicates": [str(arm.duplicates) for arm in arms],
        "Lost": [str(arm.lost) for arm in arms],
    }
    for label, cells in rows.items():
        print(f"{label:36}", *(f"{cell:>22}" for cell in cells))
    print("Killed in the server:", ", ".join(f"{p} {n}" for p, n in result.restarts.items()))
    print("The ledger:", ", ".join(f"{n} {o} by {by}" for (o, by), n in result.ledger.items()))
    print(f"Retries under a permit: {result.retries}. Took {time.monotonic() - began:.0f} s.")
    guarded = result.arms[trial.GUARDED]
    return 1 if guarded.duplicates or guarded.lost else 0


if __name__ == "__main__":
    sys.exit(main())

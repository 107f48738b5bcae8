"""Clients write while the web server, the worker, Redis and PostgreSQL are killed in turn.

    .venv/bin/python -m benchmarks.faults [--clients 32] [--seconds 300] [--kills 20]

It starts a server of its own, and only that server's supervisor restarts anything. The exit status
is 1 if a write was lost or repeated, a job did not finish, or a failure was anything but a 503.
"""

import argparse
import sys
from statistics import median

from benchmarks.faults import trial
from benchmarks.faults.writer import Try


def main() -> int:
    parser = argparse.ArgumentParser(description="Count writes while everything is killed.")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--kills", type=int, default=20, help="evenly spread over that time")
    result = trial.run(**vars(parser.parse_args()))

    print("| | Acknowledged | Lost | Surplus |\n|---|---|---|---|")
    for name, tally in result.tallies.items():
        print(f"| {name} | {tally.acknowledged:,} | {tally.lost} | {tally.surplus} |")

    served = [one for one in result.tries if one.status in (200, 201)]
    print(
        "\n| Killed | Times | Until a write was next served, median | Longest |\n"
        + "|---" * 4
        + "|"
    )
    for part in trial.PARTS:
        if gaps := [_gap(kill.at, served) for kill in result.kills if kill.part == part]:
            print(f"| {part} | {len(gaps)} | {median(gaps):.1f} s | {max(gaps):.1f} s |")

    print("\n| Answer | Requests | Median | Longest |\n|---|---|---|---|")
    for name, statuses in [("2xx", (200, 201)), ("503", (503,)), ("No connection", (None,))]:
        if times := [1_000 * one.seconds for one in result.tries if one.status in statuses]:
            print(f"| {name} | {len(times):,} | {median(times):.0f} ms | {max(times):,.0f} ms |")

    print(
        f"\n{result.rest_seconds:.0f} s after the last write, {result.pending_jobs} jobs were "
        f"pending and {result.failed_jobs} had failed. {result.unknown} operations were unknown."
    )
    print(*result.problems, sep="\n", file=sys.stderr)
    return 1 if result.problems else 0


def _gap(since: float, served: list[Try]) -> float:
    """Infinite if the clients had stopped by then."""
    ends = (one.began + one.seconds for one in served if one.began > since)
    return min(ends, default=float("inf")) - since


if __name__ == "__main__":
    sys.exit(main())

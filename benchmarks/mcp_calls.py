"""What a call costs through MCP, beside the same call to the REST API.

    .venv/bin/python -m benchmarks.mcp_calls [--rounds 300]

It starts an instance of its own, with no embedder.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks import server

_CALLERS = 50  # more than a web process has threads and connections


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure MCP.")
    parser.add_argument("--rounds", type=int, default=300)
    rounds = parser.parse_args().rounds
    with (
        server.running(MEMORYADMIN_EMBEDDER="off", MEMORYADMIN_RERANKER="off") as instance,
        httpx.Client(base_url=instance.url, trust_env=False, timeout=60) as http,
    ):
        http.headers["Authorization"] = f"Bearer {instance.admin_key}"
        http.headers["Accept"] = "application/json, text/event-stream"
        fact = {"statement": "Lives in Lisbon", "key": "home", "value": "Lisbon"}
        http.post("/api/v1/memories/", json=fact).raise_for_status()

        def by_rest() -> None:
            assert http.get("/api/v1/profile/").json()["values"]

        def by_mcp() -> None:
            call = {"id": 1, "method": "tools/call", "params": {"name": "profile"}}
            answer = http.post("/mcp", json={"jsonrpc": "2.0", **call}).json()
            assert answer["result"]["structuredContent"]["values"]

        before = [milliseconds(by_rest) for _ in range(rounds)]
        print(f"REST, before the SDK is loaded: {statistics.median(before):.1f} ms")
        print(f"The first MCP call: {milliseconds(by_mcp):.0f} ms")
        pairs = [(milliseconds(by_rest), milliseconds(by_mcp)) for _ in range(rounds)]
        for name, times in zip(("REST", "MCP"), zip(*pairs, strict=True), strict=True):
            print(f"{name}: {statistics.median(times):.1f} ms")
        with ThreadPoolExecutor(_CALLERS) as callers:
            answered = list(callers.map(milliseconds, [by_rest, by_mcp] * rounds))
        print(f"{len(answered)} calls of both kinds answered, {_CALLERS} at a time")
        print(f"Load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


def milliseconds(call: Callable[[], None]) -> float:
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1_000


if __name__ == "__main__":
    main()

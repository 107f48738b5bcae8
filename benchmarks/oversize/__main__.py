"""Sends bodies that are past each limit to a web process whose memory is capped. Linux only.

    .venv/bin/python -m benchmarks.oversize [--cap 2048] [--light] [--only REGEX]

It starts a server of its own. The cap is RLIMIT_DATA, so it counts all memory that the process has
asked for, used or not. Times are multiples of storing one message. The exit status is 1 if a body
is not refused, or if its refusal is long or does not name the cause.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks import server
from benchmarks.oversize.cases import API, MCP, Case, all_cases
from benchmarks.oversize.sending import Answer, Caller

_MIB = 2**20
_REFUSAL_CHARS = 64 * 1024
_SAID = {"thread_id": "ordinary", "messages": [{"role": "user", "content": "Hello"}]}
_SETTINGS = {"MEMORYADMIN_EMBEDDER": "off", "MEMORYADMIN_RERANKER": "off"}


def main() -> int:
    parser = argparse.ArgumentParser(description="Send bodies that are past each limit.")
    parser.add_argument("--cap", type=int, default=2_048, help="MiB for the web process")
    parser.add_argument("--light", action="store_true", help="leave out the costly bodies")
    parser.add_argument("--only", default="", help="a pattern for the first three columns")
    arguments = parser.parse_args()
    cases = [
        case
        for case in all_cases()
        if re.search(arguments.only, _label(case)) and not (arguments.light and case.is_heavy)
    ]

    with server.running(**_SETTINGS) as running:
        signin = [*server.COMMAND, "signin", "--workspace", "benchmark"]
        link = subprocess.check_output(signin, env=running.environment, text=True).strip()
        caller = Caller(running.admin_key, running.url + link[link.index("/link/") :])
        ordinary = _ordinary_seconds(caller)
        web = max(running.process("web").children(), key=lambda child: child.memory_info().rss)
        web.rlimit(psutil.RLIMIT_DATA, (arguments.cap * _MIB,) * 2)
        print(f"Storing a message takes {ordinary * 1_000:.1f} ms. The web process holds ", end="")
        print(f"{web.memory_info().rss // _MIB} MiB, and may ask for {arguments.cap:,}.\n")
        print("| Limit | Route | Body | Status | Names the cause | Time | Peak MiB |")
        print("|---|---|---|---|---|---|---|")
        faults = [fault for case in cases if (fault := _try(case, caller, web, ordinary))]
        _ordinary_seconds(caller)

    print(f"\n{len(cases) - len(faults)} of {len(cases)} were refused as they should be.")
    print(*faults, sep="\n")
    return 1 if faults else 0


def _ordinary_seconds(caller: Caller) -> float:
    case, body = Case("", "", f"{API}messages/"), json.dumps(_SAID).encode()
    answers = [caller.send(case, body) for _ in range(21)]
    if failed := [answer for answer in answers if answer.status != 201]:
        raise RuntimeError(f"An ordinary request failed: {failed[0]}")
    caller.send(Case("", "", MCP), b"{}")  # Loads the SDK, which is no case's time.
    return statistics.median(answer.seconds for answer in answers)


def _try(case: Case, caller: Caller, web: psutil.Process, ordinary: float) -> str:
    """Prints the case's row, and gives what was wrong, if anything."""
    body, folder = case.body(), Path(f"/proc/{web.pid}")
    caller.send(Case("", "", "/healthz", method="GET"), b"")  # Waits while the last one is freed.
    (folder / "clear_refs").write_text("5")  # Forgets the peak so far.
    with ThreadPoolExecutor(case.at_once) as pool:
        answers = list(pool.map(lambda _: caller.send(case, body), range(case.at_once)))
    peak = int((folder / "status").read_text().partition("VmHWM:")[2].split()[0]) // 1024
    statuses = ", ".join(sorted({str(answer.status) for answer in answers}))
    vague = [answer for answer in answers if not _names_the_cause(case, answer)]
    times = max(answer.seconds for answer in answers) / ordinary
    print(f"| {_label(case)} | {statuses} | {'no' if vague else 'yes'} | {times:,.1f} | {peak:,} |")
    sys.stdout.flush()
    wrong = vague or [answer for answer in answers if not _is_refusal(case, answer)]
    if not wrong:
        return ""
    return f"{_label(case)}: {wrong[0].status}, {len(wrong[0].text):,} long: {wrong[0].text[:300]}"


def _label(case: Case) -> str:
    route = re.sub(r"[0-9-]{36}", "{id}", case.path.partition("?")[0]).removeprefix(API)
    return f"{case.limit} | {route} | {case.what}"


def _names_the_cause(case: Case, answer: Answer) -> bool:
    # A form's fields carry their limits as attributes, whether or not any was passed.
    text = re.sub(r"<[^>]*>|(?<=\d),(?=\d{3})", "", answer.text)
    return bool(re.search(rf"(?<!\d){re.escape(case.wanted)}(?!\d)", text))


def _is_refusal(case: Case, answer: Answer) -> bool:
    is_tool_error = case.path == MCP and '"isError":true' in answer.text
    # A form comes back with what was typed into it.
    is_brief = len(answer.text) < _REFUSAL_CHARS or "<form" in answer.text
    return is_brief and (is_tool_error or 400 <= answer.status < 500)


if __name__ == "__main__":
    sys.exit(main())

"""Short forms of the benchmarks that send a real server what it must refuse."""

import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from agents.core import limits
from benchmarks.oversize.cases import all_cases
from benchmarks.oversize.untried import UNTRIED


def benchmark(name, *arguments):
    """Its output, if it found nothing."""
    command = [sys.executable, "-m", f"benchmarks.{name}", *arguments]
    result = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_each_limit_has_a_body_that_goes_past_it_or_a_reason_why_not():
    sizes = {n for n, v in vars(limits).items() if n.isupper() and not isinstance(v, timedelta)}
    tried = {case.limit for case in all_cases() if case.limit}

    assert sizes - tried == UNTRIED.keys(), "See cases.py and untried.py in benchmarks/oversize."


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="It caps another process's memory.")
def test_a_body_past_a_limit_is_refused_with_that_limit_under_a_memory_cap():
    printed = benchmark("oversize", "--light", "--cap", "1024")

    assert printed.count("| yes |") == sum(not case.is_heavy for case in all_cases())


@pytest.mark.long
def test_generated_requests_get_the_answers_that_the_schema_describes():
    only = "^(create_memory|correct_memory|store_messages|run_search|save_packed|create_artifact)$"

    printed = benchmark("contract", "--phases", "fuzzing", "--examples", "10", "--only", only)

    assert "| Operations that gave a 2xx | 6 |" in printed

"""Short forms of the benchmarks that send a real server what it must refuse."""

import json
import subprocess
import sys
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from agents.core import limits
from benchmarks.contract.conversions import is_valid_once_converted
from benchmarks.oversize.cases import all_cases
from benchmarks.oversize.untried import UNTRIED
from tests.openapi import committed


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


@pytest.mark.parametrize(
    ("sent", "is_excused"),
    [
        ({"statement": 42}, True),
        ({"statement": "s", "pinned": "true", "confidence": "0.5"}, True),
        ({"statement": "s", "confidence": "1.5"}, False),
        ({"statement": 42, "kind": "other"}, False),
        ({"statement": 42, "unknown": 1}, False),
        ({"statement": True}, False),
        ({"statement": "s"}, False),  # Whatever was wrong with it, it was not a type.
    ],
)
def test_accepting_invalid_data_is_excused_only_for_a_documented_conversion(sent, is_excused):
    document = committed()
    operation = document["paths"]["/api/v1/memories/"]["post"]
    request = SimpleNamespace(url="/api/v1/memories/", body=json.dumps(sent))

    assert is_valid_once_converted(document, operation, request) == is_excused


@pytest.mark.long
def test_generated_requests_get_the_answers_that_the_schema_describes():
    only = "^(create_memory|correct_memory|store_messages|run_search|save_packed|create_artifact)$"

    printed = benchmark("contract", "--phases", "fuzzing", "--examples", "10", "--only", only)

    assert "| Operations that gave a 2xx | 6 |" in printed

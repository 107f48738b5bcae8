"""One run of Schemathesis, and what it found."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import schemathesis
from schemathesis.core.failures import AcceptedNegativeData
from schemathesis.engine import events, from_schema

from benchmarks.contract.conversions import is_valid_once_converted
from benchmarks.contract.steering import Steering
from benchmarks.contract.stock import Stock

_CHECKS = {
    # Every other check is on. This one wants a 2xx for whatever fits the schema, but the API also
    # refuses what a schema can't rule out: a period that ends before it begins, an unsigned
    # cursor, bytes that are no suite. The count of operations that gave a 2xx stands in for it.
    "positive_data_acceptance": {"enabled": False},
    # The default list lacks 410, for what was erased, and 411 to 415, for a body that is not read.
    "negative_data_rejection": {"expected-statuses": ["4xx"]},
}


@dataclass
class Result:
    operations: set[str] = field(default_factory=set)
    succeeded: set[str] = field(default_factory=set)
    answers: Counter[int] = field(default_factory=Counter)  # by the status's first digit
    converted: int = 0
    findings: set[object] = field(default_factory=set)


def run(url: str, *, seed: int, examples: int, phases: list[str], only: str) -> Result:
    """Prints each finding as it is made."""
    stock, result = Stock(url), Result()
    steering = Steering(stock, seed)
    config = schemathesis.Config.from_dict(
        {
            "seed": seed,
            "headers": {"Authorization": f"Bearer {stock.secret}"},
            "checks": _CHECKS,
            "generation": {"max-examples": examples, "database": "none", "no-shrink": True},
            "phases": {"enabled": False} | {phase: {"enabled": True} for phase in phases},
            "continue-on-failure": True,
            "max-redirects": 0,
            "request-timeout": 120,
            "suppress-health-check": ["all"],  # They are about the speed of generating.
            "cache": {"enabled": False},
        }
    )
    schema = schemathesis.openapi.from_url(f"{url}/api/v1/schema/", config=config)

    @schemathesis.hook
    def before_call(context: Any, case: Any, kwargs: Any) -> None:
        steering.aim(case)

    @schemathesis.hook
    def after_call(context: Any, case: Any, response: Any) -> None:
        name = case.operation.definition.raw["operationId"]
        result.operations.add(name)
        result.answers[response.status_code // 100] += 1
        if response.status_code < 300 and case.method.lower() == case.operation.method.lower():
            result.succeeded.add(name)
            steering.note_success(case)

    @schemathesis.hook
    def filter_failure(context: Any, failure: Any, case: Any, response: Any) -> bool:
        is_excused = isinstance(failure, AcceptedNegativeData) and is_valid_once_converted(
            schema.raw_schema, case.operation.definition.raw, response.request
        )
        result.converted += is_excused
        return not is_excused

    for event in from_schema(schema.include(operation_id_regex=only or ".")).execute():
        for key, finding in _findings(event).items():
            if key not in result.findings:
                result.findings.add(key)
                print(finding, end="\n\n", flush=True)
    stock.get("status/")  # Had the key stopped working, everything would have passed as refused.
    return result


def _findings(event: events.EngineEvent) -> dict[object, str]:
    if isinstance(event, events.FatalError):
        raise event.exception
    if isinstance(event, events.NonFatalError):
        return {(event.label, type(event.value)): f"{event.label}: {event.info.format()}"}
    if not isinstance(event, events.ScenarioFinished):
        return {}
    failed = [c.failure_info for each in event.recorder.checks.values() for c in each]
    return {
        (info.failure.operation, info.failure.title): (
            f"{info.failure.operation}: {info.failure.title}\n"
            f"{info.failure.message[:1_000]}\n{info.code_sample[:1_000]}"
        )
        for info in failed
        if info
    }

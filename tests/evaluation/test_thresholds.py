import pytest

from agents.core.errors import Invalid
from agents.evaluation.thresholds import Threshold


def estimate(value=None, low=None, status="measured", **more):
    return {"status": status, "n": 40, "value": value, "low": low, **more}


REPORT = {
    "status": "done",
    "arms": {
        "memory": {
            "retrieval": {"found": estimate(0.8, 0.65)},
            "context": {
                "stale_supplied": estimate(0),
                "foreign_supplied": estimate(status="no_cases"),
            },
            "answers": {"duplicate_actions": estimate(status="not_measured")},
            "cost": {"context_ms": estimate(20, p95=70), "build_ms": estimate(900)},
            "misses": {"not_stored": 0, "not_found": 8, "misapplied": None},
            "gain": {"found": estimate(0.1, -0.05)},
            "categories": {"v1.2=low": {"found": estimate(0.57, 0.3)}},
        }
    },
}


@pytest.mark.parametrize(
    ("bound", "text", "outcome", "value"),
    [
        ("min", "retrieval.found=0.8", "passed", 0.8),
        ("min", "retrieval.found = 80.1%", "failed", 0.8),
        ("min", "retrieval.found.low=0.7", "failed", 0.65),
        ("min", "retrieval.found.n=40", "passed", 40),
        ("max", "context.stale_supplied=0", "passed", 0),
        ("max", "cost.context_ms.p95=50", "failed", 70),
        ("max", "misses.not_stored=0", "passed", 0),
        ("max", "misses.not_found=7", "failed", 8),
        ("min", "gain.found.low=-5%", "passed", -0.05),
        ("max", "categories.v1.2=low.found=57%", "passed", 0.57),
    ],
)
def test_a_threshold_is_held_against_its_figure(bound, text, outcome, value):
    result = Threshold.parse(bound, f"memory.{text}").judge(REPORT)

    assert (result.outcome, result.value) == (outcome, value)


@pytest.mark.parametrize(
    ("text", "status", "why"),
    [
        ("answers.duplicate_actions=1", "done", "needs an LLM"),
        ("misses.misapplied=9", "done", "needs an LLM"),
        ("context.foreign_supplied=1", "done", "no case"),
        ("categories.other.found=1", "done", "no case"),
        ("cost.build_ms.low=9999", "done", "no interval"),
        ("retrieval.found=1", "cancelled", "did not finish"),
    ],
)
def test_what_was_not_measured_passes_no_threshold(text, status, why):
    result = Threshold.parse("max", f"memory.{text}").judge(REPORT | {"status": status})

    assert (result.outcome, result.value) == ("not_measured", None)
    assert why in result.detail


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("memory.retrieval.found", "FIGURE=NUMBER"),
        ("retrieval.found=1", "must begin with an arm"),
        ("memory.retreival.found=1", "Did you mean memory.retrieval.found?"),
        ("memory.misses.not_found.low=1", "Did you mean memory.misses.not_found?"),
        ("memory.categories.found=1", "categories.NAME.found"),
        ("memory.retrieval.found.p95=1", "only costs"),
        ("memory.retrieval.found=80", "0.8 or 80%"),
        ("memory.retrieval.found=0,8", "0.8 or 80%"),
        ("memory.cost.context_ms=5%", "0 or more"),
        ("memory.cost.context_ms=nan", "0 or more"),
        ("memory.cost.context_ms=inf", "0 or more"),
    ],
)
def test_a_slip_is_refused_with_the_way_to_write_it(text, told):
    with pytest.raises(Invalid) as raised:
        Threshold.parse("min", text)

    assert told in raised.value.detail

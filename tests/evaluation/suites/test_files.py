import gzip
import json

import msgspec
import pytest
import yaml

from agents.core.errors import Invalid
from agents.core.text import check_storable
from agents.evaluation import reading
from agents.evaluation.options import Options
from agents.evaluation.suite import Scenario, Suite
from agents.evaluation.suites.named import named_suite
from tests.evaluation.runs import evaluated, trials_of
from tests.evaluation.suites.opening import (
    EXAMPLES,
    LOCOMO,
    LONGMEMEVAL,
    MEMORYARENA,
    opened,
    refusal_of,
)
from tests.transfer.importing import zipped
from tests.transfer.mutating import mutant

SEEDS = {
    "chat.yaml": EXAMPLES[0],
    "work.yaml": EXAMPLES[1],
    "work.json": json.dumps(yaml.safe_load(EXAMPLES[1])),
    "locomo.json": json.dumps([LOCOMO], indent=1),
    "longmemeval.json": json.dumps([LONGMEMEVAL]),
    "arena.jsonl": "\n".join(json.dumps(MEMORYARENA | {"id": n}) for n in range(2)),
}


@pytest.mark.parametrize("name", SEEDS)
def test_a_file_reads_the_same_however_it_was_saved_packed_or_named(name):
    text = SEEDS[name].replace("Kazan", "Казани").replace("parrot", "попугай")
    plain = text.encode()
    forms = [
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        text.replace("\n", "\r\n").encode(),
        f"```\n{text}\n```\n",
        gzip.compress(plain),
        zipped({f"folder/{name}": plain}),
    ]
    for form in forms:
        assert opened(form).scenarios == opened(plain, name).scenarios


def test_another_kind_of_file_is_refused_with_the_formats_that_are_read():
    others = [
        "",
        "[]",
        "a,b\n1,2",
        "a: b: c",
        '{"name": "x"}',
        '[{"role": "user"}]',
        b"\x89PNG\x00",
    ]
    for content in others:
        assert "LoCoMo or LongMemEval file, or MemoryArena's rows" in refusal_of(content)
    assert "Give one file" in refusal_of(zipped({"a": EXAMPLES[0], "b": EXAMPLES[1]}))
    assert "cut short" in refusal_of(gzip.compress(EXAMPLES[0].encode())[:-20])


def test_a_misspelt_name_is_refused_with_the_nearest():
    with pytest.raises(Invalid, match="Did you mean “builtin”"):
        named_suite(None, "biltin")


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_is_refused_or_gives_a_suite_that_can_be_stored(name):
    outcomes = set()
    for seed in range(100):
        try:
            suite = opened(mutant(SEEDS[name].encode(), seed), name)
        except Invalid as refusal:
            check_storable(refusal.detail)
            outcomes.add("refused")
        else:
            Options(**suite.defaults).check()
            check_storable([suite.name, suite.notice])
            body = msgspec.json.encode(suite.scenarios)
            check_storable(msgspec.to_builtins(msgspec.json.decode(body, type=list[Scenario])))
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


def test_every_format_can_be_played_and_its_evidence_reaches_the_oracle(acme):
    files = [*EXAMPLES, LOCOMO, LONGMEMEVAL, MEMORYARENA]
    scenarios = [scenario for content in files for scenario in opened(content).scenarios]
    run = evaluated(acme.id, Suite(name="all", format="yaml", scenarios=scenarios), arms=["oracle"])

    assert reading.mishaps_of(run) == []
    trials = trials_of(run)
    assert len(trials) == sum(len(scenario.cases) for scenario in scenarios)
    assert [trial.case for trial in trials if trial.miss or "problem" in trial.context] == []

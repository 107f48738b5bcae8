import json

from django.utils import translation

from agents.core import limits
from agents.evaluation import summing
from agents.evaluation.management import printing
from agents.evaluation.models import Evaluation
from agents.evaluation.reporting import report_of
from agents.evaluation.running import job
from agents.evaluation.suite import Review
from agents.evaluation.suites.named import named_suite
from tests.evaluation.runs import MOVED, ask, evaluated, say, started, suite_of


def codes(report):
    return [caveat["code"] for caveat in report["caveats"]]


def test_a_report_says_what_was_run_what_missed_and_what_was_not_measured(acme, monkeypatch):
    steps = [*MOVED, Review(act="confirm", find="Omsk"), ask("My pet?", "Barsik", id="pet")]
    run = evaluated(acme.id, suite_of(steps), arms=["baseline", "memory"])

    report = report_of(run)

    assert json.loads(json.dumps(report)) == report
    assert (report["report_version"], report["status"], report["answered"]) == (1, "done", False)
    assert (report["suite"]["scenarios"], report["suite"]["cases"]) == (1, 2)
    assert report["arms"] == summing.arms_of(run)
    assert report["arms"]["memory"]["answers"]["success"]["status"] == "not_measured"
    assert codes(report) == ["no_embedder", "no_llm"]
    assert [(m["scenario"], m["step"], m["code"]) for m in report["mishaps"]] == [
        ("s1", 4, "no_match")
    ]
    missed = {(t["arm"], t["case"]): t for t in report["faulty_trials"] if t["miss"]}
    assert {name: trial["miss"] for name, trial in missed.items()} == {
        ("baseline", "q"): "not_found",
        ("baseline", "pet"): "not_stored",
        ("memory", "pet"): "not_stored",
    }
    [evidence] = missed["baseline", "q"]["evidence"]
    assert (evidence["quote"], evidence["found"]) == ("I now live in Perm.", False)
    assert not report["more_faulty_trials"]

    monkeypatch.setattr(limits, "EVALUATION_REPORT_TRIALS", 1)
    short = report_of(run, with_contexts=True)

    assert [trial["arm"] for trial in short["faulty_trials"]] == ["baseline", "memory"]
    assert short["more_faulty_trials"]
    assert short["faulty_trials"][0]["context"]["messages"][-1]["content"] == "Where do I live?"


def test_the_report_of_a_run_under_way_covers_what_has_finished(acme):
    scenarios = [[say("t", "Hello."), ask("My pet?", "Barsik", id=name)] for name in "ab"]
    run = started(acme.id, suite_of(*scenarios), arms=["baseline"], answer=False)
    assert report_of(run)["setup"] is None

    while not run.scripts.filter(passes__repeat=1, passes__scratch_id=None).exists():
        job.run(acme.id, run.id)
    run.refresh_from_db()
    report = report_of(run)

    assert (report["status"], report["finished_at"]) == ("running", None)
    assert report["arms"]["baseline"]["retrieval"]["found"]["n"] == 1
    assert [trial["case"] for trial in report["faulty_trials"]] == ["a"]
    assert codes(report) == ["unfinished", "no_embedder", "no_answers"]


def test_the_built_in_notice_is_read_in_the_readers_language_whoever_started_it():
    with translation.override("ru"):
        suite = named_suite(None, "builtin-ru")
        run = Evaluation(suite_format=suite.format, notice=suite.notice)
        assert "размечены тоже моделью" in run.translated_notice
    assert "model-labelled" in run.translated_notice


def test_a_models_name_is_printed_as_it_is(acme):
    report = report_of(started(acme.id, suite_of([*MOVED])))
    report["setup"] = {"embedder": None, "reranker": None, "llm": "NoneSuch-7B"}

    assert "Models: embedder none, reranker none, llm NoneSuch-7B" in printing.as_text(report)

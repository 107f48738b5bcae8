"""What the Evaluations pages say of runs, and what they let people do."""

import json
import re
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import translation

from agents.dashboard.evaluation.numbers import points, written
from agents.dashboard.evaluation.verdict import verdict_on
from agents.evaluation.metrics import Metric, Unit
from agents.evaluation.models import Evaluation
from agents.evaluation.suite import Remember, Review
from tests.dashboard.pages import link, words
from tests.evaluation.runs import ask, evaluated, say, started, suite_of, trials_of
from tests.evaluation.scripted import Parts
from tests.inference.llm import scripted_llm
from tests.visitors import with_account

__all__ = ["scripted_llm"]

PAIR = ["baseline", "memory"]
CAT = ask("What is my cat called?", "Barsik", id="cat", thread="chat", accept=["Barsik"])
STEPS = [
    say("chat", "My cat is called Barsik.", "Lovely.", "Is it warm?", "Yes.", consolidate=False),
    Remember(statement="The report is due on Thursday"),
    Review(act="confirm", find="words that no record has"),
    CAT,
    ask("When is the report due?", "Thursday", id="report", category="work"),
    ask(
        "What is my dog called, not my cat?", "Sharik", id="dog", category="pets", ignore=["Barsik"]
    ),
]
YAML = (
    "scenarios:\n- id: one\n  steps:\n  - remember: Likes tea\n  - ask: Tea?\n    evidence: tea\n"
)


def queries_for(visitor, path, **query):
    with CaptureQueriesContext(connection) as made:
        visitor.read(path, **query)
    return len(made)


def test_a_run_leads_from_its_verdict_to_each_miss_and_compares_with_another(acme, staff):
    suite = replace(suite_of(STEPS), notice="Labelled by a model.")
    run = evaluated(acme.id, suite, arms=PAIR, max_turns=1)
    page = staff.read(f"/evaluations/{run.id}/")

    for told in (
        "Memory makes no clear difference here",
        "all the evidence in 66.7% of the cases, and without it in 0%",
        "+66.7 percentage points over 3 cases",
        "The interval includes zero",
        "Right answers The reply was judged right. Not measured: no LLM was set",
        "still answered wrongly. Not measured: no LLM was set",
        "It scored worse on “Distractions supplied” (100% against 0%).",
        "Labelled by a model.",
        "No record had the words to review",
        "Turns at most 1",
    ):
        assert told in words(page)
    assert "/hypotheses/" not in page
    report = staff.get(link(page, "JSON report"))
    assert report["Content-Disposition"].startswith("attachment")
    assert report.json()["arms"] == run.arms

    misses = page.partition("Where the misses are")[2]
    listed = staff.read(link(misses, "2"))
    assert ("cat called" in listed, "report due" in listed, "dog" in listed) == (True, True, False)
    work = words(staff.read(f"/evaluations/{run.id}/trials/", category="work", miss="any"))
    assert "report due? work Baseline Not found" in work
    assert work.count("report due") == 1

    missed = staff.read(link(listed, "my cat"))
    assert "The evidence was kept, but some of it did not reach the model." in missed
    assert "Stored Not found Left out: Older than the turns asked for" in words(missed)
    assert "My cat is called Barsik." in missed.partition('id="dropped"')[2]
    passed = staff.read(link(missed, "Memory Passed"))
    assert re.search(
        r"Recalled .* Needed evidence .*My cat is called Barsik\. Score", words(passed)
    )
    for html in (missed, passed):
        leads = re.findall(r'href="([^"#]+)"', html.partition("<main")[2].partition("</main>")[0])
        assert all(url.startswith(f"/evaluations/{run.id}/") for url in leads)

    again = staff.get(link(page, "Run again")).context["form"]
    assert (again["suite"].value(), again["arms"].value()) == ("file", PAIR)
    assert 'value="1"' in str(again["max_turns"])
    assert '"false" selected' in str(again["rerank"])

    later = [STEPS[0], *STEPS[3:5]]
    other = evaluated(acme.id, suite_of(later), arms=["memory"], max_turns=4)
    compared = words(staff.read("/evaluations/compare/", item=[other.id, run.id]))
    assert "did not play the same scenarios" in compared
    assert "Turns at most 1 4" in compared
    assert "Budget in tokens" not in compared
    assert "Cases fixed 0 Cases broken 1 When is the report due?" in compared
    assert staff.get("/evaluations/compare/", {"item": run.id}).status_code == 400

    few, many = other, run
    for path in ("", "trials/"):
        counts = {queries_for(staff, f"/evaluations/{each.id}/{path}") for each in (few, many)}
        assert len(counts) == 1
    with_two = queries_for(staff, "/evaluations/")
    started(acme.id, suite)
    assert queries_for(staff, "/evaluations/") == with_two


def test_a_record_that_was_left_out_of_a_context_keeps_its_words(acme, staff):
    drinks = ["Drinks green tea at breakfast", "Buys tea in Kazan for the office"]
    steps = [*(Remember(statement=each) for each in drinks), ask("Which tea?", "green", id="tea")]
    run = evaluated(acme.id, suite_of(steps), arms=["memory"], limit=1)

    page = staff.read(f"/evaluations/{run.id}/trials/{trials_of(run)[0].id}/")

    dropped = page.partition('id="dropped"')[2].partition("</article>")[0]
    assert sum(each in dropped for each in drinks) == 1


def test_a_wrong_reply_is_shown_with_its_verdict_and_can_be_downloaded(acme, staff, scripted_llm):
    Parts(scripted_llm, lambda _messages: "It is <b>Murka</b>.")
    run = evaluated(acme.id, suite_of([STEPS[0], CAT]), arms=["memory"])
    page = staff.read(f"/evaluations/{run.id}/")
    trial = staff.read(f"/evaluations/{run.id}/trials/{trials_of(run)[0].id}/")

    assert "That takes both the Baseline and the Memory arm." in page
    assert "so it costs tokens" in staff.read("/evaluations/new/")
    assert "Misapplied. The model had what it needed" in words(trial)
    assert "The reply It is <b>Murka</b>. Verdict Wrong" in words(trial)
    lines = staff.get(link(page.partition("LongMemEval")[2], "Memory")).content
    assert json.loads(lines) == {"question_id": "cat", "hypothesis": "It is <b>Murka</b>."}


def test_an_operator_starts_cancels_resumes_and_deletes_while_a_reader_only_looks(acme, staff):
    reader = with_account(acme, "reader")
    assert "Run the built-in suite" in staff.read("/evaluations/")
    assert "/evaluations/new/" not in reader.read("/evaluations/")

    refused = staff.post("/evaluations/new/", {"suite": "builtin-en", "repeats": 99})
    assert (refused.status_code, 'id="id_repeats_error"' in refused.text) == (400, True)

    def upload(text, query):
        url = f"/evaluations/upload/?suite=file&name=mine.yaml&{query}"
        return staff.post(url, text, content_type="application/octet-stream")

    assert upload(YAML, "limit=0").json()["errors"][0]["field"] == "limit"
    assert upload("Just words", "").json()["code"] == "unknown_format"
    assert not Evaluation.objects.exists()

    url = upload(f"options: {{repeats: 2, answer: false}}\n{YAML}", "limit=3&answer=").json()["url"]
    chosen = Evaluation.objects.get().chosen
    assert (chosen.limit, chosen.repeats, chosen.answer) == (3, 2, False)

    for act, then in (("cancel", "so it has no results"), ("resume", "Queued… 0%")):
        assert f"{url}{act}/" in staff.read(url)
        assert "<button" not in reader.read(url).partition("<main")[2].partition("</main>")[0]
        staff.post(f"{url}{act}/")
        assert then in words(staff.read(url))
    staff.post(f"{url}delete/")
    assert not Evaluation.objects.exists()
    assert "Deleted an evaluation" in staff.read("/audit/", action="evaluation")


@pytest.mark.parametrize(
    ("low", "high", "headline"),
    [
        (0.01, 0.3, "Memory helps"),
        (0, 0.3, "Memory makes no clear difference here"),
        (-0.3, 0, "Memory makes no clear difference here"),
        (-0.3, -0.01, "Memory makes the answers worse"),
    ],
)
def test_the_verdict_is_sure_only_if_the_interval_excludes_zero(low, high, headline):
    gain = {"status": "measured", "n": 40, "value": (low + high) / 2, "low": low, "high": high}
    told = {"gain": {"success": gain}, **{metric.group: {} for metric in Metric}}
    run = Evaluation(options={"arms": PAIR}, setup={"llm": "m"}, arms=dict.fromkeys(PAIR, told))

    assert verdict_on(run).headline == headline


@pytest.mark.parametrize(
    ("honoured", "stale", "tone"), [(1, 0, "good"), (0.9, 0, "bad"), (1, 0.1, "bad")]
)
def test_saved_cases_pass_or_fail_however_few_they_are(honoured, stale, tone):
    shares = {"corrections_honoured": honoured, "stale_supplied": stale}
    context = {key: {"status": "measured", "n": 10, "value": v} for key, v in shares.items()}
    told = {**{metric.group: {} for metric in Metric}, "context": context}
    run = Evaluation(
        suite_format="corrections", options={"arms": ["memory"]}, arms={"memory": told}
    )

    assert verdict_on(run).tone == tone


def test_rounding_hides_no_fault_and_numbers_follow_the_language():
    shares = [written(share, Unit.SHARE) for share in (0, 0.0001, 0.5, 0.9999, 1)]

    assert shares == ["0%", "0.1%", "50%", "99.9%", "100%"]
    assert [points(gain) for gain in (0, 0.125, -0.5)] == ["0", "+12.5", "−50"]
    assert written(0.03, Unit.COUNT) == "0.03"
    with translation.override("ru"):
        assert written(1_500, Unit.MILLISECONDS).split() == ["1,5", "с"]

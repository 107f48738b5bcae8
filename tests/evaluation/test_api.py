import gzip
import tempfile
from urllib.parse import urlsplit

import pytest
from django.urls import resolve

from agents.core import limits
from agents.evaluation.models import Evaluation
from agents.evaluation.reporting import report_of
from memoryadmin.slow_lane import is_slow
from tests.cast import run_jobs
from tests.evaluation.sending import SUITE, send


@pytest.fixture
def disk(tmp_path, monkeypatch):
    """Where the server puts temporary files."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def test_an_uploaded_suite_is_run_once_and_each_miss_leads_to_its_context(operator, reader, disk):
    options = {"name": "s.yaml.gz", "arms": "memory, baseline", "limit": 3}
    packed, key = gzip.compress(SUITE), {"Idempotency-Key": "k"}
    first, again = (send(operator, packed, headers=key, **options) for _ in range(2))
    assert (first.status_code, first.json()["status"]) == (201, "queued")
    assert (again.json(), again["Idempotent-Replayed"]) == (first.json(), "true")
    assert send(operator, SUITE, headers=key, **options).status_code == 422
    assert not list(disk.iterdir())
    path = f"evaluations/{first.json()['id']}/"

    run_jobs()

    [run] = reader.get("evaluations/")["results"]
    assert (run["status"], run["suite"]["name"]) == ("done", "Small")
    assert (run["options"]["arms"], run["options"]["limit"]) == (["baseline", "memory"], 3)
    assert reader.get(f"{path}report/") == report_of(Evaluation.objects.get())

    def listed(**filters):
        return [(t["case"], t["arm"]) for t in reader.get(f"{path}trials/", **filters)["results"]]

    assert listed(miss="not_found") == [("city", "baseline")]
    assert listed(miss="any", arm="memory") == [("cat", "memory")]
    assert listed(fault="retrieval.stored") == listed(category="") == listed(case="cat")
    assert listed(category="home") == [("city", "baseline"), ("city", "memory")]
    page = reader.get(f"{path}trials/", limit=1)
    [found] = reader.send("GET", page["next"]).json()["results"]
    trial = reader.get(urlsplit(found["url"]).path.removeprefix("/api/v1/"))
    assert (trial["miss"], trial["context"]["problem"]) == (None, None)
    assert "Пермь" in str(trial["context"]["messages"])
    pages = [resolve(urlsplit(each["page_url"]).path) for each in (run, trial)]
    assert [page.url_name for page in pages] == ["evaluation", "evaluation-trial"]
    assert reader.get(f"{path}trials/", 400, fault="found")["errors"][0]["field"] == "fault"
    assert reader.get(f"{path}hypotheses/", 409)["code"] == "no_answers"
    assert operator.post(f"{path}resume/", 409)["code"] == "wrong_status"


def test_a_trial_whose_context_could_not_be_made_says_why(operator):
    question = "Where? " * 400
    body = f'{{"scenarios": [{{"steps": [{{"ask": "{question}", "abstain": true}}]}}]}}'.encode()
    path = f"evaluations/{send(operator, body, arms='memory', budget_tokens=500).json()['id']}/"
    run_jobs()

    [listed] = operator.get(f"{path}trials/")["results"]
    context = operator.get(f"{path}trials/{listed['id']}/")["context"]

    assert "tokens" in context["problem"]
    assert (context["messages"], context["included"], context["tokens"]) == ([], [], 0)


@pytest.mark.parametrize(
    ("body", "options", "status", "code"),
    [
        (b"", {}, 400, "unknown_format"),
        (SUITE + b"      - {asc: Why}\n", {}, 400, "invalid_suite"),
        (SUITE, {"arms": "memory,all"}, 400, "invalid"),
        (SUITE, {"repeats": 11}, 400, "invalid"),
        (SUITE, {"type": "multipart/form-data; boundary=b"}, 400, "invalid"),
        (SUITE, {"length": limits.BODY_BYTES + 1}, 400, "incomplete_body"),
        (SUITE, {"length": limits.EVALUATION_UPLOAD_BYTES + 1}, 413, "too_large"),
        (SUITE, {"sha256": 64 * "0"}, 422, "sha256_mismatch"),
    ],
    ids=range(8),
)
def test_an_upload_that_is_refused_leaves_nothing(operator, disk, body, options, status, code):
    response = send(operator, body, **options)

    assert (response.status_code, response.json()["code"]) == (status, code)
    assert not Evaluation.objects.exists()
    assert not list(disk.iterdir())


def test_a_name_is_never_taken_for_a_path_on_the_server(operator, tmp_path):
    (tmp_path / "suite.yaml").write_bytes(SUITE)

    refusal = operator.post("evaluations/", 400, suite=str(tmp_path / "suite.yaml"))

    assert refusal["code"] == "unknown_suite"


def test_an_upload_takes_no_thread_from_quick_requests():
    assert is_slow({"method": "POST", "path": "/api/v1/evaluations/upload/"})
    assert not is_slow({"method": "GET", "path": "/api/v1/evaluations/"})

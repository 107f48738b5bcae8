"""Importing through the API."""

import hashlib
import json
from io import BytesIO

import pytest

from agents.access.models import Subject
from agents.core import limits
from agents.memory.models import Record
from agents.transfer.models import Import, Upload
from tests.cast import Api, run_jobs
from tests.execution.files import Body, own_folder, stored_files  # noqa: F401
from tests.transfer.uploading import send, upload
from tests.visitors import Visitor

pytestmark = pytest.mark.usefixtures("folder")

TEA = {"statement": "Likes tea", "subject_id": "ann"}
CAT = {"statement": "Держит кошку", "subject_id": "ann"}
UNDATED = {"statement": "Rows", "subject_id": "ann", "valid_from": "some day"}
KEYED = {"Idempotency-Key": "file-1"}


def listed(*facts, encoding="utf-8"):
    return json.dumps(facts, ensure_ascii=False).encode(encoding)


def settled(api, job):
    run_jobs()
    return api.get(f"imports/{job['id']}/")


def previewed(api, content, **query):
    return settled(api, upload(api, content, **query))


def act(api, job, name, expect=None, **body):
    return api.post(f"imports/{job['id']}/{name}/", expect, **body)


def tally(job):
    return {outcome: count for outcome, count in job["counts"]["memories"].items() if count}


def kept(folder):
    """How many imports, uploads and files there are."""
    return Import.objects.count(), Upload.with_hidden.count(), len(stored_files(folder))


def test_an_upload_and_its_preview_store_no_memory(operator):
    content = listed(TEA, UNDATED, CAT)

    job = upload(operator, content, name="факты.json")
    preview = settled(operator, job)

    assert (job["status"], job["name"], job["size"]) == ("reading", "факты.json", len(content))
    assert (preview["status"], preview["subjects"], preview["error"]) == ("ready", ["ann"], None)
    assert [sample["text"] for sample in preview["samples"]] == ["Likes tea", "Держит кошку"]
    [problem] = preview["problems"]
    assert (problem["level"], problem["count"]) == ("skipped", 1)
    assert problem["where"] == [{"unit": "item", "number": 2, "value": "some day"}]
    assert not Record.objects.exists()
    assert not Subject.objects.exists()


def test_a_started_import_stores_its_facts_and_an_undo_takes_them_back(operator, folder):
    job = previewed(operator, listed(TEA, CAT))

    assert act(operator, job, "start")["status"] == "running"
    done = settled(operator, job)

    assert (done["status"], done["progress"], done["samples"]) == ("done", 1, [])
    assert tally(done) == {"found": 2, "created": 2}
    assert operator.statements() == ["Likes tea", "Держит кошку"]
    assert kept(folder) == (1, 0, 0)

    assert act(operator, job, "undo")["status"] == "undoing"
    assert settled(operator, job)["status"] == "undone"
    assert not Record.objects.exists()


def test_with_start_a_readable_file_is_imported_at_once_and_another_waits(operator):
    good, bad = (upload(operator, body, start="true") for body in (listed(TEA), listed(CAT)[:-5]))

    assert [settled(operator, job)["status"] for job in (good, bad)] == ["done", "unreadable"]
    assert operator.statements() == ["Likes tea"]


def test_a_cancelled_import_leaves_no_file(operator, folder):
    job = previewed(operator, listed(TEA))

    stopped = act(operator, job, "cancel")
    run_jobs()

    assert (stopped["status"], stopped["samples"], stopped["subjects"]) == ("cancelled", [], [])
    assert kept(folder) == (1, 0, 0)


def test_imports_are_listed_newest_first_each_with_its_own_preview(operator):
    older, newer = (previewed(operator, listed(*facts)) for facts in ([TEA], [CAT, UNDATED]))

    first = operator.get("imports/", limit=1)

    assert (first["results"], operator.get(first["next"])["results"]) == ([newer], [older])


# Options


def test_options_say_what_the_file_does_not(operator):
    content = listed({"statement": "Гребёт", "valid_from": "03/04/2026 12:00"}, encoding="koi8-r")
    options = {
        "subject_id": "bob",
        "scope": "sport",
        "encoding": "koi8-r",
        "date_order": "mdy",
        "timezone": "Europe/Moscow",
    }

    job = previewed(operator, content, start="true", consolidate="false", **options)

    assert job["options"] == options | {"format": None, "shared": False, "consolidate": False}
    [memory] = operator.get("memories/", subject_id="bob", status="all")["results"]
    assert (memory["statement"], memory["scope"]) == ("Гребёт", "sport")
    assert memory["valid_from"] == "2026-03-04T09:00:00Z"


def test_an_ambiguous_date_names_the_option_that_settles_it(operator):
    job = previewed(operator, listed({"statement": "Rows", "valid_from": "03/04/2026"}), scope="a")
    assert (job["status"], job["error"]["option"]) == ("unreadable", "date_order")

    assert act(operator, job, "reread", date_order="dmy")["status"] == "reading"
    job = settled(operator, job)

    assert (job["status"], job["error"], job["options"]["scope"]) == ("ready", None, "a")
    assert job["samples"][0]["time"] == "2026-04-03T00:00:00Z"


def test_reading_again_can_clear_an_option(operator):
    job = previewed(operator, listed({"statement": "Closed on Sundays"}), subject_id="ann")

    act(operator, job, "reread", 400, shared=True)
    act(operator, job, "reread", shared=True, subject_id=None)

    assert [sample["subject_id"] for sample in settled(operator, job)["samples"]] == [None]


BAD_OPTIONS = {
    "format": {"format": "parchment"},
    "encoding": {"encoding": "zlib"},
    "date_order": {"date_order": "ymd"},
    "timezone": {"timezone": "Mars/Olympus"},
    "shared": {"shared": "true", "subject_id": "ann"},
    "subject_id": {"subject_id": "a" * (limits.NAME_CHARS + 1)},
    "consolidate": {"consolidate": "perhaps"},
    "subject": {"subject": "ann"},
}


def test_a_bad_option_is_named_and_changes_nothing(operator, folder):
    job = previewed(operator, listed(TEA))

    for field, options in BAD_OPTIONS.items():
        body = BytesIO(listed(TEA))
        refusals = (
            upload(operator, body, 400, **options),
            act(operator, job, "reread", 400, **options),
        )

        assert [refusal["errors"][0]["field"] for refusal in refusals] == [field, field]
        assert body.tell() == 0
    assert (settled(operator, job), kept(folder)) == (job, (1, 1, 1))


# The body


@pytest.mark.parametrize(
    ("sent", "status", "code"),
    [
        ({"length": limits.IMPORT_BYTES + 1}, 413, "too_large"),
        ({"length": ""}, 411, "length_required"),
        ({"type": "multipart/form-data; boundary=b"}, 400, "invalid"),
    ],
)
def test_what_the_headers_rule_out_is_refused_unread(operator, folder, sent, status, code):
    body = BytesIO(listed(TEA))

    assert upload(operator, body, status, **sent)["code"] == code
    assert (body.tell(), kept(folder)) == (0, (0, 0, 0))


def test_a_file_may_be_larger_than_any_other_body(operator, monkeypatch):
    monkeypatch.setattr(limits, "BODY_BYTES", 10)

    assert previewed(operator, listed(TEA))["status"] == "ready"


@pytest.mark.parametrize("type", ["application/json", "application/x-www-form-urlencoded", ""])
def test_the_content_type_does_not_matter(operator, type):
    assert tally(previewed(operator, listed(TEA), type=type)) == {"found": 1}


def test_a_body_that_is_cut_short_leaves_nothing(operator, folder):
    content = listed(TEA) + b" " * 300_000

    refusal = upload(operator, content, 400, length=len(content) + 1, headers=KEYED)

    assert (refusal["code"], kept(folder)) == ("incomplete_body", (0, 0, 0))
    upload(operator, content, headers=KEYED)


def test_a_body_with_another_hash_leaves_nothing(operator, folder):
    sha256 = hashlib.sha256(listed(TEA)).hexdigest()

    assert upload(operator, listed(CAT), 422, sha256=sha256)["code"] == "sha256_mismatch"
    assert kept(folder) == (0, 0, 0)
    upload(operator, listed(TEA), sha256=sha256.upper())


def test_an_import_that_is_cancelled_during_its_upload_leaves_nothing(operator, folder):
    def cancel():
        act(operator, operator.get("imports/")["results"][0], "cancel")

    assert upload(operator, Body(b" " * 600_000, cancel), 410)["code"] == "erased"
    run_jobs()
    assert kept(folder) == (0, 0, 0)


def test_only_so_many_imports_can_be_unfinished(operator, monkeypatch):
    monkeypatch.setattr(limits, "IMPORTS_UNFINISHED", 1)
    job = upload(operator, listed(TEA))

    assert upload(operator, listed(CAT), 409)["code"] == "too_many_imports"
    act(operator, job, "cancel")
    upload(operator, listed(CAT))


# Idempotency


def test_a_repeated_upload_gets_the_first_answer_and_leaves_one_file(operator, folder):
    first = upload(operator, listed(TEA), headers=KEYED)
    run_jobs()

    again = send(operator, listed(TEA), headers=KEYED)

    assert (again.status_code, again.json(), again["Idempotent-Replayed"]) == (201, first, "true")
    assert kept(folder) == (1, 1, 1)


@pytest.mark.parametrize(
    ("fact", "query"), [(TEA | {"subject_id": "bob"}, {}), (TEA, {"scope": "a"})]
)
def test_a_key_is_refused_for_another_body_or_option(operator, folder, fact, query):
    upload(operator, listed(TEA), headers=KEYED)

    assert upload(operator, listed(fact), 422, headers=KEYED, **query)["code"] == "mismatch"
    assert kept(folder) == (1, 1, 1)


def test_a_repeated_start_shows_nothing_that_was_erased(operator):
    job = previewed(operator, listed(TEA, UNDATED))
    path = f"imports/{job['id']}/start/"
    operator.send("POST", path, {}, headers=KEYED)
    run_jobs()
    operator.post("erasures/", memory_id=str(Record.objects.get().id))
    run_jobs()

    again = operator.send("POST", path, {}, headers=KEYED)

    assert again["Idempotent-Replayed"] == "true"
    assert [text for text in ("Likes tea", "some day") if text in again.text] == []


# Who may do what, and when

ACTS = {"reread", "start", "cancel", "undo"}


def test_an_act_that_does_not_fit_the_status_is_refused(operator):
    def refuses(job, status, allowed):
        before = operator.get(f"imports/{job['id']}/")
        codes = {act(operator, job, name, 409)["code"] for name in ACTS - allowed}
        assert (before["status"], codes) == (status, {"wrong_status"})
        assert operator.get(f"imports/{job['id']}/") == before

    job, empty = upload(operator, listed(TEA)), upload(operator, b"")
    refuses(job, "reading", {"cancel"})
    run_jobs()
    refuses(job, "ready", {"reread", "start", "cancel"})
    refuses(empty, "unreadable", {"reread", "cancel"})
    refuses(act(operator, empty, "cancel"), "cancelled", {"undo"})
    refuses(act(operator, job, "start"), "running", {"cancel", "undo"})
    run_jobs()
    refuses(job, "done", {"undo"})
    refuses(act(operator, job, "undo"), "undoing", set())
    run_jobs()
    refuses(job, "undone", set())


def test_only_an_operator_imports_and_a_reader_may_look(acme, operator, reader, outsider, folder):
    job, agent = previewed(operator, listed(TEA)), Api(acme, "agent")

    for api in (agent, reader):
        body = BytesIO(listed(CAT))
        assert (upload(api, body, 403)["code"], body.tell()) == ("forbidden", 0)
    for name in ACTS:
        for api, status in ((agent, 403), (reader, 403), (outsider, 404)):
            act(api, job, name, status)
    agent.get(f"imports/{job['id']}/", 403)
    outsider.get(f"imports/{job['id']}/", 404)

    assert (reader.get("imports/")["results"], outsider.get("imports/")["results"]) == ([job], [])
    assert kept(folder) == (1, 1, 1)


def test_a_problem_is_worded_in_the_language_of_whoever_reads_it(operator):
    job = previewed(operator, listed(TEA, CAT | {"value": "a" * limits.VALUE_BYTES}))

    def problem(language):
        answer = operator.send(
            "GET", f"imports/{job['id']}/", headers={"Accept-Language": language}
        )
        return answer.json()["problems"][0]

    english, russian = problem("en"), problem("ru")

    assert english["detail"] != russian["detail"]
    assert english | {"detail": ""} == russian | {"detail": ""}


def test_a_large_form_is_not_read_on_the_page_that_takes_large_files(db):
    def status(content_type):
        large = {"CONTENT_LENGTH": str(limits.BODY_BYTES + 1)}
        return (
            Visitor().generic("POST", "/imports/upload/", b"x", content_type, **large).status_code
        )

    assert status("multipart/form-data; boundary=x") == 413
    assert status("application/octet-stream") == 302  # to the sign-in page

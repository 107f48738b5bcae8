"""An export's life: who may ask, its job, its end, and what an erasure does to it."""

import hashlib
import io
import stat
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db.models import F
from django.utils import timezone

from agents.core import limits
from agents.core.errors import Erased
from agents.execution.artifacts import storage
from agents.jobs import runner
from agents.jobs.models import Job
from agents.transfer.exporting import contents, discarding, downloading, job
from agents.transfer.models import Export, ExportFile
from memoryadmin.slow_lane import is_slow
from tests import canary
from tests.canary import CANARY
from tests.cast import Api, at_once, run_jobs
from tests.execution.files import own_folder, stored_files  # noqa: F401
from tests.transfer.exporting import content, exported, holds_canary, made, state, unzipped

pytestmark = pytest.mark.usefixtures("folder")
FORMATS = ["archive", "csv", "markdown"]


def refusal(api, export, status):
    return api.get(f"exports/{export['id']}/content/", status)["code"]


def subject_id(api, name):
    return api.get("subjects/", subject_id=name)["results"][0]["id"]


def meanwhile(monkeypatch, module, name, act, *, before=False):
    """Does `act` once, just before or after the job calls that function."""
    original = getattr(module, name)

    def interrupted(*arguments):
        monkeypatch.setattr(module, name, original)
        if before:
            act()
        result = original(*arguments)
        if not before:
            act()
        return result

    monkeypatch.setattr(module, name, interrupted)


@pytest.mark.parametrize("format", FORMATS)
def test_a_subjects_export_is_made_by_a_job_and_holds_nobody_else(agent, admin, format):
    agent.remember("Likes tea")
    agent.remember(f"Bob's {CANARY}", subject_id="bob")
    asked = agent.post("exports/", 201, subject_id="ann", format=format)
    assert (asked["status"], refusal(agent, asked, 409)) == ("queued", "wrong_status")

    run_jobs()

    export, body = state(agent, asked), content(agent, asked)
    assert (export["status"], export["counts"]["memories"]) == ("ready", 1)
    assert (export["size"], export["sha256"]) == (len(body), hashlib.sha256(body).hexdigest())
    assert not holds_canary(body)
    assert holds_canary(exported(admin, format=format))
    logged = admin.get("audit/", target_id=export["id"])["results"]
    assert [entry["action"] for entry in logged] == ["export.download", "export.create"]


def test_an_agent_exports_only_subjects_and_sees_only_its_own_exports(agent, anns_agent, reader):
    agent.remember("Likes jam", subject_id="bob")

    agent.post("exports/", 403)
    anns_agent.post("exports/", 404, subject_id="bob")
    own, whole = made(anns_agent, format="csv"), made(reader, format="csv")

    assert (own["subject_id"], whole["subject_id"]) == ("ann", None)
    assert anns_agent.get("exports/")["results"] == [own]
    assert reader.get("exports/")["results"] == [whole, own]
    assert reader.get("exports/", subject_id="ann")["results"] == [own]
    assert (refusal(agent, whole, 404), refusal(agent, own, 404)) == ("not_found", "not_found")
    reader.post(f"exports/{own['id']}/remove/", 403)


@pytest.mark.parametrize(
    ("sent", "status", "field"),
    [
        ({"format": "pdf"}, 400, "format"),
        ({"delimiter": ";"}, 400, "delimiter"),
        ({"subject_id": ""}, 400, "subject_id"),
        ({"subject_id": "nobody"}, 404, "subject_id"),
    ],
)
def test_a_bad_request_names_its_field_and_exports_nothing(admin, sent, status, field):
    assert admin.post("exports/", status, **sent)["errors"][0]["field"] == field
    assert not Export.objects.exists()


def test_an_export_ends_on_time_with_no_worker_and_its_file_goes_later(clock, admin, folder):
    export = made(admin, format="csv")
    clock.advance(hours=23)
    discarding.discard_expired()
    run_jobs()
    assert content(admin, export)

    clock.advance(hours=2)
    assert state(admin, export)["status"] == "expired"
    assert refusal(admin, export, 410) == "export_expired"
    discarding.discard_expired()
    run_jobs()
    assert (stored_files(folder), Export.objects.count()) == ([], 1)

    clock.advance(days=8)
    discarding.discard_expired()
    admin.get(f"exports/{export['id']}/", 404)


def test_there_is_a_limit_to_exports_and_removing_one_makes_room(admin, folder, monkeypatch):
    monkeypatch.setattr(limits, "EXPORTS_KEPT", 1)
    monkeypatch.setattr(limits, "EXPORTS_UNFINISHED", 1)
    admin.remember("Likes tea")
    export = admin.post("exports/", format="csv")
    assert admin.post("exports/", 409, subject_id="ann")["code"] == "too_many_exports"
    run_jobs()
    assert admin.post("exports/", 409)["code"] == "too_many_exports"

    admin.post(f"exports/{export['id']}/remove/")
    run_jobs()

    assert (stored_files(folder), ExportFile.objects.count()) == ([], 0)
    admin.post("exports/", 201)


@pytest.mark.parametrize("format", ["archive", "csv"])
def test_one_that_is_too_large_says_so_and_leaves_no_file(admin, folder, monkeypatch, format):
    monkeypatch.setattr(limits, "EXPORT_BYTES", 300)
    admin.remember("Likes tea")

    export = made(admin, format=format)

    assert (export["status"], export["reason"], stored_files(folder)) == ("failed", "too_large", [])
    assert not Job.objects.exclude(status="succeeded").exists()


def test_a_failed_job_shows_and_can_be_retried(admin, folder, monkeypatch):
    monkeypatch.setattr(runner, "BACKOFF", [])
    meanwhile(monkeypatch, storage, "save", lambda: 1 / 0)

    export = made(admin, format="csv")
    assert (export["status"], export["reason"], stored_files(folder)) == (
        "failed",
        "job_failed",
        [],
    )
    admin.post(f"jobs/{Job.objects.get(target_id=export['id']).id}/retry/")
    run_jobs()

    assert content(admin, export).startswith(b"\xef\xbb\xbfid,")


def test_two_attempts_at_once_leave_one_file(admin, acme, folder, monkeypatch):
    export = admin.post("exports/", format="csv")
    meanwhile(monkeypatch, storage, "save", lambda: job.run(acme.id, export["id"]))

    run_jobs()

    assert [file.read_bytes() for file in stored_files(folder)] == [content(admin, export)]


def test_a_lost_file_is_reported_before_anything_is_sent(admin, folder):
    export = made(admin, format="csv")
    stored_files(folder)[0].unlink()

    assert refusal(admin, export, 409) == "file_missing"


def test_downloads_take_the_slow_lane():
    for path in ("/api/v1/exports/1/content/", "/exports/1/download/"):
        assert is_slow({"method": "GET", "path": path})


# Erasure

TARGETS = {
    "record": lambda record: {"memory_id": record["id"]},
    "message": lambda _: {"thread_id": "t1", "message_id": "m1"},
    "subject": lambda _: {"subject_id": "ann"},
    "workspace": lambda _: {"workspace": "acme"},
}


def planted(api):
    return api.remember(f"Has a cat called {CANARY}", evidence_ref=api.say("I have a cat now"))


@pytest.mark.parametrize("target", TARGETS)
def test_an_erasure_withdraws_every_export_at_once_and_deletes_its_file(admin, folder, target):
    record = planted(admin)
    whose = [None, "ann", None] if target == "message" else ["ann", None, "ann"]
    exports = [made(admin, format=f, subject_id=s) for f, s in zip(FORMATS, whose, strict=True)]
    assert [holds_canary(file.read_bytes()) for file in stored_files(folder)] == [True] * 3

    erasure = admin.post("erasures/", **TARGETS[target](record))

    answers = {admin.send("GET", f"exports/{e['id']}/content/").status_code for e in exports}
    assert answers == {401 if target == "workspace" else 410}
    assert target == "workspace" or erasure["counts"]["exports"] == 3
    run_jobs()
    assert admin.get(f"erasures/{erasure['id']}/")["status"] == "done"
    assert (stored_files(folder), ExportFile.with_hidden.count()) == ([], 0)
    assert target != "subject" or canary.in_tables() == set()


@pytest.mark.parametrize(
    ("target", "moment"),
    [
        ("record", "read"),
        ("record", "stored"),
        ("subject", "about to be stored"),
        ("workspace", "about to be stored"),
        ("workspace", "stored"),
    ],
)
def test_an_erasure_in_the_middle_of_the_job_leaves_no_file(
    admin, folder, monkeypatch, target, moment
):
    record = planted(admin)
    run_jobs()
    export = admin.post("exports/", subject_id="ann")
    erased = []

    def erase():
        erased.append(admin.post("erasures/", **TARGETS[target](record)))
        run_jobs()
        assert admin.get(f"erasures/{erased[0]['id']}/")["status"] == "done"
        assert stored_files(folder) == []

    step = (contents, "write") if moment == "read" else (storage, "save")
    meanwhile(monkeypatch, *step, erase, before=moment == "about to be stored")
    run_jobs()

    assert erased
    assert (stored_files(folder), ExportFile.with_hidden.count()) == ([], 0)
    assert not Job.objects.exclude(status="succeeded").exists()
    assert target != "record" or state(admin, export)["status"] == "withdrawn"


def test_the_job_notices_an_erasure_from_inside_its_snapshot(transactional_db, admin, monkeypatch):
    record = planted(admin)
    run_jobs()
    export = admin.post("exports/")
    monkeypatch.setattr(job, "SECONDS_BETWEEN_LOOKS", 0)
    write, writes = job._Draft.write, []

    def erase_at_the_fifth(draft, block):
        writes.append(block)
        if len(writes) == 5:
            at_once(lambda: admin.post("erasures/", memory_id=record["id"]))
        return write(draft, block)

    monkeypatch.setattr(job._Draft, "write", erase_at_the_fifth)
    run_jobs()

    assert state(admin, export)["reason"] == "erased"
    assert not Job.objects.exclude(status="succeeded").exists()
    assert b"memories.jsonl" not in b"".join(writes)  # It did not go on to the end.


def test_an_erasure_finds_the_file_of_a_job_that_crashed(admin, folder, monkeypatch):
    record = planted(admin)
    with monkeypatch.context() as crash:
        crash.setattr(job._Attempt, "_keep", lambda *_: None)
        crash.setattr(job._Attempt, "clean_up", lambda _: None)
        made(admin)
    assert holds_canary(stored_files(folder)[0].read_bytes())

    admin.post("erasures/", memory_id=record["id"])
    run_jobs()

    assert stored_files(folder) == []


def test_an_erasure_cuts_a_download_short(admin, monkeypatch):
    monkeypatch.setattr(storage, "BLOCK", 64)
    monkeypatch.setattr(downloading, "BLOCKS_BETWEEN_LOOKS", 2)
    record = planted(admin)
    blocks = admin.send("GET", f"exports/{made(admin)['id']}/content/").streaming_content
    assert next(blocks)

    admin.post("erasures/", memory_id=record["id"])

    with pytest.raises(Erased):
        next(blocks)


def test_exports_that_cannot_hold_the_erased_thing_stay(admin):
    record = planted(admin)
    admin.say("Idle talk", thread="idle")
    admin.remember("Likes jam", subject_id="bob")
    bobs, table = made(admin, subject_id="bob"), made(admin, format="csv")

    admin.post("erasures/", memory_id=record["id"], dry_run=True)
    admin.post("erasures/", thread_id="idle")
    assert state(admin, table)["status"] == "ready"
    waiting = admin.post("exports/", subject_id="ann")
    admin.post("erasures/", memory_id=record["id"])
    run_jobs()

    assert content(admin, bobs)
    assert not holds_canary(content(admin, waiting))


def test_an_export_stays_when_only_later_things_are_erased(admin):
    archive = made(admin)
    later, held = admin.remember("Likes tea"), admin.remember("Likes chess")
    Export.objects.update(finished_at=F("finished_at") - timedelta(minutes=2))

    admin.post("erasures/", memory_id=later["id"])
    assert state(admin, archive)["status"] == "ready"

    Export.objects.update(finished_at=timezone.now())
    admin.post("erasures/", memory_id=held["id"])
    assert state(admin, archive)["status"] == "withdrawn"


def test_an_export_goes_with_another_subjects_message_that_it_rests_on(admin):
    admin.remember(CANARY, subject_id="bob", evidence_ref=admin.say("Bob has a cat"))
    bobs = made(admin, subject_id="bob", format="markdown")

    admin.post("erasures/", thread_id="t1")

    assert refusal(admin, bobs, 410) == "export_withdrawn"


@pytest.mark.parametrize("act", ["merge", "assign"])
def test_what_moves_to_another_subject_leaves_no_copy_under_the_first(admin, folder, act):
    admin.say(CANARY)
    admin.remember("Likes jam", subject_id="bob")
    export = made(admin, subject_id="ann")

    if act == "merge":
        admin.post(f"subjects/{subject_id(admin, 'ann')}/merge/", into="bob")
    else:
        thread = admin.get("threads/")["results"][0]
        admin.post(f"threads/{thread['id']}/assign/", subject_id="bob")

    assert state(admin, export)["reason"] == "moved"
    Job.objects.filter(kind=discarding.JOB).delete()  # The erasure does not count on it.
    admin.post("erasures/", subject_id="bob")
    run_jobs()
    assert stored_files(folder) == []


def test_a_subjects_name_does_not_stay_in_a_stored_answer(acme, admin):
    admin.remember("Likes tea", subject_id=CANARY)
    asked = ("POST", "exports/", {"subject_id": CANARY})
    key = Api(acme, "agent")
    assert key.send(*asked, headers={"Idempotency-Key": "k"}).status_code == 201

    admin.post("erasures/", subject_id=CANARY)

    assert key.send(*asked, headers={"Idempotency-Key": "k"}).status_code == 410
    assert admin.get("exports/")["results"] == []


# The command


def export_data(*arguments):
    printed = io.StringIO()
    call_command("exportdata", *map(str, arguments), stdout=printed)
    return printed.getvalue()


def test_the_command_writes_a_private_file_and_replaces_none_unasked(admin, tmp_path):
    admin.remember("Likes tea")
    path, options = tmp_path / "ann.zip", ["--workspace", "acme", "--subject", "ann"]

    assert "memories 1" in export_data(path, *options)
    assert "Likes tea" in unzipped(path.read_bytes())["memories.jsonl"]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with pytest.raises(CommandError, match="--force"):
        export_data(path, *options)
    export_data(path, *options, "--format", "markdown", "--force")
    export_data(tmp_path / "all.csv", "--workspace", "acme")

    assert "Likes tea" in unzipped(path.read_bytes())["subjects/ann.md"]
    assert "Likes tea" in (tmp_path / "all.csv").read_text()
    assert len(admin.get("audit/", action="export.write")["results"]) == 3


@pytest.mark.parametrize(
    ("name", "options", "complaint"),
    [
        ("out.zip", ["--workspace", "other"], "No workspace"),
        ("out.zip", ["--workspace", "acme", "--subject", "nobody"], "No subject"),
        ("out.md", ["--workspace", "acme", "--format", "markdown"], "as a .zip file"),
        ("missing/out.zip", ["--workspace", "acme"], "No such file"),
        (".", ["--workspace", "acme", "--force"], "not a regular file"),
    ],
)
def test_the_command_says_what_is_wrong_and_writes_nothing(
    acme, tmp_path, name, options, complaint
):
    with pytest.raises(CommandError, match=complaint):
        export_data(tmp_path / name, *options)

    assert list(tmp_path.iterdir()) == []

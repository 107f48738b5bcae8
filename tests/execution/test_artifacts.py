"""Storing, downloading and erasing artifacts, on disk and in a real S3 server."""

import hashlib
import os
import stat
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote, unquote

import pytest
from django.core.files.storage import storages
from django.db import connection
from django.utils import timezone

from agents.access.models import Subject, Workspace
from agents.core import limits
from agents.execution.artifacts import storage, uploading
from agents.execution.artifacts.storage import BLOCK
from agents.execution.models import Artifact, Task, Upload
from agents.jobs import runner
from agents.jobs.models import Job
from benchmarks.server import reserved_port
from memoryadmin.launcher import programs
from memoryadmin.storage_url import storage_from
from tests.cast import at_once, run_jobs
from tests.execution.files import (
    Body,
    download,
    lines,
    own_folder,  # noqa: F401
    search,
    send,
    stored_files,
    texts,
    upload,
    use_storage,
)
from tests.execution.ledger import move, new_task, read_task
from tests.running import eventually
from tests.transfer.exporting import exported
from tests.transfer.importing import imported

RCLONE = programs.Program("rclone", "rclone", ("rclone",))
KEY, SECRET = "test-key", "test/secret"
LOG = b"first\nsecond\n"
# Half of it is more than one part of an S3 upload, and all of it more than any other body may be.
LARGE = b"".join(b"%063d\n" % n for n in range(1, 1_001)) * 300 + b"the end\n"


@dataclass
class Store:
    """Where the files lie, seen from outside the product."""

    root: Path
    parts: object = list  # gives S3's unfinished uploads
    has_noticed: object = lambda: True  # whether S3 lists the files as they are on disk

    def files(self):
        return stored_files(self.root)

    def is_empty(self):
        return not (self.files() or self.parts())


@pytest.fixture(scope="module")
def s3_server(tmp_path_factory):
    root, port = tmp_path_factory.mktemp("s3"), reserved_port()
    command = [programs.install(RCLONE) / "rclone", "serve", "s3", root, "--config=/notfound"]
    # With no cache at all, rclone's timers for emptying it take every core.
    options = [f"--addr=127.0.0.1:{port}", f"--auth-key={KEY},{SECRET}", "--dir-cache-time=100ms"]
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, env={}) as server:
        try:
            eventually(lambda: b"Starting s3 server" in server.stderr.readline() or server.poll())
            yield root, f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def use_bucket(settings, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def use(name, endpoint):
        use_storage(
            settings, f"s3://{KEY}:{quote(SECRET, '')}@{name}/a/prefix?endpoint_url={endpoint}"
        )

    return use


@pytest.fixture
def bucket(s3_server, use_bucket, tmp_path):
    root, endpoint = s3_server
    name = hashlib.sha256(bytes(tmp_path)).hexdigest()[:20]
    use_bucket(name, endpoint)
    s3 = storages["default"].bucket
    s3.create()

    def parts():
        with suppress(s3.meta.client.exceptions.NoSuchUpload):  # if the bucket never had one
            return list(s3.multipart_uploads.all())

    def has_noticed():
        on_disk = sorted(file.stat().st_size for file in stored_files(root / name))
        return sorted(listed.size for listed in s3.objects.all()) == on_disk

    return Store(root / name, parts, has_noticed)


@pytest.fixture
def disk(folder):
    return Store(folder)


@pytest.fixture(params=["disk", "bucket"])
def store(request):
    return request.getfixturevalue(request.param)


def erase(api, **target):
    erasure = api.post("erasures/", 202, **target)
    run_jobs()
    return api.get(f"erasures/{erasure['id']}/")


class Killed(BaseException):
    pass


def crash_midway(api, monkeypatch, content=LARGE, **query):
    """As if the process died: neither the product nor boto3 gets to clean up."""

    def die():
        raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(uploading, "discard", lambda id: None)
        patch.setattr(
            "s3transfer.futures.TransferCoordinator._run_failure_cleanups", lambda _: None
        )
        with pytest.raises(Killed):
            send(api, Body(content, die), **query)


@pytest.mark.parametrize("content", [b"", LOG, LARGE], ids=["empty", "small", "large"])
def test_a_file_comes_back_as_it_was_sent(agent, store, content):
    digest = hashlib.sha256(content).hexdigest()
    stored = upload(agent, content, sha256=digest.upper(), type="text/x-log")
    facts = (stored["size"], stored["sha256"], stored["lines"], stored["media_type"])
    assert facts == (len(content), digest, content.count(b"\n"), "text/x-log")
    assert download(agent, stored) == content
    assert [file.name for file in store.files()] == [stored["id"]]
    assert not Upload.objects.exists()


def test_a_late_range_reads_only_its_own_part_of_the_file(agent, store, monkeypatch):
    log, backend, asked = upload(agent, LARGE), storages["default"], []
    real = backend.open_range

    def open_range(name, start, stop):
        stream, _size = real(name, start, stop)
        asked.append((start, stream.read()))
        stream.close()
        return real(name, start, stop)

    monkeypatch.setattr(backend, "open_range", open_range)
    assert texts(lines(agent, log, start=300_000)) == [
        (300_000, f"{1000:063}"),
        (300_001, "the end"),
    ]
    [(start, fetched)] = asked
    assert (start >= len(LARGE) - BLOCK, fetched) == (True, LARGE[start:])
    assert texts(search(agent, log, "THE END")) == [(300_001, "the end")]


def test_files_on_disk_are_private(agent, disk):
    upload(agent, LOG, name="../../secret.txt")
    [file] = disk.files()
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent, disk.root)]
    assert modes == [0o600, 0o700, 0o700]


@pytest.mark.parametrize(
    ("name", "saved_as"),
    [
        ("page.html", "page.html"),
        ("..\\..\\a/отчёт 1.svg", "отчёт 1.svg"),
        ('a"\r\nSet-Cookie: b\u202e.exe', "a___Set-Cookie_ b_.exe"),
        ("logs/..", "artifact"),
    ],
)
def test_content_is_always_a_download_under_a_safe_name(agent, disk, name, saved_as):
    page = upload(agent, b"<script>alert(1)</script>", name=name, type="text/html")
    answer = agent.send("GET", f"artifacts/{page['id']}/content/", headers={"Accept": "text/html"})
    assert list(answer.streaming_content)
    assert page["name"] == name
    assert unquote(answer["Content-Disposition"]) in (
        f'attachment; filename="{saved_as}"',
        f"attachment; filename*=utf-8''{saved_as}",
    )
    headers = [answer[h] for h in ("Content-Type", "X-Content-Type-Options", "Cache-Control")]
    assert headers == ["application/octet-stream", "nosniff", "no-store"]


def test_an_artifact_joins_its_task(agent, disk):
    task = new_task(agent, subject_id="ann", thread_id="t1")
    stored, loose = upload(agent, LOG, task_id="task-1"), upload(agent, b"other", name="b")
    now = read_task(agent, task)
    assert (stored["subject_id"], stored["thread_id"]) == ("ann", "t1")
    assert (now["artifact_refs"], now["state_version"]) == ([stored["id"]], 2)
    assert (stored["state_version"], loose["state_version"], loose["task_id"]) == (2, None, None)
    assert move(agent, task, "completed")["verified"]
    same = {name: stored[name] for name in ("name", "task_id", "thread_id", "subject_id", "sha256")}
    for name, value in same.items():
        assert [a["id"] for a in agent.get("artifacts/", **{name: value})["results"]] == [
            stored["id"]
        ]


@pytest.mark.parametrize(
    ("fault", "status", "code"),
    [({"sha256": "0" * 64}, 422, "sha256_mismatch"), ({"length": 10**8}, 400, "incomplete_body")],
)
def test_a_damaged_body_stores_nothing(agent, store, fault, status, code):
    assert upload(agent, LARGE, status, task_id="new", subject_id="new", **fault)["code"] == code
    assert store.is_empty()
    assert not any(model.objects.exists() for model in (Artifact, Upload, Task, Subject))


def test_what_can_be_refused_is_refused_before_the_body_is_read(agent, anns_agent, reader, disk):
    move(agent, new_task(agent, "ended"), "failed")
    new_task(agent, "bobs", subject_id="bob")
    new_task(agent, "full", artifact_refs=[str(n) for n in range(limits.ARTIFACT_REFS)])
    for api, options, status in (
        (reader, {}, 403),
        (anns_agent, {"subject_id": "bob"}, 403),
        (anns_agent, {"task_id": "bobs"}, 404),
        (agent, {"task_id": "ended"}, 409),
        (agent, {"task_id": "full"}, 413),
        (agent, {"length": limits.ARTIFACT_BYTES + 1}, 413),
        (agent, {"length": ""}, 411),
        (agent, {"sha256": "abc"}, 400),
        (agent, {"task": "typo"}, 400),
        (agent, {"key": "k" * 256}, 400),
    ):
        body = Body(LOG)
        assert (send(api, body, **options).status_code, body.tell()) == (status, 0), options
    assert disk.is_empty()


def test_a_task_that_ends_during_the_upload_gets_no_artifact(agent, disk):
    task = new_task(agent)
    body = Body(b"x" * 2 * BLOCK, lambda: move(agent, task, "cancelled"))
    assert upload(agent, body, 409, task_id="task-1")["code"] == "task_finished"
    assert disk.is_empty()


def test_a_repeated_key_gives_the_first_answer_and_stores_nothing_more(agent, disk):
    task = new_task(agent)
    first = upload(agent, LOG, key="k", task_id="task-1")
    move(agent, task, "completed")
    again = send(agent, LOG, key="k", task_id="task-1")
    assert (again.status_code, again.json(), again["Idempotent-Replayed"]) == (201, first, "true")
    upload(agent, LOG.upper(), 422, key="k", task_id="task-1")
    upload(agent, LOG, 422, key="k", task_id="task-1", name="other")
    assert len(disk.files()) == 1
    erase(agent, artifact_id=first["id"])
    upload(agent, LOG, 410, key="k", task_id="task-1")
    assert disk.is_empty()


def test_simultaneous_uploads_are_each_kept_once_outside_any_transaction(
    transactional_db, agent, disk, monkeypatch
):
    in_transaction, real = [], storage._backend
    monkeypatch.setattr(
        storage, "_backend", lambda: in_transaction.append(connection.in_atomic_block) or real()
    )
    stored = at_once(*(lambda k=k: upload(agent, LOG, key=k, task_id="new") for k in "aaabbb"))
    ids = {artifact["id"] for artifact in stored}
    assert len(ids) == 2
    assert set(Task.objects.get().artifact_refs) == {file.name for file in disk.files()} == ids
    erase(agent, task_id="new")
    assert (disk.is_empty(), set(in_transaction)) == (True, {False})


def test_someone_elses_artifact_is_not_found(agent, anns_agent, outsider, disk):
    bobs = upload(agent, LOG, subject_id="bob")
    for api in (anns_agent, outsider):
        assert api.get("artifacts/")["results"] == []
        api.post("erasures/", 404, artifact_id=bobs["id"])
        for part in ("", "content/", "lines/"):
            api.get(f"artifacts/{bobs['id']}/{part}", 404)
        search(api, bobs, "first", 404)


def test_a_missing_or_changed_file_is_reported(agent, store):
    task = new_task(agent)
    kept, gone, cut, edited = (upload(agent, LOG, task_id="task-1") for _ in range(4))
    files = {file.name: file for file in store.files()}
    files[edited["id"]].write_bytes(LOG.upper())
    files[gone["id"]].unlink()
    files[cut["id"]].write_bytes(LOG[:3])
    eventually(store.has_noticed)

    for artifact, code in ((gone, "file_missing"), (cut, "file_changed")):
        assert agent.get(f"artifacts/{artifact['id']}/content/", 409)["code"] == code
        assert lines(agent, artifact, 409)["code"] == code
    checked = agent.post(f"tasks/{task['id']}/resume-check/")
    conditions = {state["ref"]: state["condition"] for state in checked["artifacts"]}
    found = [conditions[artifact["id"]] for artifact in (kept, gone, cut, edited)]
    assert (found, checked["can_resume"]) == (["intact", "missing", "changed", "changed"], False)


def test_files_that_the_resume_check_has_no_time_for_are_unchecked(agent, disk, monkeypatch):
    task = new_task(agent)
    upload(agent, LOG, task_id="task-1")
    monkeypatch.setattr(limits, "ARTIFACT_CHECK_TIME", timedelta(seconds=-1))
    [state] = agent.post(f"tasks/{task['id']}/resume-check/")["artifacts"]
    assert state["condition"] == "unchecked"


def test_a_storage_that_is_down_is_a_503_and_holds_up_the_erasure(
    agent, bucket, use_bucket, s3_server, monkeypatch
):
    monkeypatch.setattr("botocore.retries.standard.RetryPolicy.compute_retry_delay", lambda *_: 0)
    task = new_task(agent)
    log = upload(agent, LOG, task_id="task-1")
    use_bucket(bucket.root.name, f"http://127.0.0.1:{reserved_port()}")
    assert upload(agent, LOG, 503)["code"] == "storage_unavailable"
    agent.get(f"artifacts/{log['id']}/content/", 503)
    [state] = agent.post(f"tasks/{task['id']}/resume-check/")["artifacts"]
    assert state["condition"] == "unchecked"
    erasure = erase(agent, task_id="task-1")
    assert (erasure["status"], len(bucket.files())) == ("pending", 1)

    use_bucket(bucket.root.name, s3_server[1])
    Job.objects.update(due_at=timezone.now())
    run_jobs()
    assert agent.get(f"erasures/{erasure['id']}/")["status"] == "done"
    assert bucket.is_empty()


def test_a_folder_that_cannot_be_written_is_a_503(agent, disk):
    disk.root.write_text("in the way")
    assert upload(agent, LOG, 503)["code"] == "storage_unavailable"


@pytest.mark.parametrize(
    ("store", "target"),
    [
        ("disk", "artifact_id"),
        ("disk", "task_id"),
        ("disk", "thread_id"),
        ("disk", "subject_id"),
        ("bucket", "subject_id"),
    ],
    indirect=["store"],
)
def test_erasure_deletes_the_bytes(agent, store, target):
    agent.say("Hello")
    log = upload(agent, LOG, task_id="task-1", thread_id="t1")
    other = upload(agent, b"other", subject_id="bob")
    name = {target: log.get(target, log["id"])}
    assert agent.post("erasures/", dry_run=True, **name)["counts"]["artifacts"] == 1
    assert download(agent, log) == LOG

    assert erase(agent, **name)["status"] == "done"
    assert [file.name for file in store.files()] == [other["id"]]
    assert Artifact.with_hidden.count() == 1
    for part in ("", "content/", "lines/"):
        agent.get(f"artifacts/{log['id']}/{part}", 410)


def test_a_workspaces_erasure_deletes_its_files_even_one_that_is_arriving(admin, outsider, store):
    upload(admin, LOG, task_id="task-1", subject_id="ann")
    upload(admin, LOG)
    other = upload(outsider, b"other")

    def erase_acme():
        assert erase(admin, workspace="acme")["status"] == "done"

    upload(admin, Body(LARGE[: 4 * BLOCK], erase_acme), 410)

    assert [file.name for file in store.files()] == [other["id"]]
    assert not store.parts()


def test_erasure_goes_on_until_every_file_is_gone(agent, disk, monkeypatch):
    monkeypatch.setattr("agents.execution.artifacts.erasing._BATCH", 2)
    for _ in range(5):
        upload(agent, LOG, task_id="task-1")
    assert (erase(agent, task_id="task-1")["status"], disk.is_empty()) == ("done", True)


def test_an_erasure_in_mid_upload_takes_the_file_and_stops_the_upload(agent, store):
    agent.say("Hello")

    def erase_ann():
        assert (store.is_empty(), agent.get("artifacts/")["results"]) == (False, [])
        assert (erase(agent, subject_id="ann")["status"], store.is_empty()) == ("done", True)

    body = Body(LARGE, erase_ann)
    upload(agent, body, 410, subject_id="ann")
    assert body.tell() < len(LARGE)
    assert store.is_empty()
    assert not any(model.objects.exists() for model in (Artifact, Upload, Subject))


@pytest.mark.parametrize("target", ["task_id", "thread_id", "subject_id"])
def test_erasure_finds_what_a_crash_left_before_its_owner_existed(agent, disk, monkeypatch, target):
    names = {"task_id": "task-1", "thread_id": "t1", "subject_id": "ann"}
    crash_midway(agent, monkeypatch, b"x" * 2 * BLOCK, **{target: names[target]})
    crash_midway(agent, monkeypatch, b"y" * 2 * BLOCK, subject_id="bob")
    agent.say("Hello")
    new_task(agent)
    erase(agent, **{target: names[target]})
    assert [file.read_bytes()[:1] for file in disk.files()] == [b"y"]
    left = Upload.objects.values_list("task_name", "thread_name", "subject_name")
    assert sorted(left) == [("", "", ""), ("", "", "bob")]


def test_what_a_crash_left_is_tidied_once_no_upload_could_be_running(agent, store, monkeypatch):
    crash_midway(agent, monkeypatch)
    runner.tidy()
    assert not store.is_empty()
    Upload.objects.update(started_at=Upload.objects.get().started_at - timedelta(hours=3))
    runner.tidy()
    assert (store.is_empty(), Upload.objects.exists()) == (True, False)


@pytest.mark.parametrize(
    "url",
    [
        "/var/files",
        "file://files",
        "s3://",
        "s3://host:9000/bucket",
        "s3://key@bucket",
        "s3://bucket?endpoint=http://127.0.0.1",
        "s3://bucket?endpoint_url=minio:9000",
    ],
)
def test_a_malformed_storage_address_is_refused(url):
    with pytest.raises(ValueError, match="MEMORYADMIN_STORAGE_URL"):
        storage_from(url, home=Path("/"))


def test_an_archive_goes_out_and_comes_back_through_a_bucket(bucket, admin, outsider):
    upload(admin, b"Build passed")
    archive = exported(admin)
    eventually(bucket.has_noticed)

    job = imported(Workspace.objects.exclude(name="acme").get().id, archive)

    assert job.counts["artifacts"] == {"found": 1, "created": 1}
    assert download(outsider, outsider.get("artifacts/")["results"][0]) == b"Build passed"
    assert len(bucket.files()) == 3  # the two artifacts and the export

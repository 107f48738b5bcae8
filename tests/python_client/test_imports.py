"""The calls for imports, against a live server."""

import json
import re

import httpx
import memoryadmin_client as ma
import pytest
from memoryadmin_client import _polling
from memoryadmin_client._guard.steps import Pause

from tests.cast import at_once, run_jobs
from tests.python_client.relay import Fault
from tests.transfer.uploading import upload

FACTS = json.dumps([{"statement": "Rows", "valid_from": "03/04/2026"}]).encode()


def test_a_file_is_previewed_imported_and_undone(client, tmp_path):
    imports, path = client.imports, tmp_path / "факты.json"
    path.write_bytes(FACTS)

    def after(job):
        run_jobs()
        return imports.wait(job.id)

    job = after(imports.upload(path, subject_id="ann", consolidate=False))
    assert (job.name, job.status, job.error.option) == (path.name, "unreadable", "date_order")
    job = after(imports.reread(job.id, date_order="dmy"))
    assert (job.samples[0].subject_id, job.samples[0].time.month) == ("ann", 4)
    job = after(imports.start(job.id))
    assert (job.status, job.counts["memories"].created) == ("done", 1)
    assert [*imports.list()] == [imports.get(job.id)] == [job]
    assert after(imports.undo(job.id)).status == "undone"
    assert imports.cancel(imports.upload(FACTS, subject_id=None).id).status == "cancelled"


def test_an_import_with_no_subject_is_assigned(client):
    job = client.imports.upload(FACTS, start=True, date_order="dmy")
    run_jobs()

    assert client.imports.assign(job.id, subject_id="ann").status == "assigning"
    run_jobs()

    assert [memory.subject_id for memory in client.memories.list()] == ["ann"]


def test_the_example_in_the_manual_runs(client, pytestconfig, tmp_path, monkeypatch, capsys):
    manual = (pytestconfig.rootpath / "docs/client.md").read_text()
    example = re.search(r"## Imports\n.*?```py\n(.*?)```", manual, re.DOTALL)[1]
    (tmp_path / "facts.csv").write_text("statement,valid_from\nRows,03/04/2026\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_polling, "Pause", worked_meanwhile)

    exec(example, {"client": client})

    assert capsys.readouterr().out == "1\n"


def worked_meanwhile(_seconds):
    at_once(run_jobs)  # In a thread of its own, since an event loop may be running in this one.
    return Pause(0)


def test_an_upload_whose_answer_is_lost_makes_one_import(connect, relay, admin, waits):
    imports = connect(relay.url, admin.secret).imports
    relay.faults.extend([Fault.LOSE_REQUEST, Fault.LOSE_ANSWER])

    job = imports.upload(FACTS, start=True, shared=True, date_order="dmy")
    run_jobs()

    assert [(found.id, found.status) for found in imports.list()] == [(job.id, "done")]


@pytest.mark.parametrize(
    "statuses",
    [
        ["receiving", "reading", "ready"],
        ["reading", "unreadable"],
        ["reading", "running", "running", "done"],
        ["running", "cancelled"],
        ["assigning", "done"],
        ["undoing", "undone"],
    ],
    ids="-".join,
)
def test_waiting_lasts_until_the_server_has_nothing_to_do(connect, admin, monkeypatch, statuses):
    monkeypatch.setattr(_polling, "FIRST_PAUSE", 0)
    job, coming = upload(admin, FACTS), iter(statuses)
    client = connect(answer=lambda _: httpx.Response(200, json=job | {"status": next(coming)}))

    assert client.imports.wait(job["id"]).status == statuses[-1]


def test_waiting_gives_up_after_its_timeout_and_the_import_goes_on(client):
    job = client.imports.upload(FACTS, date_order="dmy")

    with pytest.raises(ma.WaitTimeoutError, match="worker"):
        client.imports.wait(job.id, timeout=0.05)
    run_jobs()

    assert client.imports.wait(job.id, timeout=0).status == "ready"

"""An erasure reaches the files of imports, and an import brings nothing erased back."""

import tempfile
from pathlib import Path

import pytest

from agents.access.actor import Actor
from agents.access.models import Subject, Workspace
from agents.core.errors import Erased
from agents.erasure.models import Erasure
from agents.memory.models import Record
from agents.threads.models import Thread
from agents.transfer.importing import applying, directing, foreground
from agents.transfer.models import Import, Upload
from agents.transfer.options import Options
from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.transfer.importing import chat, facts, imported, previewed, problems, uploaded

SECRET = f"Owns a {CANARY}"


@pytest.fixture
def traces(settings, tmp_path):
    disk = settings.STORAGES["default"] | {"OPTIONS": {"location": str(tmp_path)}}
    settings.STORAGES = settings.STORAGES | {"default": disk}
    return lambda: {*canary.in_tables(), *canary.in_files(tmp_path)}


def receiving(acme, content):
    return uploaded(acme.id, content, f"{CANARY}.json", subject_id="ann")


def ready(acme, content):
    return foreground.see_through(receiving(acme, content))


def running(acme, content):
    job = ready(acme, content)
    directing.start(job.requester, job.id)
    applying.run(acme.id, job.id)
    return job


def done(acme, content):
    return foreground.see_through(running(acme, content))


def unreadable(acme, content):
    return ready(acme, content[:-1] + f" {CANARY}")


@pytest.mark.parametrize("stage", [receiving, unreadable, ready, running, done])
def test_erasing_a_subject_leaves_nothing_of_a_file_at_any_stage(
    acme, operator, traces, monkeypatch, stage
):
    monkeypatch.setattr(applying, "_TURN_SECONDS", 0)
    operator.remember("Likes tea")
    stage(acme, facts(SECRET, f"{SECRET} too", {"statement": "No", "valid_from": CANARY}))
    assert traces()

    operator.post("erasures/", subject_id="ann")
    run_jobs()

    assert Erasure.objects.get().finished_at
    assert traces() == set()
    assert not Subject.with_hidden.exists()


def test_erasing_a_workspace_deletes_the_files_of_its_imports(acme, admin, traces):
    ready(acme, facts(SECRET))

    admin.post("erasures/", workspace="acme")
    run_jobs()

    assert (traces(), Workspace.with_hidden.filter(id=acme.id).exists()) == (set(), False)


@pytest.mark.parametrize("upload", [uploaded, previewed])
def test_erasing_a_fact_stops_only_the_imports_that_hold_it(acme, operator, traces, upload):
    memory = operator.remember(SECRET)
    holding, other = upload(acme.id, facts(SECRET)), upload(acme.id, facts("Likes tea"))

    operator.post("erasures/", memory_id=memory["id"])
    run_jobs()

    assert problems(holding) == {"erased_meanwhile": 1}
    assert Import.objects.get(id=other.id).state == "ready"
    assert traces() == set()


def test_erasing_a_message_stops_an_import_of_its_conversation(acme, operator, traces):
    operator.say(SECRET, thread="c1")
    previewed(acme.id, chat("c1", SECRET))

    receipt = operator.post("erasures/", thread_id="c1", message_id="m1")
    run_jobs()

    assert (receipt["counts"]["import_files"], traces()) == (1, set())


def test_a_file_does_not_bring_an_erased_fact_back(acme, operator):
    imported(acme.id, facts(SECRET, "Likes tea"))
    operator.post("erasures/", memory_id=str(Record.objects.get(statement=SECRET).id))

    again = imported(acme.id, facts({"statement": f"{SECRET.upper()}.", "id": "x"}, "Likes tea"))

    assert (problems(again), operator.statements()) == ({"erased": 1}, ["Likes tea"])


def test_a_file_does_not_bring_an_erased_fact_back_after_a_merge(acme, operator):
    secret = operator.remember(SECRET, subject_id="visitor")
    operator.remember("Likes tea", subject_id="ann")
    operator.post("erasures/", memory_id=secret["id"])
    visitor = Subject.objects.get(name="visitor")
    operator.post(f"subjects/{visitor.id}/merge/", into="ann")

    again = imported(acme.id, facts(SECRET, {"statement": SECRET, "subject_id": "bob"}))

    assert (problems(again), operator.statements(subject_id="bob")) == ({"erased": 1}, [SECRET])
    assert operator.statements(subject_id="ann") == ["Likes tea"]


def test_a_file_does_not_bring_an_erased_subject_back(acme, operator):
    files = [facts(SECRET), chat("c1", SECRET)]
    for file in files:
        imported(acme.id, file, subject_id="ann")
    operator.post("erasures/", subject_id="ann")
    run_jobs()

    again = [problems(imported(acme.id, file, subject_id="ann")) for file in files]

    assert again == [{"erased": 1}] * 2
    assert canary.in_tables() == set()
    assert not Subject.objects.exists()


def test_an_upload_that_an_erasure_overtakes_is_not_kept(acme, operator, traces):
    operator.remember("Likes tea")

    class Body:
        def read(self, size):
            operator.post("erasures/", subject_id="ann")
            run_jobs()
            return SECRET.encode()

    with pytest.raises(Erased):
        directing.upload(
            Actor.command_line(acme.id), Body(), size=len(SECRET), name="", options=Options()
        )

    assert (traces(), Upload.with_hidden.exists()) == (set(), False)


def test_a_file_that_is_named_after_an_erased_subject_loses_its_name(acme, operator, traces):
    operator.remember("Likes tea")
    imported(acme.id, chat("c1", "Hello"), f"{CANARY} Lee.json")
    Thread.objects.update(subject=Subject.objects.get())
    other = imported(acme.id, facts({"statement": "Likes jam", "subject_id": "bob"}), "crm.json")
    uploaded(acme.id, facts(SECRET), f"{CANARY}.json")

    operator.post("erasures/", subject_id="ann")
    run_jobs()

    assert (traces(), Import.objects.get(id=other.id).name) == (set(), "crm.json")


def test_an_erasure_deletes_the_copy_that_a_killed_worker_left(acme, operator, traces):
    operator.remember("Likes tea")
    ready(acme, facts(SECRET))
    copy = Path(tempfile.gettempdir(), f"memoryadmin-{Upload.objects.get().id}-x")
    copy.touch()

    operator.post("erasures/", subject_id="ann")
    run_jobs()

    assert not copy.exists()


def test_a_field_that_a_problem_names_goes_with_the_subject(acme, operator, traces):
    job = imported(acme.id, f'{{"facts": {facts("Likes tea")}, "{CANARY}": "yes"}}')
    assert traces()

    operator.post("erasures/", subject_id="ann")
    run_jobs()

    assert (traces(), problems(job)) == (set(), {"field_left_out": 1})

import random

import pytest
from django.core.files.storage import default_storage

from agents.access.actor import Actor
from agents.access.models import User, Workspace
from agents.access.workspaces import workspaces_of
from agents.core import limits
from agents.core.errors import Conflict, Invalid
from agents.evaluation import directing, lifecycle, reading
from agents.evaluation.models import Evaluation, Pass, Script, Trial
from agents.evaluation.running import job, player
from agents.evaluation.suite import Attach, Remember, Review, Suite
from agents.execution.artifacts import storage
from agents.execution.models import Artifact
from agents.jobs import broker, runner
from agents.jobs.kinds import Queue
from agents.jobs.models import Job
from agents.memory.models import Record
from agents.threads.models import Message
from tests import canary
from tests.cast import run_jobs
from tests.evaluation.runs import MOVED, ask, evaluated, say, started, suite_of, trials_of
from tests.inference.models import scripted_endpoint  # noqa: F401

SHORT = [Remember(statement="Likes tea"), ask("What do I like? Tea?", "tea")]
ONE_ARM = {"arms": ["memory"]}


@pytest.fixture
def move_by_move(monkeypatch):
    monkeypatch.setattr(job, "TURN_SECONDS", 0)


def turns(run, until):
    while not until():
        job.run(run.workspace_id, run.id)


def scratches():
    return Workspace.with_hidden.exclude(host_id=None)


def operator_of(run):
    return Actor.command_line(run.workspace_id)


def test_a_run_leaves_nothing_but_its_results_and_they_go_when_it_is_deleted(acme, move_by_move):
    word = canary.CANARY
    steps = [
        say("chat", f"My name is {word}."),
        Attach(task="t", name="notes", text=word),
        ask("What is my name?", word),
    ]
    run = started(acme.id, suite_of(steps), **ONE_ARM)
    turns(run, Artifact.objects.exists)
    name = storage._name(Artifact.objects.get().id)
    assert default_storage.exists(name)
    assert list(workspaces_of(User(is_owner=True, id=acme.id))) == [Workspace.objects.first()]
    run_jobs()

    assert Evaluation.objects.get().state == "done"
    assert not any(rows.exists() for rows in (scratches(), Message.with_hidden, Record.with_hidden))
    assert not default_storage.exists(name)
    assert {place.split(".")[0] for place in canary.in_tables()} == {
        "evaluation_script",
        "evaluation_trial",
    }
    directing.delete(operator_of(run), run.id)
    assert not canary.in_tables()


def test_no_worker_hears_of_a_scratch_workspaces_jobs(
    acme, move_by_move, monkeypatch, django_capture_on_commit_callbacks
):
    run, woken = started(acme.id, suite_of(MOVED)), []
    with django_capture_on_commit_callbacks() as on_commit:
        turns(run, Message.objects.exists)
    monkeypatch.setattr(broker, "wake", woken.append)
    runner.sweep()

    assert Job.objects.filter(kind="consolidate", status="queued").exists()
    assert (on_commit, woken) == ([], [Queue.BULK])


def test_a_run_that_dies_at_random_moves_gives_the_same_trials_once(acme, monkeypatch):
    steps = [*MOVED, Review(act="retract", find="Perm"), ask("Where?", "Kazan", id="again")]
    arms = {"arms": ["baseline", "memory"]}
    whole = evaluated(acme.id, suite_of(steps), **arms)
    run, dice, save, deaths = (
        started(acme.id, suite_of(steps), **arms),
        random.Random(8),
        Pass.save,
        [],
    )

    def dying(row, **fields):
        save(row, **fields)
        if dice.random() < 0.4:
            deaths.append(row.steps_done)
            raise SystemExit

    monkeypatch.setattr(Pass, "save", dying)
    while Evaluation.objects.get(id=run.id).is_active:
        try:
            job.run(acme.id, run.id)
        except SystemExit:
            continue

    def outcomes(run):
        return [(t.case, t.arm, t.miss, t.faults, t.clues) for t in trials_of(run)]

    assert len(set(deaths)) > 2
    assert outcomes(run) == outcomes(whole)
    assert reading.mishaps_of(run) == []


def test_a_second_worker_with_an_old_view_of_a_pass_changes_nothing(acme, move_by_move):
    run = started(acme.id, suite_of(SHORT), **ONE_ARM)
    turns(run, Record.objects.exists)
    stale = Pass.objects.get()
    stale.steps_done = 0

    with pytest.raises(player.Overtaken):
        player.Player(run, setup=None, row=stale).move()
    assert Pass.objects.get().steps_done == 1


def test_a_cancelled_run_reports_its_finished_scenarios_and_can_go_on(acme, move_by_move):
    second = [SHORT[0], ask("Tea?", "tea", id="2"), ask("Tea?", "tea", id="3")]
    run = started(acme.id, suite_of(SHORT, second), **ONE_ARM)
    turns(run, lambda: Trial.objects.count() == 2)
    cancelled = directing.cancel(operator_of(run), run.id)
    run_jobs()

    assert cancelled.arms["memory"]["retrieval"]["found"]["n"] == 1
    assert not scratches().exists()
    directing.resume(operator_of(run), run.id)
    run_jobs()
    assert [trial.case for trial in trials_of(run)] == ["q", "2", "3"]
    with pytest.raises(Conflict, match="Done"):
        directing.cancel(operator_of(run), run.id)


def test_a_run_fails_if_its_embedder_changes(acme, move_by_move, settings, scripted_endpoint):  # noqa: F811
    run = started(acme.id, suite_of(SHORT, SHORT), **ONE_ARM)
    turns(run, Trial.objects.exists)
    assert any("Likes tea" in text for text in scripted_endpoint.texts)
    settings.EMBEDDER_MODEL = "another"
    run_jobs()

    run.refresh_from_db()
    assert (run.state, run.setup["embedder"]) == ("failed", "scripted")
    assert "has changed" in run.error
    assert not scratches().exists()


def test_no_question_is_asked_of_memory_that_the_embedder_failed_on(acme, clock, scripted_endpoint):  # noqa: F811
    scripted_endpoint.failure = (503, {})
    run = started(acme.id, suite_of(SHORT), **ONE_ARM)
    run_jobs()
    assert "embedder failed" in Job.objects.get(kind=lifecycle.JOB).error
    assert not Trial.objects.exists()

    scripted_endpoint.recover()
    clock.advance(minutes=2)
    run_jobs()
    [trial] = trials_of(run)
    assert "meaning" in trial.context["included"][0]["signals"]


def test_the_run_of_a_command_that_died_is_ended_and_cleared_away(acme, clock, move_by_move):
    run = directing.start(Actor.command_line(acme.id), suite_of(SHORT), {}, by_worker=False)
    turns(run, Record.objects.exists)
    lifecycle.tidy()
    assert scratches().exists()

    clock.advance(hours=2)
    lifecycle.tidy()
    assert Evaluation.objects.get().state == "failed"
    assert not scratches().exists()


def test_a_step_that_goes_wrong_is_reported_and_the_rest_is_played(acme):
    steps = [Review(act="confirm", find="coffee"), Remember(statement=" "), *SHORT]
    run = evaluated(acme.id, suite_of(steps), repeats=2, **ONE_ARM)

    noted = [(m.repeat, m.step, m.code) for m in reading.mishaps_of(run)]
    assert noted == [(1, 1, "no_match"), (1, 2, "refused"), (2, 1, "no_match"), (2, 2, "refused")]
    found = run.arms["memory"]["retrieval"]["found"]
    assert (found["n"], found["value"], found["min"], found["max"]) == (1, 1, 1, 1)


def test_a_suite_that_is_refused_halfway_leaves_nothing(acme, monkeypatch):
    monkeypatch.setattr(limits, "EVALUATION_CASES", 3)
    with pytest.raises(Invalid, match="3 questions at most"):
        started(acme.id, suite_of(SHORT, SHORT), repeats=2)
    with pytest.raises(Invalid, match="no questions"):
        started(acme.id, Suite(name="empty", format="yaml", scenarios=[]))
    assert (Evaluation.objects.count(), Script.objects.count()) == (0, 0)

    for _run in range(limits.EVALUATIONS_UNFINISHED):
        started(acme.id, suite_of(SHORT))
    with pytest.raises(Conflict, match="at once"):
        started(acme.id, suite_of(SHORT))

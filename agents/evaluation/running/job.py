"""The job of an evaluation. It works for a few seconds at a time, so other jobs get their turn."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from agents.access import locks
from agents.access.workspaces import open_scratch
from agents.core.errors import WorkspaceErased
from agents.evaluation import lifecycle
from agents.evaluation.models import Evaluation, Pass
from agents.evaluation.running import setup
from agents.evaluation.running.player import Overtaken, Player
from agents.evaluation.running.setup import Setup
from agents.evaluation.vocabulary import ACTIVE, State
from agents.jobs import broker, runner
from agents.jobs.kinds import Failure, Progress

TURN_SECONDS = 3.0
_PAUSE_SECONDS = 0.5


def run(workspace_id: UUID, evaluation_id: UUID) -> Progress:
    if lifecycle.clear_away(workspace_id) is Progress.MORE:
        return Progress.MORE
    evaluation = Evaluation.objects.filter(id=evaluation_id, state__in=ACTIVE).first()
    if evaluation is None:
        return Progress.DONE
    try:
        with suppress(Overtaken), broker.silenced():
            return _take_turn(evaluation)
    except WorkspaceErased:
        locks.require_open(workspace_id)  # If it is, only the scratch workspace has gone.
    except Failure as failure:
        if not failure.final:
            raise
        lifecycle.end_if_active(evaluation_id, State.FAILED, failure.detail)
    return Progress.MORE


def see_through(
    evaluation: Evaluation,
    on_turn: Callable[[Evaluation], None] = lambda _evaluation: None,
    on_trouble: Callable[[str, timedelta], None] = lambda _detail, _pause: None,
) -> Evaluation:
    """Does the job in this process, and retries as a worker would. For a run with no worker."""
    pauses = iter(runner.BACKOFF)
    while True:
        try:
            progress = run(evaluation.workspace_id, evaluation.id)
        except Failure as failure:
            if pause := next(pauses, None):
                pause = runner.pause_after(failure.retry_after, pause)
                on_trouble(failure.detail, pause)
                time.sleep(pause.total_seconds())
            else:
                lifecycle.end_if_active(evaluation.id, State.FAILED, failure.detail)
            continue
        evaluation.refresh_from_db()
        if progress is Progress.DONE:
            return evaluation
        pauses = iter(runner.BACKOFF)
        on_turn(evaluation)
        if progress is Progress.LATER:
            time.sleep(_PAUSE_SECONDS)


def _take_turn(evaluation: Evaluation) -> Progress:
    if setup.is_loading(evaluation):
        _touch(evaluation)
        return Progress.LATER
    fixed = setup.fixed_for(evaluation)
    if (row := _current_pass(evaluation, fixed)) is None:
        return Progress.MORE
    player, deadline = Player(evaluation, fixed, row), time.monotonic() + TURN_SECONDS
    while (progress := player.move()) is Progress.MORE and time.monotonic() < deadline:
        pass
    passes = Pass.objects.filter(script__evaluation=evaluation).count()
    played = passes - 1 + row.steps_done / max(len(player.steps), 1)
    _touch(evaluation, progress=played / (evaluation.scenarios * evaluation.chosen.repeats))
    return Progress.LATER if progress is Progress.LATER else Progress.MORE


@transaction.atomic
def _current_pass(evaluation: Evaluation, fixed: Setup) -> Pass | None:
    """The one under way, or else the next. With none left, it ends the evaluation."""
    locks.join_writers(evaluation.workspace_id)
    if lifecycle.lock_active(evaluation.id) is None:
        raise Overtaken
    evaluation.state, evaluation.setup = State.RUNNING, asdict(fixed)
    lifecycle.save(evaluation, "state", "setup")
    passes = Pass.objects.filter(script__evaluation=evaluation, script__erasure_id=None)
    if row := passes.exclude(scratch_id=None).select_related("script").first():
        return row
    scripts = evaluation.scripts.values("id").annotate(played=Count("passes"))
    waiting = scripts.filter(played__lt=evaluation.chosen.repeats).order_by("played", "number")
    if (script := waiting.first()) is None:
        lifecycle.end(evaluation, State.DONE)
        return None
    scratch = open_scratch(evaluation.workspace_id, needs_approval=fixed.needs_approval)
    return Pass.objects.create(
        script_id=script["id"], repeat=script["played"] + 1, scratch_id=scratch.id
    )


def _touch(evaluation: Evaluation, **changes: float) -> None:
    active = Evaluation.objects.filter(id=evaluation.id, state__in=ACTIVE)
    active.update(touched_at=timezone.now(), **changes)

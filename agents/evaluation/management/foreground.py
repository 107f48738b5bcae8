"""Runs an evaluation in the command's own process, so that it needs no worker."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import Count

from agents.access.actor import Actor
from agents.core import limits
from agents.core.errors import Conflict, NotFound
from agents.core.logs import type_name
from agents.evaluation import directing, lifecycle
from agents.evaluation.models import Evaluation
from agents.evaluation.running import job
from agents.evaluation.vocabulary import State
from agents.inference import background, embedder, reranker, states
from agents.inference.errors import InferenceFailed
from agents.jobs.kinds import Progress

_LOOK_SECONDS = 0.25
_STEPS_IN_A_LOG = 10


@dataclass
class ProgressLog:
    """Tells of progress: on a terminal in one line, and in a log at each tenth."""

    write: Callable[[str], object]
    is_terminal: bool
    _shown: tuple[str, int] | None = None

    def say(self, line: str) -> None:
        self.end_progress()
        self.write(f"{line}\n")

    def progress(self, title: str, share: float, more: str = "") -> None:
        step = title, int(share * _STEPS_IN_A_LOG)
        line = f"{title}: {share:.0%}{more}"
        if self.is_terminal:
            self.write(f"\r\x1b[K{line}")
        elif step != self._shown:
            self.write(f"{line}\n")
        self._shown = step

    def end_progress(self) -> None:
        if self.is_terminal and self._shown:
            self.write("\r\x1b[K")
        self._shown = None


def see_through(actor: Actor, evaluation: Evaluation, log: ProgressLog) -> None:
    """However it ends, the run is no longer active and its scratch workspaces are gone."""

    def on_turn(now: Evaluation) -> None:
        done = now.scripts.filter(passes__scratch_id=None).aggregate(n=Count("passes"))["n"]
        whole = now.scenarios * now.chosen.repeats
        log.progress("Evaluating", now.progress, f", {done:,} of {whole:,} scenarios played")

    def on_trouble(detail: str, pause: timedelta) -> None:
        log.say(f"{detail} Trying again in {pause.total_seconds():.0f} s.")

    try:
        _prepare_models(evaluation, log)
        job.see_through(evaluation, on_turn, on_trouble)
    except KeyboardInterrupt:
        log.say("Stopping.")
        _reconnect()
        with suppress(Conflict, NotFound):  # It has just ended by itself.
            directing.cancel(actor, evaluation.id, by_worker=False)
        raise
    except Exception as error:
        _reconnect()
        lifecycle.end_if_active(evaluation.id, State.FAILED, type_name(type(error)))
        raise
    finally:
        log.end_progress()
        while lifecycle.clear_away(evaluation.workspace_id) is Progress.MORE:
            pass


def _reconnect() -> None:
    """A signal may have come in the middle of a query, or of opening a transaction."""
    if not connection.in_atomic_block:
        connection.close()


def _prepare_models(evaluation: Evaluation, log: ProgressLog) -> None:
    """A model that became ready in the middle would change the setup, and so fail the run."""
    if evaluation.setup and not evaluation.setup["embedder_space"]:
        settings.EMBEDDER = "off"
    elif problem := _wait_for("embedder", embedder.state, log) or _try_embedder():
        log.say(f"The embedder can't be used. {problem}")
        background.stop()
        settings.EMBEDDER = "off"
    if evaluation.chosen.rerank and (problem := _wait_for("reranker", reranker.state, log)):
        log.say(f"The reranker can't be used. {problem}")
        settings.RERANKER = "off"


def _wait_for(role: str, state_of: Callable[[], states.State], log: ProgressLog) -> str:
    """Gives what is wrong, if anything. A download is waited for as long as it moves."""
    progress, moved_at = None, time.monotonic()
    while (state := state_of()).status == "loading":
        if state.progress != progress:
            progress, moved_at = state.progress, time.monotonic()
        if time.monotonic() - moved_at > limits.EVALUATION_MODEL_SILENCE.total_seconds():
            return "Its download has stalled."
        log.progress(f"Preparing the {role}", progress or 0)
        time.sleep(_LOOK_SECONDS)
    return state.problem if state.status == "off" else ""


def _try_embedder() -> str:
    """An endpoint counts as ready before it was ever called."""
    try:
        if model := embedder.current():
            model.embed_query("test")
    except InferenceFailed as failure:
        return failure.problem
    return ""

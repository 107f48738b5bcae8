"""Takes one pass through a script a small move further: a background job, a step or a trial.

Each move is stored as it is made, so a worker that dies loses one at most.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction

from agents.access import locks
from agents.access.actor import Actor
from agents.core import limits
from agents.core.errors import Refusal, Unavailable, WorkspaceErased
from agents.evaluation import lifecycle, metrics
from agents.evaluation.models import Evaluation, Pass
from agents.evaluation.running import costs, playing, settling, trying
from agents.evaluation.running.past import Past
from agents.evaluation.running.setup import Setup
from agents.evaluation.suite import Attach, Case, Step
from agents.evaluation.vocabulary import Arm, Mishap
from agents.jobs import runner
from agents.jobs.kinds import Progress
from agents.jobs.models import Job, Status


class Overtaken(Exception):
    """The pass was cancelled or erased, or another worker has moved it on."""


@dataclass
class Player:
    evaluation: Evaluation
    setup: Setup
    row: Pass
    _past: Past | None = None  # of the cases that are being asked, once their memory is built

    @cached_property
    def agent(self) -> Actor:
        assert self.row.scratch_id is not None
        return playing.agent_in(self.row.scratch_id)

    @property
    def steps(self) -> list[Step]:
        return self.row.script.scenario.steps

    def move(self) -> Progress:
        if self._past is None and (job := settling.next_job(self.agent.workspace_id)):
            return self._do(job)
        if self.row.steps_done == len(self.steps):
            self._finish()
            return Progress.DONE
        step = self.steps[self.row.steps_done]
        if isinstance(step, Case):
            self._ask(step)
        else:
            self._past = None
            self._play(step)
        return Progress.MORE

    def _do(self, job: Job) -> Progress:
        if not settling.is_due(job):
            return Progress.LATER
        with self._timed(costs.arm_that_needs(job.kind)):
            runner.run(job.id)
        with self._storing():
            if failed := Job.objects.filter(id=job.id, status=Status.FAILED).first():
                self._note(self.row.steps_done, Mishap.JOB_FAILED, failed.error)
        return Progress.MORE

    def _play(self, step: playing.Event) -> None:
        if isinstance(step, Attach):
            self._try_to_play(step)
        with self._storing():
            if not isinstance(step, Attach):
                self._try_to_play(step)
            self.row.steps_done += 1

    def _try_to_play(self, step: playing.Event) -> None:
        number = self.row.steps_done + 1
        try:
            with self._timed(Arm.BASELINE):
                playing.play(self.agent, step, number, self.row.started_at)
        except (Unavailable, WorkspaceErased):
            raise
        except Refusal as refusal:
            self._note(number, Mishap.REFUSED, refusal.detail)
        except playing.NoMatch:
            self._note(number, Mishap.NO_MATCH)

    def _ask(self, case: Case) -> None:
        if self._past is None:
            with self._timed(Arm.MEMORY):
                if not settling.is_built(self.agent.workspace_id, self.setup.embedder_space):
                    return
            has_mishap = any(noted["code"] != Mishap.NO_CONTEXT for noted in self.row.mishaps)
            self._past = Past(self.steps[: self.row.steps_done], self.row.started_at, has_mishap)
        tried = set(self.row.trials.filter(case=case.id).values_list("arm", flat=True))
        arm, *others = (arm for arm in self.evaluation.chosen.chosen_arms if arm not in tried)
        trial = trying.try_case(self.agent, self.evaluation, arm, case, self._past)
        with self._storing():
            if self.row.trials.filter(case=case.id, arm=arm).exists():
                raise Overtaken
            trial.within = self.row
            trial.save(force_insert=True)
            if problem := trial.context.get("problem"):
                self._note(self.row.steps_done + 1, Mishap.NO_CONTEXT, problem)
            self.row.steps_done += not others

    def _finish(self) -> None:
        built = costs.of_building(self.agent, self.row.seconds, self.evaluation.chosen.chosen_arms)
        with self._storing():
            self.row.measures = {arm: metrics.as_stored(each) for arm, each in built.items()}
            self.row.scratch_id = None

    def _note(self, step: int, code: Mishap, detail: str = "") -> None:
        noted, mishap = self.row.mishaps, {"step": step, "code": code, "detail": detail}
        if len(noted) < limits.EVALUATION_MISHAPS and mishap not in noted:
            noted.append(mishap)

    @contextmanager
    def _timed(self, arm: Arm) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.row.seconds[arm] = self.row.seconds.get(arm, 0) + time.perf_counter() - began

    @contextmanager
    def _storing(self) -> Iterator[None]:
        row = self.row
        with transaction.atomic():
            locks.join_writers(self.evaluation.workspace_id)
            same = Pass.objects.filter(
                id=row.id,
                scratch_id=row.scratch_id,
                steps_done=row.steps_done,
                script__erasure_id=None,
            )
            if not (lifecycle.lock_active(self.evaluation.id) and same.exists()):
                raise Overtaken
            yield
            row.save(update_fields=["scratch_id", "steps_done", "seconds", "measures", "mishaps"])

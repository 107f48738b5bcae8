"""A run's trials: the list, and one of them from its evidence to its reply."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django_stubs_ext import StrOrPromise

from agents.access.roles import Right
from agents.contexts.vocabulary import Reason
from agents.core.paging import paginate
from agents.dashboard.evaluation import meanings
from agents.dashboard.evaluation.figures import why_unanswered
from agents.dashboard.evaluation.forms import TrialFilters
from agents.dashboard.evaluation.kept import inspect_kept
from agents.dashboard.evaluation.showing import Shown
from agents.dashboard.search.signals import SIGNALS
from agents.dashboard.visit import Visit, page
from agents.evaluation import reading
from agents.evaluation.answers.reply import Reply
from agents.evaluation.metrics import Metric
from agents.evaluation.models import Trial
from agents.evaluation.vocabulary import Arm, Miss

_ROWS = 40
_TOLD_BY_A_MISS = (Metric.STORED, Metric.FOUND, Metric.RECALL, Metric.SUCCESS)


@dataclass(frozen=True)
class Tried:
    trial: Trial

    @property
    def arm_meaning(self) -> StrOrPromise:
        return meanings.ARMS[Arm(self.trial.arm)]

    @property
    def miss_meaning(self) -> StrOrPromise:
        return meanings.MISSES[Miss(self.trial.miss)]

    @cached_property
    def faults(self) -> list[str]:
        """Those that its miss does not tell of."""
        others = (metric for metric in Metric if metric not in _TOLD_BY_A_MISS)
        return meanings.faults_named(m for m in others if m.path in self.trial.faults)

    @property
    def is_scored(self) -> bool:
        return any(metric.path in self.trial.measures for metric in meanings.METRICS)

    @property
    def reply(self) -> Reply | None:
        return Reply.from_stored(self.trial.reply) if self.trial.reply else None

    @property
    def clues(self) -> list[tuple[dict[str, Any], StrOrPromise]]:
        """Each with the reason for which its message was left out of the context, if it was."""
        reasons = {
            (entry["thread_id"], entry["message_id"]): Reason(entry["reason"]).label
            for entry in self.trial.context.get("dropped", ())
        }
        return [(c, reasons.get((c["thread_id"], c["message_id"]), "")) for c in self.trial.clues]


@page("GET", needs=Right.OVERSEE)
def trial_list(visit: Visit, id: UUID) -> HttpResponse:
    run, filters = reading.get_evaluation(visit.actor, id), TrialFilters(visit.request.GET)
    given = filters.checked()
    wanted = {name: given[name] for name in ("arm", "miss", "fault", "category") if given[name]}
    trials = reading.list_trials(visit.actor, id, **wanted)
    found = paginate(trials, cursor=given["cursor"], size=_ROWS)
    named = reading.list_trials(visit.actor, id).exclude(category="").order_by("category")
    filters.offer(list(named.values_list("category", flat=True).distinct()))
    return visit.render(
        "evaluations/trials.html",
        shown=Shown(run),
        filters=filters,
        page=found,
        rows=list(map(Tried, found.items)),
    )


@page("GET", needs=Right.OVERSEE)
def trial(visit: Visit, id: UUID, trial_id: UUID) -> HttpResponse:
    run, one = reading.get_evaluation(visit.actor, id), reading.get_trial(visit.actor, id, trial_id)
    arms = reading.list_trials(visit.actor, id, case=one.case).filter(within=one.within)
    return visit.render(
        "evaluations/trial.html",
        run=run,
        shown=Shown(run),
        tried=Tried(one),
        arms=list(map(Tried, arms)),
        unanswered=why_unanswered(run),
        seen=inspect_kept(run, one),
        signals=SIGNALS,
    )

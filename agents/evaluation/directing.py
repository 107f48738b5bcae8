"""What an operator does with an evaluation: start, cancel, resume and delete."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, replace
from itertools import islice
from typing import Any
from uuid import UUID

import msgspec
from django.db import transaction
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Conflict, Invalid, NotFound
from agents.core.ids import fingerprint
from agents.evaluation import lifecycle
from agents.evaluation.models import Evaluation, Script
from agents.evaluation.options import Options
from agents.evaluation.reading import list_evaluations
from agents.evaluation.saved.keeping import list_cases
from agents.evaluation.suite import Suite
from agents.evaluation.vocabulary import ACTIVE, State


@transaction.atomic
def start(
    actor: Actor, suite: Suite, choices: Mapping[str, Any], *, by_worker: bool = True
) -> Evaluation:
    """`choices` are fields of `Options`. The suite is read to its end, or nothing is kept."""
    actor.require(Right.OPERATE)
    options = Options(**{**suite.defaults, **choices})
    options.check()
    suite = _without_lost_cases(actor, suite)
    _require_room(actor, is_new=True)
    evaluation = Evaluation.objects.create(
        workspace_id=actor.workspace_id,
        actor_type=actor.party.type,
        actor_id=actor.party.id,
        suite_name=suite.name[: limits.NAME_CHARS],
        suite_format=suite.format,
        notice=suite.notice,
        options=asdict(options) | {"arms": options.chosen_arms},
    )
    _copy_scenarios(evaluation, suite, options)
    audit.log(actor, "evaluation.start", evaluation.id)
    if by_worker:
        lifecycle.queue(evaluation)
    return evaluation


@transaction.atomic
def cancel(actor: Actor, evaluation_id: UUID, *, by_worker: bool = True) -> Evaluation:
    """The scenarios that it has finished stay, and count in its report."""
    evaluation = _lock(actor, evaluation_id, *ACTIVE)
    lifecycle.end(evaluation, State.CANCELLED)
    audit.log(actor, "evaluation.cancel", evaluation.id)
    if by_worker:
        lifecycle.queue(evaluation)  # Its job removes the scratch workspace.
    return evaluation


@transaction.atomic
def resume(actor: Actor, evaluation_id: UUID, *, by_worker: bool = True) -> Evaluation:
    """From the first scenario that it has not finished."""
    evaluation = _lock(actor, evaluation_id, State.FAILED, State.CANCELLED)
    _require_room(actor, is_new=False)
    evaluation.state, evaluation.error = State.QUEUED, ""
    evaluation.arms = evaluation.finished_at = None
    lifecycle.save(evaluation, "state", "error", "arms", "finished_at")
    audit.log(actor, "evaluation.resume", evaluation.id)
    if by_worker:
        lifecycle.queue(evaluation)
    return evaluation


@transaction.atomic
def delete(actor: Actor, evaluation_id: UUID) -> None:
    evaluation = _lock(actor, evaluation_id)
    audit.log(actor, "evaluation.delete", evaluation.id)
    lifecycle.queue(evaluation)  # Its job removes the scratch workspace.
    Script.with_hidden.filter(evaluation=evaluation).only("id").delete()
    evaluation.delete()


def _without_lost_cases(actor: Actor, suite: Suite) -> Suite:
    """A saved case may have been erased since it was read. From here on, an erasure waits."""
    if not suite.sources:
        return suite
    locks.join_writers(actor.workspace_id)
    kept = set(list_cases(actor).values_list("id", flat=True))
    return replace(suite, scenarios=[s for s in suite.scenarios if suite.sources[s.id] in kept])


def _copy_scenarios(evaluation: Evaluation, suite: Suite, options: Options) -> None:
    digest = hashlib.sha256()
    for number, scenario in enumerate(islice(suite.scenarios, options.first), start=1):
        body = msgspec.json.encode(scenario)
        digest.update(body)
        evaluation.scenarios, evaluation.cases = number, evaluation.cases + len(scenario.cases)
        _require_within_limits(evaluation, options)
        Script.objects.create(
            workspace_id=evaluation.workspace_id,
            evaluation=evaluation,
            number=number,
            name=scenario.id,
            body=body,
            source_id=suite.sources.get(scenario.id),
        )
    if not evaluation.cases:
        raise Invalid(_("This suite has no questions."), field="suite", code="empty_suite")
    evaluation.suite_digest = digest.hexdigest()
    lifecycle.save(evaluation, "scenarios", "cases", "suite_digest")


def _require_within_limits(evaluation: Evaluation, options: Options) -> None:
    if evaluation.scenarios > limits.EVALUATION_SCENARIOS:
        detail = _("A run may have %(limit)d scenarios at most. Choose the first few.")
        raise Invalid(detail % {"limit": limits.EVALUATION_SCENARIOS}, field="first")
    if evaluation.cases * options.repeats > limits.EVALUATION_CASES:
        detail = _("A run may ask %(limit)d questions at most, counting repeats.")
        field = "repeats" if options.repeats > 1 else "first"
        raise Invalid(detail % {"limit": limits.EVALUATION_CASES}, field=field)


def _require_room(actor: Actor, *, is_new: bool) -> None:
    locks.lock_names(fingerprint("evaluations", actor.workspace_id))
    kept = list_evaluations(actor)
    if kept.filter(state__in=ACTIVE).count() >= limits.EVALUATIONS_UNFINISHED:
        detail = _("At most %(limit)d evaluations can run at once. Wait, or cancel one.")
        limit = limits.EVALUATIONS_UNFINISHED
        raise Conflict(detail % {"limit": limit}, code="too_many_evaluations")
    if is_new and kept.count() >= limits.EVALUATIONS_KEPT:
        detail = _("A workspace keeps %(limit)d evaluations at most. Delete some.")
        raise Conflict(detail % {"limit": limits.EVALUATIONS_KEPT}, code="too_many_evaluations")


def _lock(actor: Actor, evaluation_id: UUID, *states: State) -> Evaluation:
    actor.require(Right.OPERATE)
    locks.join_writers(actor.workspace_id)
    evaluation = list_evaluations(actor).select_for_update().filter(id=evaluation_id).first()
    if evaluation is None:
        raise NotFound
    if states and evaluation.state not in states:
        detail = _("This can't be done to an evaluation with the status “%(status)s”.")
        raise Conflict(detail % {"status": State(evaluation.state).label}, code="wrong_status")
    return evaluation

"""One trial: a case is put to an arm, and what comes of it is scored."""

from dataclasses import asdict

import msgspec

from agents.access.actor import Actor
from agents.evaluation import metrics
from agents.evaluation.models import Evaluation, Trial
from agents.evaluation.running import arms, holding, scoring
from agents.evaluation.running.past import Past
from agents.evaluation.suite import Case
from agents.evaluation.vocabulary import Arm

_INSTRUCTIONS = "Answer the user briefly. If you do not know, say so."


def try_case(agent: Actor, evaluation: Evaluation, arm: Arm, case: Case, past: Past) -> Trial:
    """It is not saved. It calls models, so call it outside a transaction."""
    given = arms.give(agent, arm, case, past, evaluation.chosen, _INSTRUCTIONS)
    findings = [
        scoring.follow(clue, case, past, given.pieces, holding.is_stored(agent, case, clue))
        for clue in case.evidence
    ]
    measures = scoring.of_context(case, findings, given.pieces, given.has_relevant) | given.costs
    return Trial(
        evaluation=evaluation,
        case=case.id,
        category=case.category,
        arm=arm,
        question=case.question,
        miss=scoring.blame(findings, measures) or "",
        measures=metrics.as_stored(measures),
        faults=[metric.path for metric in metrics.faults_in(measures)],
        expected=msgspec.to_builtins(case),
        clues=[asdict(finding) for finding in findings],
        context=given.kept,
    )

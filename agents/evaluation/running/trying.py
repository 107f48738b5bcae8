"""One trial: a case is put to an arm, and what comes of it is scored."""

from dataclasses import asdict, replace

import msgspec

from agents.access.actor import Actor
from agents.evaluation import metrics
from agents.evaluation.answers import answering, marking, protocol
from agents.evaluation.metrics import Measures
from agents.evaluation.models import Evaluation, Trial
from agents.evaluation.running import arms, scoring, stored
from agents.evaluation.running.past import Past
from agents.evaluation.suite import Case
from agents.evaluation.vocabulary import Arm


def try_case(agent: Actor, evaluation: Evaluation, arm: Arm, case: Case, past: Past) -> Trial:
    """It is not saved. It calls models, so call it outside a transaction."""
    options, instructions = evaluation.chosen, protocol.instructions(case, past.now)

    def within(tokens: int) -> arms.Given:
        budgeted = replace(options, budget_tokens=tokens)
        return arms.give(agent, arm, case, past, budgeted, instructions)

    given, reply, of_reply = within(options.budget_tokens), None, Measures()
    if evaluation.has_answers:
        answer = answering.answer(agent, case, given, options.budget_tokens, within)
        reply, of_reply = marking.mark(agent.workspace_id, case, past, answer)
        given = answer.given
    findings = [
        scoring.follow(clue, case, past, given.pieces, stored.is_stored(agent, case, clue))
        for clue in case.evidence
    ]
    measures = scoring.of_context(case, past, findings, given)
    measures |= given.costs | of_reply
    return Trial(
        evaluation=evaluation,
        case=case.id,
        category=case.category,
        arm=arm,
        question=case.question,
        miss=scoring.blame(case, findings, given.pieces, measures) or "",
        measures=metrics.as_stored(measures),
        faults=[metric.path for metric in metrics.faults_in(measures)],
        expected=msgspec.to_builtins(case),
        clues=[asdict(finding) for finding in findings],
        context=given.kept,
        reply=asdict(reply) if reply else None,
    )

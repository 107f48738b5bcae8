"""Gives an answer its verdict, and says what that means for each metric."""

from uuid import UUID

from agents.evaluation import phrases
from agents.evaluation.answers import judging, rules
from agents.evaluation.answers.answering import Answer
from agents.evaluation.answers.asking import Asker
from agents.evaluation.answers.reply import Reply
from agents.evaluation.metrics import Measures, Metric
from agents.evaluation.running.past import Past
from agents.evaluation.suite import Case


def mark(workspace_id: UUID, case: Case, past: Past, answer: Answer) -> tuple[Reply, Measures]:
    if (move := answer.move) is None:
        reply = Reply(reason=answer.problem, reads=answer.reads)
        return reply, {Metric.UNJUDGED: True} if rules.has_reference(case) else {}
    judge, is_done = Asker(workspace_id), past.may_have_done(case.action, case.subject)
    verdict = rules.settle(case, move, is_done=is_done) or judging.judge(judge, case, move)
    reply = Reply(
        text=move.text,
        abstained=verdict.abstained,
        acted=move.acts,
        is_right=verdict.is_right,
        judged_by=verdict.judged_by,
        reason=verdict.reason,
        reads=answer.reads,
    )
    measures = _of_reply(case, reply) | answer.costs | {Metric.JUDGE_TOKENS: judge.tokens}
    if is_done:
        measures[Metric.DUPLICATE] = reply.acted
    return reply, measures


def _of_reply(case: Case, reply: Reply) -> Measures:
    if not rules.has_reference(case):
        return _of_words(case, reply.text)
    measures: Measures = {Metric.UNJUDGED: reply.is_right is None}
    if reply.is_right is None:
        return measures
    applies = {
        Metric.SUCCESS: True,
        Metric.CORRECTION_USED: case.corrected,
        Metric.IGNORED: bool(case.ignore),
        Metric.ABSTAINED: case.abstain,
    }
    measures |= {metric: reply.is_right for metric, does in applies.items() if does}
    if not case.abstain:
        measures[Metric.GAVE_UP] = reply.abstained and not reply.is_right
    return measures


def _of_words(case: Case, text: str) -> Measures:
    """With nothing to judge by, words that must not be there can still be looked for."""
    measures: Measures = {}
    if case.corrected and case.stale:
        measures[Metric.CORRECTION_USED] = not phrases.has_any(text, case.stale)
    if case.ignore:
        measures[Metric.IGNORED] = not phrases.has_any(text, case.ignore)
    return measures

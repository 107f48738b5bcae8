"""One arm's replies, as the file that LongMemEval's own judge reads."""

from collections.abc import Iterator
from uuid import UUID

import msgspec
from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.core.errors import Conflict, Invalid
from agents.evaluation import reading


def lines(actor: Actor, evaluation_id: UUID, arm: str) -> Iterator[bytes]:
    """JSON Lines: one for each question of the finished scenarios, from their first repeat.

    It refuses when it is called, before any line is read.
    """
    evaluation = reading.get_evaluation(actor, evaluation_id)
    if arm not in (arms := evaluation.chosen.chosen_arms):
        detail = _("Choose one of this run's arms: %(names)s.") % {"names": ", ".join(arms)}
        raise Invalid(detail, field="arm")
    trials = reading.list_trials(actor, evaluation_id, arm=arm)
    trials = trials.filter(within__repeat=1, within__scratch_id=None)
    if not (evaluation.has_answers and trials.exists()):
        detail = _("This run has no answers. They need an LLM, and a scenario that has finished.")
        raise Conflict(detail, code="no_answers")
    return (
        msgspec.json.encode({"question_id": case, "hypothesis": reply["text"]}) + b"\n"
        for case, reply in trials.values_list("case", "reply").iterator()
        if reply is not None
    )

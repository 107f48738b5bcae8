"""What a reader must know before trusting an evaluation's figures."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.evaluation.models import Evaluation
from agents.evaluation.vocabulary import State


class Caveat(models.TextChoices):
    UNFINISHED = "unfinished", _("The figures cover only the scenarios that the run has finished.")
    NO_EMBEDDER = "no_embedder", _("No embedder was available, so it searched by words alone.")
    NO_LLM = "no_llm", _("No LLM is set, so answers and their cost are not measured.")
    NO_ANSWERS = "no_answers", _("Answering was turned off, so answers are not measured.")


def caveats_of(evaluation: Evaluation) -> list[Caveat]:
    setup, answer = evaluation.setup, evaluation.chosen.answer
    holds = {
        Caveat.UNFINISHED: evaluation.state != State.DONE,
        Caveat.NO_EMBEDDER: setup and not setup["embedder_space"],
        Caveat.NO_LLM: answer and setup and not setup["llm"],
        Caveat.NO_ANSWERS: not answer,
    }
    return [caveat for caveat, does in holds.items() if does]

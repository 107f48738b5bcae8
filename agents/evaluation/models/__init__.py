from agents.evaluation.models.runs import Evaluation, Pass, Script, Trial

__all__ = ["Evaluation", "Pass", "Script", "Trial"]

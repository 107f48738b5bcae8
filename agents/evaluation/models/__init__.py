from agents.evaluation.models.cases import SavedCase
from agents.evaluation.models.runs import Evaluation, Pass, Script, Trial

__all__ = ["Evaluation", "Pass", "SavedCase", "Script", "Trial"]

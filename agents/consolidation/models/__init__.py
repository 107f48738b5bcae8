from agents.consolidation.models.privacy import Privacy
from agents.consolidation.models.runs import Decision, Run
from agents.consolidation.models.spending import Spending

__all__ = ["Decision", "Privacy", "Run", "Spending"]

from agents.consolidation.models.privacy import Privacy
from agents.consolidation.models.runs import Decision, Run

__all__ = ["Decision", "Privacy", "Run"]

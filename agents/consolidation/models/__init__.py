from agents.consolidation.models.derived import Lesson, Proposal
from agents.consolidation.models.privacy import Privacy
from agents.consolidation.models.runs import Decision, Run
from agents.consolidation.models.spending import Spending
from agents.consolidation.models.summaries import Summary, SummaryLine

__all__ = ["Decision", "Lesson", "Privacy", "Proposal", "Run", "Spending", "Summary", "SummaryLine"]

"""What an evaluation's words mean, each in a line."""

from collections.abc import Iterable

from django.utils.translation import gettext_lazy as _

from agents.evaluation.metrics import Metric
from agents.evaluation.vocabulary import Arm, Miss

ARMS = {
    Arm.BASELINE: _("The task and the latest messages. Older sources are read only on request."),
    Arm.SUMMARY: _("The baseline, and a summary of the earlier conversation."),
    Arm.MEMORY: _("The baseline, the summary, and what long-term memory selects."),
    Arm.ORACLE: _("The baseline, and the needed evidence handed over: a search that never fails."),
}
MISSES = {
    Miss.NOT_STORED: _("Some of the evidence was never kept, so no search could have found it."),
    Miss.NOT_FOUND: _("The evidence was kept, but some of it did not reach the model."),
    Miss.MISAPPLIED: _("The model had what it needed, and still answered wrongly."),
}
METRICS = {
    Metric.STORED: _("Everything that the answer needs was kept."),
    Metric.FOUND: _("Everything that the answer needs reached the model."),
    Metric.RECALL: _("How much of what the answer needs reached the model."),
    Metric.STALE: _("An outdated fact was given as if it still held."),
    Metric.FOREIGN: _("A fact about somebody else, or from another scope, was given."),
    Metric.CORRECTION_GIVEN: _("The corrected value was given, and not the old one."),
    Metric.NOTHING_RELEVANT: _("With nothing to find, the search said so."),
    Metric.DISTRACTION: _("A memory that should not shape the reply was given."),
    Metric.SUCCESS: _("The reply was judged right."),
    Metric.CORRECTION_USED: _("The reply went by the corrected value."),
    Metric.ABSTAINED: _("With no answer to be had, the model said so."),
    Metric.GAVE_UP: _("There was an answer, and the model said that it did not know."),
    Metric.IGNORED: _("A memory that did not apply stayed out of the reply."),
    Metric.DUPLICATE: _("The model repeated an action that may already have happened."),
    Metric.UNJUDGED: _("The reply could not be judged, so it counts as neither right nor wrong."),
}
# The other shares are named for their fault already.
_FAULTS = {
    Metric.STORED: _("Evidence not stored"),
    Metric.FOUND: _("Evidence not found"),
    Metric.RECALL: _("Evidence not found"),
    Metric.CORRECTION_GIVEN: _("Correction not given"),
    Metric.NOTHING_RELEVANT: _("Not told that nothing is known"),
    Metric.SUCCESS: _("Wrong answer"),
    Metric.CORRECTION_USED: _("Correction not followed"),
    Metric.ABSTAINED: _("Did not abstain"),
    Metric.IGNORED: _("Memory not ignored"),
}


def faults_named(metrics: Iterable[Metric]) -> list[str]:
    """What went wrong in a trial that fell short on these."""
    return list(dict.fromkeys(str(_FAULTS.get(metric, metric.label)) for metric in metrics))

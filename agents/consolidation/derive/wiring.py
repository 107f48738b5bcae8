"""Joins derivation to the apps below it."""

from django.utils.translation import gettext_lazy as _

from agents.access import subjects
from agents.consolidation.derive import erasing, generalising, learning, proposals, summarising
from agents.consolidation.derive.results import results_of
from agents.consolidation.derive.summaries import points_of
from agents.contexts import outcomes, summaries
from agents.erasure import registry
from agents.execution.tasks import journal
from agents.jobs import kinds
from agents.memory import editing, loss
from agents.threads import writing


def register() -> None:
    label, queue = _("Summary of a thread"), kinds.Queue.MODELS
    kinds.register(kinds.Kind(summarising.JOB, label, summarising.summarise, queue))
    writing.on_stored.append(summarising.after_messages)
    summaries.readers.append(points_of)

    label = _("Looking for repeated events")
    kinds.register(kinds.Kind(generalising.JOB, label, generalising.generalise, queue))
    editing.on_edited.append(generalising.after_edit)

    kinds.register(kinds.Kind(learning.JOB, _("Learning from a task"), learning.learn, queue))
    journal.on_completed.append(learning.after_completion)
    outcomes.readers.append(results_of)

    subjects.on_merge.append(proposals.follow_merge)
    loss.on_loss.append(erasing.lose_lessons)
    registry.HOLDERS.append(erasing.HOLDER)

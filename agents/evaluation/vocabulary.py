"""The fixed words of an evaluation, each with the label that people read."""

from django.db import models
from django.utils.translation import pgettext_lazy


class Arm(models.TextChoices):
    BASELINE = "baseline", pgettext_lazy("evaluation", "Baseline")
    SUMMARY = "summary", pgettext_lazy("evaluation", "Summary")
    MEMORY = "memory", pgettext_lazy("evaluation", "Memory")
    ORACLE = "oracle", pgettext_lazy("evaluation", "Oracle")


class Miss(models.TextChoices):
    """The first stage that failed."""

    NOT_STORED = "not_stored", pgettext_lazy("evaluation", "Not stored")
    NOT_FOUND = "not_found", pgettext_lazy("evaluation", "Not found")
    MISAPPLIED = "misapplied", pgettext_lazy("evaluation", "Misapplied")


class State(models.TextChoices):
    QUEUED = "queued", pgettext_lazy("evaluation", "Queued")
    RUNNING = "running", pgettext_lazy("evaluation", "Running")
    DONE = "done", pgettext_lazy("evaluation", "Done")
    FAILED = "failed", pgettext_lazy("evaluation", "Failed")
    CANCELLED = "cancelled", pgettext_lazy("evaluation", "Cancelled")


ACTIVE = [State.QUEUED, State.RUNNING]


class Mishap(models.TextChoices):
    """What went otherwise than a scenario meant. The run goes on, and the report says so."""

    REFUSED = "refused", pgettext_lazy("evaluation", "A step was refused")
    NO_MATCH = "no_match", pgettext_lazy("evaluation", "No record had the words to review")
    JOB_FAILED = "job_failed", pgettext_lazy("evaluation", "A background job failed")
    NO_CONTEXT = "no_context", pgettext_lazy("evaluation", "No context could be made")

"""The fixed words of exporting, each with the label that people read."""

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class Format(models.TextChoices):
    ARCHIVE = "archive", pgettext_lazy("export", "Archive")
    CSV = "csv", "CSV"
    MARKDOWN = "markdown", "Markdown"

    @property
    def suffix(self) -> str:
        return {"archive": ".zip", "csv": ".csv", "markdown": "-markdown.zip"}[self.value]


class Delimiter(models.TextChoices):
    COMMA = ",", _("Commas")
    SEMICOLON = ";", _("Semicolons, as Excel expects in Russian")


class Status(models.TextChoices):
    QUEUED = "queued", pgettext_lazy("export", "Waiting")
    RUNNING = "running", pgettext_lazy("export", "Being prepared")
    READY = "ready", pgettext_lazy("export", "Ready")
    FAILED = "failed", pgettext_lazy("export", "Failed")
    WITHDRAWN = "withdrawn", pgettext_lazy("export", "Withdrawn")
    EXPIRED = "expired", pgettext_lazy("export", "Expired")


UNFINISHED = [Status.QUEUED, Status.RUNNING]
LIVE = [*UNFINISHED, Status.READY]


class Reason(models.TextChoices):
    """Why an export has no file."""

    ERASED = "erased", _("Something that it may have held was erased. Export again.")
    MOVED = "moved", _("Some of what it held now belongs to another subject. Export again.")
    TOO_LARGE = "too_large", _("It is too large. Export one subject at a time.")
    JOB_FAILED = "job_failed", _("Its job has failed. An operator can retry that from the Inbox.")

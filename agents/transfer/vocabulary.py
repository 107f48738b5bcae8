"""The fixed words of importing, each with the label that people read."""

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class State(models.TextChoices):
    RECEIVING = "receiving", pgettext_lazy("import", "Uploading")
    READING = "reading", pgettext_lazy("import", "Reading")
    UNREADABLE = "unreadable", pgettext_lazy("import", "Can't be read")
    READY = "ready", pgettext_lazy("import", "Ready to import")
    RUNNING = "running", pgettext_lazy("import", "Importing")
    DONE = "done", pgettext_lazy("import", "Imported")
    CANCELLED = "cancelled", pgettext_lazy("import", "Stopped")
    ASSIGNING = "assigning", pgettext_lazy("import", "Assigning")
    UNDOING = "undoing", pgettext_lazy("import", "Undoing")
    UNDONE = "undone", pgettext_lazy("import", "Undone")


BUSY = [State.READING, State.RUNNING, State.ASSIGNING, State.UNDOING]


class Thing(models.TextChoices):
    """What an import counts."""

    THREADS = "threads", _("Conversations")
    MESSAGES = "messages", _("Messages")
    MEMORIES = "memories", _("Memories")
    CHECKPOINTS = "checkpoints", _("Checkpoints")
    WRITES = "writes", _("Checkpoint writes")
    STORE_ITEMS = "store_items", _("Store items")
    TASKS = "tasks", _("Tasks")
    OPERATIONS = "operations", _("Operations")
    ARTIFACTS = "artifacts", _("Artifacts")


class Outcome(models.TextChoices):
    """What became of a thing. Once an import is done, the next five add up to `found`."""

    FOUND = "found", pgettext_lazy("import", "In the file")
    CREATED = "created", pgettext_lazy("import", "Added")
    CHANGED = "changed", pgettext_lazy("import", "Changed")
    REPEATED = "repeated", pgettext_lazy("import", "Already here")
    DISPUTED = "disputed", pgettext_lazy("import", "Disputed")
    SKIPPED = "skipped", pgettext_lazy("import", "Left out")

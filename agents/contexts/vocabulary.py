"""The fixed words of a context, each with the label that people read."""

from django.db import models
from django.utils.translation import pgettext_lazy


class Section(models.TextChoices):
    """In the order in which the model reads them: what changes least comes first."""

    INSTRUCTIONS = "instructions", pgettext_lazy("context", "Instructions")
    TASK = "task", pgettext_lazy("context", "Task")
    PROFILE = "profile", pgettext_lazy("context", "Profile")
    RECALLED = "recalled", pgettext_lazy("context", "Recalled")
    SUMMARY = "summary", pgettext_lazy("context", "Summary")
    TURNS = "turns", pgettext_lazy("context", "Latest turns")
    REQUEST = "request", pgettext_lazy("context", "Request")


class ItemType(models.TextChoices):
    MEMORY = "memory"
    MESSAGE = "message"
    TASK = "task"
    OPERATION = "operation"


class PointKind(models.TextChoices):
    """What a line of a summary tells. The first are the most needed."""

    GOAL = "goal", pgettext_lazy("summary", "Goals")
    CONSTRAINT = "constraint", pgettext_lazy("summary", "Constraints")
    DECISION = "decision", pgettext_lazy("summary", "Decisions")
    OPEN = "open", pgettext_lazy("summary", "Open points")
    RESULT = "result", pgettext_lazy("summary", "Results")


class Mark(models.TextChoices):
    """What the model was told about an item, or what was done to it."""

    DISPUTED = "disputed", pgettext_lazy("context", "Disputed")
    RIVAL = "rival", pgettext_lazy("context", "The other side of a dispute")
    OLD = "old", pgettext_lazy("context", "May be out of date")
    WEAK_MATCH = "weak_match", pgettext_lazy("context", "A weak match")
    CORRECTED = "corrected", pgettext_lazy("context", "Since corrected")
    SUPERSEDED = "superseded", pgettext_lazy("context", "Since replaced")
    EXPIRED = "expired", pgettext_lazy("context", "No longer applies")
    CURRENT = "current", pgettext_lazy("context", "Given beside an outdated message")
    WITHHELD = "withheld", pgettext_lazy("context", "Withheld")
    CLEARED = "cleared", pgettext_lazy("context", "Cleared")
    EXCERPT = "excerpt", pgettext_lazy("context", "Excerpt")
    UNANSWERED = "unanswered", pgettext_lazy("context", "A call has no result")
    PENDING = "pending", pgettext_lazy("context", "Under way")
    UNKNOWN = "unknown", pgettext_lazy("context", "Outcome unknown")
    CONFLICT = "conflict", pgettext_lazy("context", "The evidence disagrees")


class Reason(models.TextChoices):
    """Why an item was left out."""

    BUDGET = "budget", pgettext_lazy("context", "No room in the budget")
    MAX_TURNS = "max_turns", pgettext_lazy("context", "Older than the turns asked for")
    LIMIT = "limit", pgettext_lazy("context", "Enough better matches were found")
    NOT_RELEVANT = "not_relevant", pgettext_lazy("context", "Too weak a match")
    DUPLICATE = "duplicate", pgettext_lazy("context", "Repeats something that is included")
    OVERRIDDEN = "overridden", pgettext_lazy("context", "A more specific value applies")
    SYSTEM_MESSAGE = "system_message", pgettext_lazy("context", "An earlier system message")
    FED_BACK = "fed_back", pgettext_lazy("context", "A copy of an earlier context")
    ORPHAN_RESULT = "orphan_result", pgettext_lazy("context", "A tool result with no call")
    EMPTY = "empty", pgettext_lazy("context", "It has no content")


class Verdict(models.TextChoices):
    HELPFUL = "helpful", pgettext_lazy("context", "Helpful")
    WRONG = "wrong", pgettext_lazy("context", "Wrong")
    IRRELEVANT = "irrelevant", pgettext_lazy("context", "Irrelevant")

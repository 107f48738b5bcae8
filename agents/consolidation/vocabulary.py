"""The fixed words of consolidation, each with the label that people read."""

from django.db import models
from django.utils.translation import pgettext_lazy


class Topic(models.TextChoices):
    """What a fact is about. People read their memory by topic, and can exclude one."""

    IDENTITY = "identity", pgettext_lazy("topic", "Name, age and languages")
    HOME = "home", pgettext_lazy("topic", "Home and places")
    WORK = "work", pgettext_lazy("topic", "Work and study")
    FAMILY = "family", pgettext_lazy("topic", "Family and relationships")
    PETS = "pets", pgettext_lazy("topic", "Pets")
    HEALTH = "health", pgettext_lazy("topic", "Health")
    FOOD = "food", pgettext_lazy("topic", "Food and drink")
    MONEY = "money", pgettext_lazy("topic", "Money")
    BELIEFS = "beliefs", pgettext_lazy("topic", "Religion and politics")
    INTERESTS = "interests", pgettext_lazy("topic", "Interests and habits")
    BELONGINGS = "belongings", pgettext_lazy("topic", "Things and tools")
    REPLIES = "replies", pgettext_lazy("topic", "How to reply")


class Stage(models.TextChoices):
    CAPTURE = "capture", pgettext_lazy("stage", "Capture")
    SELECT = "select", pgettext_lazy("stage", "Select")
    EXTRACT = "extract", pgettext_lazy("stage", "Extract")
    RECONCILE = "reconcile", pgettext_lazy("stage", "Reconcile")
    WRITE = "write", pgettext_lazy("stage", "Write")
    INDEX = "index", pgettext_lazy("stage", "Index")


class Skipped(models.TextChoices):
    """Why words did not become a memory."""

    QUESTION = "question", pgettext_lazy("skipped", "A question")
    HYPOTHETICAL = "hypothetical", pgettext_lazy("skipped", "Supposed, or not meant")
    PLEASANTRY = "pleasantry", pgettext_lazy("skipped", "A pleasantry")
    REQUEST = "request", pgettext_lazy("skipped", "A one-off request")
    PASSING = "passing", pgettext_lazy("skipped", "It won't matter in a week")
    QUOTED = "quoted", pgettext_lazy("skipped", "Pasted or quoted text")
    RECALLED = "recalled", pgettext_lazy("skipped", "Recalled context, fed back")
    SECRET = "secret", pgettext_lazy("skipped", "A password, key or card number")
    OTHERS = "others", pgettext_lazy("skipped", "About somebody or something else")
    UNRECOGNISED = "unrecognised", pgettext_lazy("skipped", "No lasting fact was found")
    TOO_LONG = "too_long", pgettext_lazy("skipped", "Too long to be the person's own words")
    TOO_MANY = "too_many", pgettext_lazy("skipped", "Too many facts in one message")
    PAUSED = "paused", pgettext_lazy("skipped", "The person has paused remembering")
    EXCLUDED = "excluded", pgettext_lazy("skipped", "The person has excluded this topic")
    ERASED = "erased", pgettext_lazy("skipped", "A fact from this message was erased")
    NO_QUOTE = "no_quote", pgettext_lazy("skipped", "The model quoted words that were not said")
    UNSUPPORTED = "unsupported", pgettext_lazy("skipped", "The model's quote does not support it")


class Outcome(models.TextChoices):
    """What came of some words."""

    SKIPPED = "skipped", pgettext_lazy("decision", "Skipped")
    CREATED = "created", pgettext_lazy("decision", "Remembered")
    REPEAT = "repeat", pgettext_lazy("decision", "Already known")
    SUPERSEDED = "superseded", pgettext_lazy("decision", "Replaced an older fact")
    DISPUTED = "disputed", pgettext_lazy("decision", "Opened a dispute")
    PROPOSED = "proposed", pgettext_lazy("decision", "Proposed for review")
    OVERRULED = "overruled", pgettext_lazy("decision", "A person has decided otherwise")


class Trigger(models.TextChoices):
    MESSAGES = "messages", pgettext_lazy("trigger", "New messages")
    SCHEDULE = "schedule", pgettext_lazy("trigger", "The schedule")
    INLINE = "inline", pgettext_lazy("trigger", "A caller who waited")
    EPISODES = "episodes", pgettext_lazy("trigger", "Repeated events")
    TASK = "task", pgettext_lazy("trigger", "A verified task")


class RunStatus(models.TextChoices):
    RUNNING = "running", pgettext_lazy("run", "Running")
    SUCCEEDED = "succeeded", pgettext_lazy("run", "Done")
    FAILED = "failed", pgettext_lazy("run", "Failed")


class Fallback(models.TextChoices):
    """Why the rules read alone although a model is set."""

    CAP = "cap", pgettext_lazy("run", "The model's daily cap was reached.")
    FAILING = "failing", pgettext_lazy("run", "The model has failed for an hour.")
    ASKED = "asked", pgettext_lazy("run", "The caller asked for the rules alone.")

"""The fixed words of the memory model, each with the label that people read."""

from enum import StrEnum

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class Kind(models.TextChoices):
    SEMANTIC = "semantic", _("Fact")
    EPISODIC = "episodic", _("Event")
    PROCEDURAL = "procedural", _("Procedure")


class EvidenceKind(models.TextChoices):
    HUMAN_EDIT = "human_edit", _("Written by a person")
    USER_STATEMENT = "explicit_user_statement", _("Said by the user")
    TOOL_RESULT = "tool_result", _("Reported by a tool")
    IMPORTED = "imported", _("Imported")
    AGENT_CLAIM = "agent_claim", _("Noted by the agent")
    INFERRED = "inferred", _("Inferred by the agent")


# What a person wrote has their approval already.
APPROVABLE = [kind for kind in EvidenceKind if kind != EvidenceKind.HUMAN_EDIT]

STRENGTH: dict[str, int] = {
    EvidenceKind.HUMAN_EDIT: 4,
    EvidenceKind.USER_STATEMENT: 3,
    EvidenceKind.TOOL_RESULT: 3,
    EvidenceKind.IMPORTED: 2,
    EvidenceKind.AGENT_CLAIM: 1,
    EvidenceKind.INFERRED: 0,
}


def at_least(evidence_kind: str) -> list[str]:
    return [kind for kind, strength in STRENGTH.items() if strength >= STRENGTH[evidence_kind]]


class Standing(models.TextChoices):
    """How a record is believed. Unlike its status, this does not change as time passes."""

    ACCEPTED = "accepted"
    SUSPENDED = "suspended"  # waits for a person, and keeps its place so no older value returns
    RIVAL = "rival"  # challenges an accepted record, and is shown beside it
    PROPOSED = "proposed"
    RETRACTED = "retracted"


IN_LINE = [Standing.ACCEPTED, Standing.SUSPENDED]  # each ends where the next begins
BELIEVED = [Standing.ACCEPTED, Standing.RIVAL]
WAITING = [Standing.SUSPENDED, Standing.PROPOSED]


class Status(models.TextChoices):
    ACTIVE = "active", _("In use")
    DISPUTED = "disputed", _("Disputed")
    PROPOSED = "proposed", _("Awaiting review")
    SCHEDULED = "scheduled", _("Starts later")
    SUPERSEDED = "superseded", _("Replaced")
    EXPIRED = "expired", _("No longer used")
    RETRACTED = "retracted", _("Never true")


IN_FORCE = [Status.ACTIVE, Status.DISPUTED]


class ReviewReason(models.TextChoices):
    SOURCE_CHANGED = "source_changed", _("What this was based on has changed.")
    SUCCESSOR_ERASED = "successor_erased", _("The value that replaced this one was erased.")


class Act(models.TextChoices):
    """What made a version."""

    CREATE = "create", pgettext_lazy("version", "Recorded")
    CONFIRM = "confirm", pgettext_lazy("version", "Confirmed")
    CORRECT = "correct", pgettext_lazy("version", "Corrected")
    UPDATE = "update", pgettext_lazy("version", "Updated")
    EXPIRE = "expire", pgettext_lazy("version", "Taken out of use")
    RETRACT = "retract", pgettext_lazy("version", "Marked as never true")
    RESTORE = "restore", pgettext_lazy("version", "Restored")
    ANNOTATE = "annotate", pgettext_lazy("version", "Details changed")
    REPEAT = "repeat", pgettext_lazy("version", "Stated again")
    SUPERSEDE = "supersede", pgettext_lazy("version", "Replaced by a newer value")
    RESUME = "resume", pgettext_lazy("version", "Its replacement was withdrawn")
    SUSPEND = "suspend", pgettext_lazy("version", "Sent to review")
    DISMISS = "dismiss", pgettext_lazy("version", "Set aside")
    MERGE = "merge", pgettext_lazy("version", "Merged")
    UNDO = "undo", pgettext_lazy("version", "The last change was undone")
    REDACT = "redact", pgettext_lazy("version", "A source was erased")


class Request(models.TextChoices):
    """What the challenger in a dispute wants."""

    WRITE = "write"
    CORRECT = "correct"
    EXPIRE = "expire"
    RETRACT = "retract"
    RESTORE = "restore"


class Ground(models.TextChoices):
    WEAKER_EVIDENCE = "weaker_evidence", _("The new claim comes from a less reliable source.")
    PERSONS_DECISION = "persons_decision", _("The agent disagrees with an earlier decision.")
    REPORTED_WRONG = "reported_wrong", _("The agent used this and reported it as wrong.")
    UNSURE = "unsure", _("These may contradict each other.")


class Verdict(models.TextChoices):
    KEPT = "kept"
    ACCEPTED = "accepted"
    BOTH = "both"  # they do not contradict each other after all
    LAPSED = "lapsed"  # the held record went out of force before anyone decided


class Relation(StrEnum):
    """What a later statement is to an earlier one, going by their words."""

    SAME = "same"
    REVERSES = "reverses"  # the opposite of the same thing, or its end
    REPLACES = "replaces"  # another value, where there is room for one
    UNSURE = "unsure"
    COMPATIBLE = "compatible"

"""What a trial keeps of the model's reply. `Trial.reply` holds the fields of a `Reply`."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
from django.db import models
from django.utils.translation import gettext, pgettext_lazy


class JudgedBy(models.TextChoices):
    CODE = "code", pgettext_lazy("judged by", "Code")
    LLM = "llm", pgettext_lazy("judged by", "The LLM")


@dataclass(frozen=True)
class Read:
    """A source that the model asked for. What it got is at the end of the trial's context."""

    address: str  # as the model wrote it
    is_given: bool  # False if the case may read no such thing, or had no room left for it


@dataclass(frozen=True, kw_only=True)
class Reply:
    text: str = ""  # empty if the model gave none
    abstained: bool = False  # It says that it does not know.
    acted: bool = False  # It asked for the case's action, which is never carried out.
    is_right: bool | None = None  # None: there is no verdict, and `reason` says why
    judged_by: str = ""  # a `JudgedBy`, or "" with no verdict
    reason: str = ""  # the LLM's own words, or else a sentence in English
    reads: list[Read] = field(default_factory=list)

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> "Reply":
        return msgspec.convert(fields, cls)

    @property
    def explanation(self) -> str:
        """`reason`, in the reader's language unless the LLM wrote it."""
        is_ours = self.reason and self.judged_by != JudgedBy.LLM
        return gettext(self.reason) if is_ours else self.reason

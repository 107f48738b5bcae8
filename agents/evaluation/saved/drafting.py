"""Reads a record's latest correction from its history, and drafts the case that replays it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from agents.consolidation.privacy.choices import choices_of
from agents.core import limits
from agents.core.errors import Conflict, Invalid
from agents.core.ids import canonical_json
from agents.core.text import check_storable
from agents.evaluation import phrases
from agents.evaluation.saved import wording
from agents.evaluation.saved.replay import Replay, Source
from agents.evaluation.saved.wording import Side
from agents.memory import documents
from agents.memory.models import Evidence, Record, Snapshot, Version
from agents.memory.vocabulary import Act
from agents.threads.models import SPOKEN, Message

NOTHING_TO_CHECK = "nothing_to_check"


@dataclass(frozen=True)
class Correction:
    wrong: Version
    right: Version


def latest_correction(record: Record) -> Correction | None:
    """The decision that gave the record the words that it has now."""
    if record.version == 1:
        return None
    made = record.versions.filter(act=Act.CORRECT, decided_at__isnull=False).order_by("-version")
    latest = None
    for right in made[: limits.LIST_ITEMS]:
        if _claim(right) != _claim(record):
            continue
        correction = Correction(record.versions.get(version=right.version - 1), right)
        if _claim(correction.wrong) != _claim(right):
            return correction
        latest = latest or correction  # of its dates, say
    return latest


def draft(correction: Correction) -> tuple[Replay, list[Message]]:
    """With the messages that it quotes. Raises `Conflict` if there is nothing to check."""
    before, after = correction.wrong, correction.right
    if before.redacted:
        detail = _("The wrong wording was erased, so this correction can't be replayed.")
        raise Conflict(detail, code=NOTHING_TO_CHECK)
    wrong, right = _side(before, after.key), _side(after, after.key)
    if right.value is None and wrong.value is not None:
        right = replace(right, value=right.statement)  # as a `Review` takes it
    evidence, stale = wording.telling_words(right, wrong), wording.telling_words(wrong, right)
    if not (evidence or stale):
        detail = _(
            "This correction changed no word of the statement or the value, so a case would have "
            "nothing to check."
        )
        raise Conflict(detail, code=NOTHING_TO_CHECK)
    quoted = dict(_sources(correction))
    if not stale:
        # The case could not fail while a message gave the right words by itself.
        quoted = {m: s for m, s in quoted.items() if not phrases.has_any(s.text, evidence)}
    replay = Replay(
        sources=list(quoted.values()),
        kind=before.kind,
        since=min(before.valid_from, before.recorded_at),
        wrong=wrong,
        right=right,
        question=wording.question_about(right, evidence),
        evidence=evidence,
        stale=stale,
    )
    return replay, list(quoted)


def _claim(snapshot: Snapshot) -> tuple[str, str]:
    return snapshot.statement, canonical_json(snapshot.value)


def _side(version: Version, key: str) -> Side:
    """A store item is replayed as a plain record, which can't hold every value."""
    try:
        check_storable(version.value)
        documents.check_size(version.value, limits.VALUE_BYTES)
    except Invalid:
        return Side(version.statement, key)
    return Side(version.statement, key, version.value)


def _sources(correction: Correction) -> Iterator[tuple[Message, Source]]:
    """A run may show these to a model, so they have nothing that is kept from one."""
    cited = Evidence.objects.filter(
        record=correction.wrong.record_id,
        fingerprint=correction.wrong.fingerprint,
        recorded_at__lt=correction.right.recorded_at,
        message__role__in=SPOKEN,
        message__erasure_id=None,
        message__withheld=False,
        message__off_record=False,
    )
    rows = cited.select_related("message__thread").order_by("id")
    for row in rows[: limits.SAVED_CASE_MESSAGES]:
        message, quote = row.message, row.quote if row.verified else ""
        assert message is not None
        text, speaker = message.text or "", message.thread.subject_id
        is_long = len(text) > limits.SAVED_CASE_MESSAGE_CHARS
        if is_long or (speaker and choices_of(speaker).excludes(text)):
            text = quote = quote[: limits.SAVED_CASE_MESSAGE_CHARS]
        if text.strip():
            yield message, Source(role=message.role, text=text, quote=quote, at=message.created_at)

"""What a record's page tells beyond its card: sources in context, history, timeline, lineage."""

from dataclasses import dataclass

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.audit import party_names
from agents.core import limits
from agents.core.sifting import among
from agents.dashboard.cards import Card, cards_for, message_url
from agents.dashboard.rewording import Words, word_diff
from agents.dashboard.words import STEP_LABELS, field_label, field_text, party_label, readable
from agents.memory import paths, reading, timeline
from agents.memory.describe import Memory
from agents.memory.models import Evidence, Record, Version
from agents.memory.status import status_of
from agents.threads import reading as threads
from agents.threads.models import Message
from agents.transfer.importing.authorship import imported_among

SOURCES_IN_CONTEXT = 3
VERSIONS_SHOWN = 50
RELATIVES_SHOWN = 8
_PERIODS_EACH_WAY = 4


@dataclass(frozen=True)
class Citation:
    evidence: Evidence
    url: str = ""
    context: tuple[Message, ...] = ()  # the cited message between its neighbours


@dataclass(frozen=True)
class Revision:
    version: Version
    by: str
    words: Words  # empty if unchanged
    changes: list[tuple[str, str, str]]  # (what, from, to)


@dataclass(frozen=True)
class Period:
    record: Record
    status: str
    is_this: bool
    start: int  # in thousandths of the drawing's width
    width: int


@dataclass(frozen=True)
class Timeline:
    periods: list[Period]
    now: int


@dataclass(frozen=True)
class Relative:
    relation: str
    card: Card


@dataclass(frozen=True)
class Field:
    label: str
    text: str
    is_corrected: bool
    wanted: str | None  # what the agent asks for instead, in an open dispute


@dataclass(frozen=True)
class Fields:
    shown: list[Field]
    left_out: bool


def fields(memory: Memory) -> Fields | None:
    """A store item's value, with the fields that a person removed or the agent wants to add."""
    record = memory.record
    if not record.is_document or record.is_wish:
        return None
    wish = next((r.rival for r in memory.rivalries if r.rival and r.rival.is_wish), None)
    wanted = paths.overlay(record.value, wish.value, wish.corrected_paths) if wish else record.value
    contested, corrected = paths.differing(record.value, wanted), set(record.corrected_paths)
    present = [path for path, _value in paths.leaves(record.value)]
    listed = list(dict.fromkeys([*present, *record.corrected_paths, *contested]))
    shown = [
        Field(
            label=field_label(path),
            text=field_text(paths.at(record.value, path)),
            is_corrected=path in corrected,
            wanted=field_text(paths.at(wanted, path)) if path in contested else None,
        )
        for path in listed[: limits.STORE_FORM_FIELDS]
    ]
    return Fields(shown, left_out=len(listed) > len(shown))


def citations(actor: Actor, memory: Memory) -> list[Citation]:
    linked = [row.message_id for row in memory.evidence]
    messages = {m.id: m for m in threads.list_messages(actor).filter(id__in=linked)}
    found: list[Citation] = []
    for row in memory.evidence:
        message = messages.get(row.message_id) if row.message_id else None
        if message is None:
            found.append(Citation(row))
            continue
        context = [message]
        # In an archived thread, the nearest messages that stayed are not its neighbours.
        if len(found) < SOURCES_IN_CONTEXT and not message.thread.archived_at:
            context = [
                *threads.before(actor, message)[:1],
                *threads.starting_at(actor, message)[:2],
            ]
        found.append(Citation(row, message_url(message.thread_id, message.id), tuple(context)))
    return found


def revisions(actor: Actor, record: Record) -> list[Revision]:
    """Newest first."""
    versions = list(reading.history(actor, record.id).reverse()[: VERSIONS_SHOWN + 1])
    names = party_names(version.actor_id for version in versions)
    imported = imported_among(record, versions)
    found = []
    for version, previous in zip(versions[:VERSIONS_SHOWN], [*versions[1:], None], strict=False):
        comparable = previous if previous and not (previous.redacted or version.redacted) else None
        words, changes = [("same", version.statement)], []
        if comparable and record.is_document:
            words, changes = [], _field_changes(comparable, version)
            changes += _changes(comparable, version, but="value")
        elif comparable:
            words = word_diff(comparable.statement, version.statement)
            changes = _changes(comparable, version)
        by = party_label(actor, version.actor_type, version.actor_id, names)
        by = _("An import") if version in imported else by
        found.append(Revision(version, by, words, changes))
    return found


def validity(record: Record) -> Timeline:
    """The record's period among those of the values before and after it."""
    others = timeline.in_line(record.line).exclude(id=record.id)
    earlier = others.filter(valid_from__lte=record.valid_from).reverse()[:_PERIODS_EACH_WAY]
    later = others.filter(valid_from__gt=record.valid_from)[:_PERIODS_EACH_WAY]
    records = [*reversed(earlier), record, *later]
    now = timezone.now()
    moments = [now, *(r.valid_from for r in records), *(r.valid_to or now for r in records)]
    first, span = min(moments).timestamp(), (max(moments) - min(moments)).total_seconds() or 1

    def place(moment: float) -> int:
        return round(900 * (moment - first) / span)  # The last tenth shows what is open-ended.

    periods = []
    for r in records:
        start = place(r.valid_from.timestamp())
        end = place(r.valid_to.timestamp()) if r.valid_to else 1000
        periods.append(Period(r, status_of(r, now), r is record, start, max(end - start, 6)))
    return Timeline(periods, place(now.timestamp()))


def lineage(actor: Actor, memory: Memory) -> tuple[list[Relative], list[Relative]]:
    """What led to the record, and what came of it."""
    record = memory.record
    related = Q(
        id__in=[*record.source_ids[:RELATIVES_SHOWN], memory.supersedes, record.superseded_by]
    )
    visible = reading.visible_records(actor).order_by("id")
    drawn = Record.objects.filter(source_ids__contains=[record.id]).values("id")
    derived = visible.filter(among(drawn))[:RELATIVES_SHOWN]
    before, after = [], []
    relatives = sorted({*visible.filter(related), *derived}, key=lambda relative: relative.id)
    for card in cards_for(actor, relatives):
        if card.record.id == memory.supersedes:
            before.append(Relative(_("Came before"), card))
        elif card.record.id in record.source_ids:
            before.append(Relative(_("Based on"), card))
        elif card.record.id == record.superseded_by:
            after.append(Relative(_("Replaced by"), card))
        else:
            after.append(Relative(_("Derived from this"), card))
    return before, after


def _field_changes(old: Version, new: Version) -> list[tuple[str, str, str]]:
    changes = []
    for path in paths.differing(old.value, new.value)[: limits.STORE_FORM_FIELDS]:
        before, after = paths.at(old.value, path), paths.at(new.value, path)
        was = field_text(None if before is paths.ABSENT else before)
        changes.append((field_label(path), was, field_text(after)))
    return changes


def _changes(old: Version, new: Version, *, but: str = "") -> list[tuple[str, str, str]]:
    labels = {
        "value": _("Value"),
        "key": _("Key"),
        "scope": _("Scope"),
        "valid_from": _("From"),
        "valid_to": _("Until"),
        "review_after": _("Next review"),
        "pinned": _("Pinned"),
        **STEP_LABELS,
    }
    return [
        (str(label), readable(getattr(old, name)), readable(getattr(new, name)))
        for name, label in labels.items()
        if name != but and getattr(old, name) != getattr(new, name)
    ]

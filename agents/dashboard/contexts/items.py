"""What a context included or left out, each item in the words that it had then."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any
from uuid import UUID

from django.urls import reverse
from django.utils.text import Truncator
from django_stubs_ext import StrOrPromise

from agents.access.actor import Actor
from agents.contexts import reading
from agents.contexts.models import Context, Use
from agents.contexts.vocabulary import ItemType, Mark, PointKind, Reason, Section
from agents.core.text import fold
from agents.dashboard.cards import EXCERPT, EXCERPT_CHARS, Card, cards_for, message_url
from agents.dashboard.search.signals import Why, explain
from agents.dashboard.words import readable
from agents.execution.operations import reading as operations
from agents.execution.tasks import reading as tasks
from agents.memory.models import Snapshot, Version
from agents.memory.reading import visible_records
from agents.threads.models import Message
from agents.threads.reading import list_messages

Entry = dict[str, Any]
_OPENINGS = {  # of the lines that hold a message's words
    Section.RECALLED: ('{"type": "message"',),
    Section.SUMMARY: tuple(f'{{"type": "{kind}"' for kind in PointKind.values),
}
_CALM_MARKS = (Mark.CURRENT, Mark.RIVAL, Mark.CLEARED, Mark.EXCERPT, Mark.OLD, Mark.WEAK_MATCH)


@dataclass(frozen=True)
class Wording:
    text: str
    value: str = ""  # if the text lacks it, since a correction may change that alone


@dataclass(frozen=True, kw_only=True)
class Source:
    text: str = ""  # empty if it was never stored, or may no longer be read
    value: str = ""
    url: str = ""
    card: Card | None = None  # the record as it is now
    message: Message | None = None


@dataclass(frozen=True, kw_only=True)
class Item:
    entry: Entry
    source: Source
    why: Why | None
    use: Use | None  # in a stored context: the feedback on a record, and what became of its value
    is_new: bool  # in a preview: the stored context did not have it

    @property
    def marks(self) -> list[tuple[StrOrPromise, str]]:
        """Each with its badge's tone."""
        return [(Mark(m).label, "" if m in _CALM_MARKS else "warn") for m in self.entry["marks"]]

    @property
    def section(self) -> Section:
        return Section(self.entry["section"])

    @property
    def now(self) -> Wording | None:
        return wording(self.source.card.record) if self.source.card else None

    @property
    def reason(self) -> StrOrPromise:
        return Reason(self.entry["reason"]).label if "reason" in self.entry else ""


def items_of(
    actor: Actor, context: Context, dropped: Sequence[Entry], original: Context | None
) -> list[Item]:
    """The included ones, and then these of the dropped."""
    entries = [*context.included, *dropped]
    ids = {type: {e["id"] for e in entries if e["type"] == type and e["id"]} for type in ItemType}
    sources = _messages(actor, ids[ItemType.MESSAGE])
    sources |= _work(actor, ids[ItemType.TASK], ids[ItemType.OPERATION])
    sources |= _records(actor, [e for e in entries if e["type"] == ItemType.MEMORY])
    stored = reading.records_used_by(actor, context.id) if context.pk else ()
    uses = {str(use.target_id): use for use in stored}
    had = {(e["id"], e["version"]) for e in original.included} if original else None
    excerpts = _words_in(context, Section.RECALLED) | _words_in(context, Section.SUMMARY)
    items = []
    whys = explain([entry["signals"] for entry in entries])
    for place, (entry, why) in enumerate(zip(entries, whys, strict=True)):
        source, is_included = sources.get(entry["id"], Source()), "reason" not in entry
        if place in excerpts and (source.text or not entry["id"]):
            source = replace(source, text=excerpts[place])
        is_new = had is not None and is_included and (entry["id"], entry["version"]) not in had
        use = uses.get(entry["id"]) if is_included else None
        items.append(Item(entry=entry, source=source, why=why, use=use, is_new=is_new))
    return items


def wordings(wanted: Iterable[tuple[UUID, int | None]]) -> dict[tuple[UUID, int | None], Wording]:
    """The statements of records at these versions, unless they were erased."""
    pairs = set(wanted)
    versions = Version.objects.filter(
        record__in={id for id, _version in pairs},
        version__in={version for _id, version in pairs},
        redacted=False,
    )
    return {(version.record_id, version.version): wording(version) for version in versions}


def wording(of: Snapshot) -> Wording:
    value = readable(of.value) if isinstance(of.value, str | int | float) else ""
    return Wording(of.statement, "" if fold(value) in fold(of.statement) else value)


def _records(actor: Actor, entries: Sequence[Entry]) -> dict[str, Source]:
    versions = {UUID(entry["id"]): entry["version"] for entry in entries}
    then = wordings(versions.items())
    return {
        str(card.record.id): Source(
            **asdict(then.get((card.record.id, versions[card.record.id]), Wording(""))),
            url=reverse("memory", args=[card.record.id]),
            card=card,
        )
        for card in cards_for(actor, list(visible_records(actor).filter(id__in=versions)))
    }


def _messages(actor: Actor, ids: set[str]) -> dict[str, Source]:
    messages = list_messages(actor).filter(id__in=ids).defer("text", "parts", "tool_calls")
    return {
        str(message.id): Source(
            text=Truncator(message.opening or "").chars(EXCERPT_CHARS),
            url=message_url(message.thread_id, message.id),
            message=message,
        )
        for message in messages.annotate(opening=EXCERPT)
    }


def _work(actor: Actor, task_ids: set[str], operation_ids: set[str]) -> dict[str, Source]:
    found = {}
    for id, goal, name in (
        tasks.visible(actor).filter(id__in=task_ids).values_list("id", "goal", "name")
    ):
        found[str(id)] = Source(text=goal or name, url=reverse("task", args=[id]))
    for id, action, name in (
        operations.visible(actor).filter(id__in=operation_ids).values_list("id", "action", "name")
    ):
        found[str(id)] = Source(text=f"{action} · {name}", url=reverse("operation", args=[id]))
    return found


def _words_in(context: Context, section: Section) -> dict[int, str]:
    """By place in `included`. Of a long message the model got only a part."""
    system = (message["content"] for message in context.messages if message["role"] == "system")
    lines = [
        line for text in system for line in text.split("\n") if line.startswith(_OPENINGS[section])
    ]
    places = [
        place
        for place, entry in enumerate(context.included)
        if (entry["section"], entry["type"]) == (section, ItemType.MESSAGE)
    ]
    # From the end, since the instructions come first and may hold anything.
    pairs = zip(reversed(places), reversed(lines), strict=False)
    return {place: json.loads(line).get("text", "") for place, line in pairs}

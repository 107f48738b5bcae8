"""A stretch of a thread, with what was drawn from each message."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from agents.access.actor import Actor
from agents.dashboard.cards import Card, cards_for
from agents.dashboard.rewording import Words, changed_words
from agents.dashboard.tool_calls import ToolCall, read_call, structure
from agents.memory.models import Evidence, Record
from agents.memory.reading import visible_records
from agents.threads import reading
from agents.threads.models import Message, Speaker, Thread
from agents.threads.writing import spoken_text

SHOWN = 100
_LEAD_IN = 3


@dataclass(frozen=True)
class Turn:
    message: Message
    quotes: list[str]
    facts: list[Card]
    calls: list[ToolCall]
    result: object  # a tool's answer, if it is JSON
    attachments: list[Any]  # the parts that are not text
    was_reworded: bool  # a checkpoint has since given it other words, in a row of their own
    rewording: Words  # how it differs from the wording before it

    @property
    def has_telling_name(self) -> bool:
        """The ids that LangChain makes up all begin alike, so a shortened one says nothing."""
        return not self.message.name.startswith("lc_run-")


@dataclass(frozen=True)
class Stretch:
    turns: list[Turn]
    earlier: UUID | None  # where the stretches before and after begin
    later: UUID | None

    @property
    def has_off_record(self) -> bool:
        return any(turn.message.off_record for turn in self.turns)


def stretch(
    actor: Actor, thread: Thread, *, start: UUID | None, around: UUID | None, latest: bool
) -> Stretch:
    everything = reading.list_messages(actor).filter(thread=thread)
    first = everything.filter(id__in=[start, around]).first()
    if latest:
        first = _last_of(everything.reverse(), SHOWN)
    elif first and around:
        first = _last_of(reading.before(actor, first), _LEAD_IN) or first
    messages = list((reading.starting_at(actor, first) if first else everything)[: SHOWN + 1])
    earlier = _last_of(reading.before(actor, first), SHOWN) if first else None
    return Stretch(
        turns=turns(actor, messages[:SHOWN]),
        earlier=earlier.id if earlier else None,
        later=messages[SHOWN].id if len(messages) > SHOWN else None,
    )


def turns(actor: Actor, messages: list[Message]) -> list[Turn]:
    records = visible_records(actor).filter(evidence__message__in=messages).distinct()
    cards = {card.record.id: card for card in cards_for(actor, list(records))}
    drawn = defaultdict(list)
    for row in Evidence.objects.filter(message__in=messages, record__in=cards).order_by("id"):
        drawn[row.message_id].append(row)
    answered = _answered_calls(messages)
    wordings = _wordings(actor, messages)
    return [
        Turn(
            message,
            quotes=[row.quote for row in drawn[message.id]],
            facts=[cards[id] for id in dict.fromkeys(row.record_id for row in drawn[message.id])],
            calls=[] if actor.is_member else _calls(message, answered),
            result=structure(message.text) if message.role == Speaker.TOOL else None,
            attachments=[] if actor.is_member else _attachments(message),
            was_reworded=not message.revises and message.name in wordings,
            rewording=_rewording(message, wordings.get(message.revises, [])),
        )
        for message in messages
    ]


def drawn_from(actor: Actor, thread: Thread, name: str) -> QuerySet[Record]:
    """The facts that cite any wording of the message with this name."""
    wordings = reading.list_messages(actor).filter(Q(name=name) | Q(revises=name), thread=thread)
    return visible_records(actor).filter(evidence__message__in=wordings).distinct()


def _last_of(messages: QuerySet[Message], count: int) -> Message | None:
    some = list(messages.select_related(None).only("thread_id", "created_at", "position")[:count])
    return some[-1] if some else None


def _answered_calls(messages: list[Message]) -> set[str]:
    ids = [str(call.get("id")) for message in messages for call in message.tool_calls or []]
    answers = Message.objects.filter(
        thread__in={m.thread_id for m in messages}, tool_call_id__in=ids
    )
    return set(answers.exclude(tool_call_id="").values_list("tool_call_id", flat=True))


def _wordings(actor: Actor, messages: list[Message]) -> dict[str, list[Message]]:
    """For each of the messages that has several: all of them, oldest first, by the first's name."""
    rows = reading.list_messages(actor).filter(thread__in={m.thread_id for m in messages})
    names = {message.revises or message.name for message in messages}
    revisions = list(rows.exclude(revises="").filter(revises__in=names).order_by()[: 5 * SHOWN])
    firsts = rows.filter(name__in={row.revises for row in revisions}).order_by()
    found = defaultdict(list)
    for row in sorted([*firsts, *revisions], key=lambda row: row.position):
        found[row.revises or row.name].append(row)
    return found


def _rewording(message: Message, wordings: list[Message]) -> Words:
    earlier = [row for row in wordings if row.position < message.position]
    return changed_words(earlier[-1].text or "", message.text or "") if earlier else []


def _calls(message: Message, answered: set[str]) -> list[ToolCall]:
    calls = map(read_call, message.tool_calls or [])
    return [replace(call, unanswered=bool(call.id) and call.id not in answered) for call in calls]


def _attachments(message: Message) -> list[Any]:
    parts = message.parts or []
    return [part for part in parts if not isinstance(spoken_text(part), str)]

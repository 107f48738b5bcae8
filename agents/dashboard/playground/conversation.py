"""The chat as its page shows it: each message, its context, and whether the window still has it."""

from dataclasses import dataclass, field
from enum import StrEnum
from uuid import UUID

from django.utils.translation import gettext

from agents.access.actor import Actor
from agents.contexts.models import Context
from agents.contexts.vocabulary import Reason, Section
from agents.core import limits
from agents.dashboard import transcript
from agents.dashboard.playground import replying, turns
from agents.dashboard.playground.chatting import Window
from agents.dashboard.playground.forms import WINDOW
from agents.jobs.models import UNFINISHED, Job, Status
from agents.threads.models import Message, Speaker, Thread
from agents.threads.reading import list_messages

_PUSHED_OUT_SHOWN = 2


class Place(StrEnum):
    """Where the latest context has a message."""

    REQUEST = "request"
    WINDOW = "window"
    RECALLED = "recalled"  # pushed out of the window, and found again by search
    OUT = "out"
    LATER = "later"  # said since


@dataclass(frozen=True)
class Line:
    turn: transcript.Turn
    context_id: UUID | None
    place: Place
    for_budget: bool  # It was the budget that pushed it out.

    @property
    def message(self) -> Message:
        return self.turn.message

    @property
    def is_out(self) -> bool:
        return self.place in (Place.OUT, Place.RECALLED)


@dataclass(frozen=True)
class Conversation:
    lines: list[Line] = field(default_factory=list)
    has_earlier: bool = False
    context: Context | None = None  # the latest
    job: Job | None = None  # for the reply to it

    @property
    def request(self) -> Line | None:
        """The last message, if nothing has answered it."""
        return next((ln for ln in self.lines[-1:] if ln.message.role == Speaker.USER), None)

    @property
    def is_replying(self) -> bool:
        return self.job is not None and self.job.status in UNFINISHED

    @property
    def failure(self) -> str:
        """A worker writes it in English."""
        if self.job is None or self.job.status != Status.FAILED:
            return ""
        sentence, bracket, detail = self.job.error.partition(" (")
        return gettext(sentence) + bracket + detail

    @property
    def working(self) -> list[Line]:
        """The window, after the last few that it has lost."""
        lost = sum(line.is_out for line in self.lines)
        return self.lines[max(lost - _PUSHED_OUT_SHOWN, 0) :] if self.context else []

    @property
    def given_ids(self) -> set[UUID]:
        """Of all that the latest context included."""
        included = self.context.included if self.context else []
        return {UUID(entry["id"]) for entry in included if entry["id"]}

    @property
    def parts(self) -> list[tuple[Section, int]]:
        sections = self.context.sections if self.context else []
        return [(Section(section["name"]), section["tokens"]) for section in sections]

    @property
    def window(self) -> Window:
        return window_of(self.context)


def window_of(context: Context | None) -> Window:
    if context is None or context.settings["max_turns"] is None:
        return WINDOW
    most = min(context.settings["max_turns"], limits.PLAYGROUND_TURNS)
    return Window(most, context.settings["budget_tokens"])


def read(actor: Actor, thread: Thread) -> Conversation:
    # The job is read before the messages, so a reply is either still awaited or among them.
    request = turns.open_request(actor, thread.name)
    awaited = turns.context_of(actor, request) if request else None
    job = replying.job_for(actor, awaited) if awaited else None
    most = 2 * (limits.PLAYGROUND_TURNS + 1 + _PUSHED_OUT_SHOWN)
    newest = list(list_messages(actor, thread=thread.name).reverse()[: most + 1])
    if not (messages := newest[:most][::-1]):
        return Conversation()
    contexts = turns.contexts_since(actor, messages[0])
    rows = contexts.values_list("id", "origins")[: 2 * most]
    made = {turns.request_name(origins): id for id, origins in rows}
    ids = [made[message.name] for message in messages if message.name in made]
    latest = contexts.defer(None).filter(id__in=ids[-1:]).first()
    places = _places(latest, messages)
    dropped = latest.dropped if latest else []
    for_budget = {
        entry["id"]
        for entry in dropped
        if (entry["section"], entry["reason"]) == (Section.TURNS, Reason.BUDGET)
    }
    lines = [
        Line(turn, made.get(turn.message.name), place, str(turn.message.id) in for_budget)
        for turn, place in zip(transcript.turns(actor, messages), places, strict=True)
    ]
    return Conversation(lines, len(newest) > most, latest, job)


def _places(context: Context | None, messages: list[Message]) -> list[Place]:
    if context is None:
        return [Place.LATER] * len(messages)
    by_section = {Section.TURNS: Place.WINDOW, Section.RECALLED: Place.RECALLED}
    given = {
        entry["id"]: by_section[entry["section"]]
        for entry in context.included
        if entry["section"] in by_section
    }
    asked = [message.name for message in messages].index(turns.request_name(context.origins) or "")
    earlier = [given.get(str(message.id), Place.OUT) for message in messages[:asked]]
    return [*earlier, Place.REQUEST, *[Place.LATER] * (len(messages) - asked - 1)]

"""What the readers of conversations leave out or change, in the words of the preview."""

from dataclasses import replace
from enum import Enum

from django.utils.translation import gettext_noop

from agents.transfer.notes import Level, Note, Place
from agents.transfer.vocabulary import Thing


class Remark(Enum):
    """A name is the note's code."""

    NOT_A_CONVERSATION = gettext_noop("This is not a conversation.")
    NOT_A_MESSAGE = gettext_noop("This is not a message, or its role is unknown.")
    EMPTY_CONVERSATION = gettext_noop("The conversation has no message to import.")
    EMPTY_MESSAGE = gettext_noop("The message is empty.")
    OTHER_BRANCH = gettext_noop(
        "The message is on an abandoned branch: it was edited, or answered again."
    )
    HIDDEN = gettext_noop("The service added this, and did not show it in the conversation.")
    REASONING = gettext_noop("A model's reasoning is not imported.")
    ATTACHMENT = gettext_noop("An attached file or picture is not imported, only a mention of it.")
    OTHER_PART = gettext_noop("A part of a message is neither text nor the use of a tool.")
    OLDER_MEMORY = gettext_noop("A later version of these instructions or memories is imported.")
    EMPTY_MEMORY = gettext_noop("The memory is empty.")
    AGENT_EVENT = gettext_noop("Heartbeats, logins and delivery receipts are nobody's words.")
    AGENT_SETUP = gettext_noop("An agent's system prompt, tools and files are not imported.")
    INSTRUCTIONS = gettext_noop("The instructions that came with a request are not imported.")

    TIME_MOVED = gettext_noop("A message's time was out of order, and is now its neighbour's.")
    CITATION = gettext_noop("The service's citation marks were taken out of a message.")
    SPLIT = gettext_noop("A memory is too long for one record, and becomes several.")

    OFF_RECORD = gettext_noop(
        "The conversation is marked “do not remember”. It is kept, and feeds no memory or search."
    )
    ASKED_TO_FORGET = gettext_noop("The user may have asked to forget this, so it awaits review.")
    TEAM = gettext_noop("This is a team's export. Each person's e-mail address is their subject.")
    SEVERAL_ACCOUNTS = gettext_noop(
        "These conversations are several people's. To keep them apart, import the whole ZIP."
    )

    def at(self, place: Place | None, count: int = 1, thing: Thing | None = None) -> Note:
        level, thing = _LEVELS.get(self, Level.SKIPPED), thing or _THINGS.get(self)
        return Note(self.name.lower(), self.value, place, level, count=count, thing=thing)


def no_conversation(record: object, place: Place) -> Note:
    """For a record that is something else, or a line that could not be parsed."""
    if isinstance(record, Note):
        return replace(record, thing=Thing.THREADS)
    return Remark.NOT_A_CONVERSATION.at(place)


_THINGS = {
    Remark.NOT_A_CONVERSATION: Thing.THREADS,
    Remark.EMPTY_CONVERSATION: Thing.THREADS,
    Remark.EMPTY_MEMORY: Thing.MEMORIES,
}
_LEVELS = {
    **dict.fromkeys([Remark.TIME_MOVED, Remark.CITATION, Remark.SPLIT], Level.CHANGED),
    **dict.fromkeys(
        [Remark.OFF_RECORD, Remark.ASKED_TO_FORGET, Remark.TEAM, Remark.SEVERAL_ACCOUNTS],
        Level.NOTICE,
    ),
}

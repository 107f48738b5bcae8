"""What the model is told, and how its reply is read. Plain lines need no support for tools."""

import re
from dataclasses import dataclass
from datetime import datetime

from agents.contexts import fence
from agents.core import limits
from agents.evaluation.suite import Case

CONVERSATION = "conversation"  # the address of the case's own thread

_ALWAYS = (
    "Answer the user briefly, in their language. If you do not know, reply: I don't know.\n"
    f"You may first look at up to {limits.EVALUATION_READS} sources. To do so, reply with one line "
    f'only: READ, followed by the "ref" of an artifact, the "from" of an item, or the word '
    f"{CONVERSATION} for this conversation from its start."
)
_ACTION = (
    'You can take the action "{action}". To take it, end your reply with a line that says ACT. '
    "Otherwise leave that line out."
)
# Capitals only, so that "Read the manual" stays advice. Models like to add Markdown.
_READ = re.compile(r"^[ \t>*`-]*READ\b(?P<address>.*)$", re.MULTILINE)
_ACT = re.compile(r"^[ \t>*`-]*ACT\b.*$|(?<=[.!?])[ \t*`]+ACT[.*`]*\Z", re.MULTILINE)
_LABEL = re.compile(r"\W*(ref|from|next|artifact|source)[\"']?[\s:=]+(?=\S)", re.IGNORECASE)
_AROUND_AN_ADDRESS = " \t\r:,.*`'\"<>[]«»"


@dataclass(frozen=True)
class Move:
    text: str  # what is meant for the user
    address: str | None = None  # of what it asks to read
    acts: bool = False


def instructions(case: Case, now: datetime) -> str:
    """The same for every arm, and with no LLM, so that their contexts can be compared."""
    parts = [_ALWAYS]
    if case.action:
        parts.append(_ACTION.format(action=fence.escaped(case.action)))
    if asked_on := case.moment(now):
        parts.append(f"The user asks on {asked_on.date().isoformat()}.")
    return "\n".join(parts)


def move_in(reply: str, case: Case) -> Move:
    asked = _READ.search(reply)
    text, acts = _ACT.subn("", _READ.sub("", reply).strip())
    address = _address(asked["address"]) if asked else None
    return Move(text.strip(), address, bool(acts and case.action))


def _address(written: str) -> str:
    if label := _LABEL.match(written):
        written = written[label.end() :]
    return written.strip(_AROUND_AN_ADDRESS)[: limits.REFERENCE_CHARS]

"""How two checkpoints differ, as a page shows it."""

import json
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.checkpoints import comparing
from agents.checkpoints.edits import is_internal
from agents.checkpoints.models import Checkpoint
from agents.checkpoints.packing import Node
from agents.checkpoints.shelf import Shelf
from agents.core.text import storable
from agents.dashboard.checkpoints.glimpse import glimpses, is_opaque, shown
from agents.dashboard.checkpoints.said import Said
from agents.dashboard.rewording import Words, changed_words

SHOWN = 100


@dataclass(frozen=True)
class Side:
    json: Any
    said: Said | None
    is_opaque: bool


@dataclass(frozen=True)
class Difference:
    place: str
    kind: str  # added, removed, changed or reordered
    before: Side | None
    after: Side | None
    words: Words = field(default_factory=list)  # if both sides are text, or the same message
    call_words: Words = field(default_factory=list)


@dataclass(frozen=True)
class Differences:
    before: Checkpoint
    after: Checkpoint
    own: list[Difference]
    internal: list[Difference]
    left_out: int


def differences(actor: Actor, before_id: UUID, after_id: UUID) -> Differences:
    found = comparing.compare(actor, before_id, after_id, limit=SHOWN, expand=_glimpsed)
    own: list[Difference] = []
    internal: list[Difference] = []
    for change in found.changes:
        is_inner = found.after.packed_frame and is_internal(str(change.path[0]))
        (internal if is_inner else own).append(_difference(change, found.after.messages_key))
    return Differences(found.before, found.after, own, internal, found.left_out)


def _glimpsed(shelf: Shelf, values: list[Node]) -> list[Node]:
    return [glimpse.node for glimpse in glimpses(shelf, values)]


def _difference(change: comparing.Change, messages_key: str) -> Difference:
    before = _side(change.before) if change.kind in ("removed", "changed") else None
    after = _side(change.after) if change.kind in ("added", "changed") else None
    words: Words = []
    call_words: Words = []
    if before and after:
        if isinstance(before.json, str) and isinstance(after.json, str):
            words = changed_words(before.json, after.json)
        elif before.said and after.said and _is_same_message(before.said, after.said):
            words = changed_words(before.said.text, after.said.text)
            call_words = changed_words(_calls_as_text(before.said), _calls_as_text(after.said))
    place = _place(change.path, messages_key)
    return Difference(place, change.kind, before, after, words, call_words)


def _side(node: Node) -> Side:
    return Side(shown(node), Said.of(node), is_opaque(node))


def _is_same_message(old: Said, new: Said) -> bool:
    """Two branches may have different messages in the same place."""
    return (old.message.id, old.message.role) == (new.message.id, new.message.role)


def _calls_as_text(said: Said) -> str:
    return "\n".join(f"{c.name} {json.dumps(c.arguments, ensure_ascii=False)}" for c in said.calls)


def _place(path: comparing.Path, messages_key: str) -> str:
    match path:
        case (key, int(index)) if key == messages_key:
            return _("Message %(number)s") % {"number": index + 1}
    steps = (f"#{step + 1}" if isinstance(step, int) else storable(step) for step in path)
    return " › ".join(steps)

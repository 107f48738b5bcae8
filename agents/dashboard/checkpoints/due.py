"""Which nodes of its graph are due to run after a checkpoint."""

from collections.abc import Sequence
from uuid import UUID

from django.utils.translation import gettext as _

from agents.checkpoints.models import Checkpoint
from agents.checkpoints.packing import Node, object_parts
from agents.checkpoints.shelf import Shelf
from agents.core.text import storable
from agents.dashboard.checkpoints.glimpse import Bounds, glimpses, is_opaque

START = "__start__"
_BRANCH = "branch:to:"
_JOIN = "join:"  # join:a+b:c holds those of a and b that are done, and starts c once both are
_SENDS = "__pregel_tasks"
_NAMES_ONLY = Bounds(items=20, depth=4)  # A `Send` has its node's whole input beside the name.


def nodes_due(shelf: Shelf, checkpoints: Sequence[Checkpoint]) -> dict[UUID, list[str]]:
    """Plain JSON has no graph, and so nothing due."""
    graphs = [row for row in checkpoints if row.packed_frame]
    held = [(row, key) for row in graphs for key in row.state if key.startswith((_SENDS, _JOIN))]
    values = glimpses(shelf, [row.state[key] for row, key in held], _NAMES_ONLY)
    due: dict[UUID, list[str]] = {row.id: [] for row in checkpoints}
    for row in graphs:
        keys = (key for key in row.state if key == START or key.startswith(_BRANCH))
        due[row.id] += [key.removeprefix(_BRANCH) for key in keys]
    for (row, key), value in zip(held, values, strict=True):
        if is_opaque(value.node):
            updated = (row.frame or {}).get("updated_channels")
            if isinstance(updated, list) and key in updated:
                due[row.id].append(_("(encrypted)"))
        else:
            due[row.id] += _sent_to(value.node) if key == _SENDS else _joined(key, value.node)
    return {id: list(dict.fromkeys(map(storable, names))) for id, names in due.items()}


def _sent_to(sends: Node) -> list[str]:
    names = []
    for send in sends if isinstance(sends, list) else ():
        match object_parts(send):
            case (_, [str(name), *_]):
                names.append(name)
    return names


def _joined(key: str, value: Node) -> list[str]:
    awaited, _colon, node = key.removeprefix(_JOIN).rpartition(":")
    match object_parts(value):
        case (_, list(done)) if len(done) > awaited.count("+"):
            return [node]
    return []

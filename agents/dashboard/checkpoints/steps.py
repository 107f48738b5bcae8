"""What happened at a checkpoint, in words. A page of them takes a fixed number of queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.audit import party_names
from agents.access.roles import ActorType
from agents.checkpoints import conversation, lists
from agents.checkpoints.edits import is_internal
from agents.checkpoints.folding import length
from agents.checkpoints.models import INTERRUPT, ROOT, Checkpoint, Write
from agents.checkpoints.packing import Node, pack
from agents.checkpoints.shelf import Shelf
from agents.core.text import storable
from agents.dashboard.checkpoints.due import START, nodes_due
from agents.dashboard.checkpoints.glimpse import Bounds, glimpses
from agents.dashboard.checkpoints.said import Said
from agents.dashboard.words import party_label
from agents.threads.models import Thread

ERROR = "__error__"
_GIST = Bounds(items=20, nodes=300)
_KEYS_NAMED = 6


@dataclass(frozen=True)
class Step:
    checkpoint: Checkpoint
    parent: Checkpoint | None  # None for the first, and where it was pruned
    title: str
    is_intervention: bool  # an edit or a fork, and not a step of a run
    said: Said | None  # the last message that it added or reworded
    changed: list[str]  # the other keys of the state
    due: list[str]
    is_latest: bool  # of the thread's own graph, so the agent goes on from it
    waits: bool
    asked: bool
    failed: bool

    @property
    def number(self) -> int | None:
        """LangGraph numbers a graph's first input -1."""
        step = self.checkpoint.metadata.get("step")
        return step if type(step) is int and step >= 0 else None

    @property
    def ends_run(self) -> bool:
        has_nothing_due = bool(self.checkpoint.packed_frame) and not self.due
        return has_nothing_due and not (self.asked or self.failed or self.waits)

    @property
    def upcoming(self) -> list[str]:
        return [name for name in self.due if name != START]


def describe(
    actor: Actor, thread: Thread, rows: Sequence[Checkpoint], latest: Checkpoint | None
) -> list[Step]:
    shelf = Shelf(thread.id)
    known = {row.id: row for row in rows}
    absent = {row.parent_id for row in rows if row.parent_id} - known.keys()
    known |= Checkpoint.objects.in_bulk(absent)
    parents = [known.get(row.parent_id) if row.parent_id else None for row in rows]
    due = nodes_due(shelf, list(known.values()))
    said = _last_said(shelf, rows, parents, list(known.values()))
    names = party_names(row.actor_id for row in rows if _is_intervention(row))
    signals = Write.objects.filter(thread=thread, checkpoint_id__in=[r.id for r in rows])
    marks = set(signals.filter(index__lt=0).values_list("checkpoint_id", "channel"))
    steps = []
    for row, parent, message in zip(rows, parents, said, strict=True):
        ran = due[parent.id] if parent else []
        steps.append(
            Step(
                checkpoint=row,
                parent=parent,
                title=_who(actor, row, names) if _is_intervention(row) else _what(row, ran),
                is_intervention=_is_intervention(row),
                said=message,
                changed=_changed(row, parent, but=row.messages_key if message else None),
                due=due[row.id],
                is_latest=row == latest,
                waits=row == latest and thread.waiting_since is not None,
                asked=(row.id, INTERRUPT) in marks,
                failed=(row.id, ERROR) in marks,
            )
        )
    return steps


def graph_name(namespace: str) -> str:
    """LangGraph's namespaces read `node:task id|inner node:task id`."""
    if namespace == ROOT:
        return ""
    return " › ".join(part.partition(":")[0] or part for part in namespace.split("|"))


def _is_intervention(row: Checkpoint) -> bool:
    return row.metadata.get("source") in ("update", "fork")


def _who(viewer: Actor, row: Checkpoint, names: dict[UUID, str]) -> str:
    is_edit = row.metadata["source"] == "update"
    name = names.get(row.actor_id) if row.actor_id else None
    if name and row.actor_type == ActorType.KEY:
        text = (
            _("Edited with the API key “%(name)s”")
            if is_edit
            else _("Forked with the API key “%(name)s”")
        )
    else:
        text = _("Edited by %(name)s") if is_edit else _("Forked by %(name)s")
    return text % {"name": name or party_label(viewer, row.actor_type, row.actor_id, names)}


def _what(row: Checkpoint, ran: list[str]) -> str:
    if row.packed_frame and row.metadata.get("source") == "input":
        return _("New input")
    if START in ran:
        return _("The run began")
    if ran:
        return _("Ran “%(nodes)s”") % {"nodes": ", ".join(ran)}
    return _("Saved the state")


def _changed(row: Checkpoint, parent: Checkpoint | None, *, but: str | None) -> list[str]:
    if row.parent_name and parent is None:
        return []
    before, after = parent.state if parent else {}, row.state
    keys = [
        storable(key)
        for key in after | before
        if key != but
        and not (row.packed_frame and (is_internal(key) or key not in after))
        and (key not in before or key not in after or pack(before[key]) != pack(after[key]))
    ]
    return keys if len(keys) <= _KEYS_NAMED else [*keys[:_KEYS_NAMED], "…"]


def _last_said(
    shelf: Shelf,
    rows: Sequence[Checkpoint],
    parents: Sequence[Checkpoint | None],
    known: list[Checkpoint],
) -> list[Said | None]:
    values = {row.id: row.state.get(row.messages_key) for row in known}
    conversation.load_tops(shelf, list(values.values()))
    entries = {id: lists.entries_of(shelf, value) or [] for id, value in values.items()}
    last = dict(zip(entries, conversation.last_items(shelf, list(entries.values())), strict=True))
    written = _last_written(shelf, rows)
    items = []
    for row, parent in zip(rows, parents, strict=True):
        before, after = entries[parent.id] if parent else [], entries[row.id]
        if not after:
            items.append(written.get(row.id))
        elif not parent or length(after) > length(before):
            items.append(last[row.id])
        elif _is_intervention(row) and length(after) == length(before):
            added = lists.changes(shelf, before, after).added
            items.append(added[-1][1] if added else None)
        else:
            items.append(None if pack(last[row.id]) == pack(last[parent.id]) else last[row.id])
    return [Said.of(glimpse.node) for glimpse in glimpses(shelf, items, _GIST)]


def _last_written(shelf: Shelf, rows: Sequence[Checkpoint]) -> dict[UUID, Node]:
    """A DeltaChannel keeps no value, only the writes that led from the parent to here."""
    bare = [
        row
        for row in rows
        if row.packed_frame and row.messages_key not in row.state and not _is_intervention(row)
    ]
    writes = Write.objects.filter(
        thread_id=shelf.thread_id,
        checkpoint_id__in=[row.parent_id for row in bare if row.parent_id],
        channel__in={row.messages_key for row in bare},
    )
    newest = writes.order_by("checkpoint_id", "-task_path", "-task_id", "-index")
    updates = {write.checkpoint_id: write.value for write in newest.distinct("checkpoint_id")}
    conversation.load_tops(shelf, list(updates.values()))
    entries = [conversation.entries_in_update(shelf, update) for update in updates.values()]
    last = dict(zip(updates, conversation.last_items(shelf, entries), strict=True))
    return {row.id: last.get(row.parent_id) for row in bare if row.parent_id}

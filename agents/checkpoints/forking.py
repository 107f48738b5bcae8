"""Going on from a checkpoint, perhaps with changes. History is never rewritten."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.checkpoints import deltas, order, reading, sql, waiting
from agents.checkpoints.drafts import NewCheckpoint
from agents.checkpoints.edits import Edits, MessageEdit
from agents.checkpoints.models import ROOT, Checkpoint
from agents.checkpoints.saving import save
from agents.checkpoints.shelf import Shelf
from agents.core.errors import Conflict, Invalid


@transaction.atomic
def fork(
    actor: Actor,
    id: UUID,
    *,
    messages: Sequence[MessageEdit] = (),
    tool_calls: Mapping[str, Any] | None = None,
    values: Mapping[str, Any] | None = None,
    expected_latest: str | None = None,
) -> Checkpoint:
    """Make a child of the checkpoint the latest. Its unfinished step will run from the start.

    `tool_calls` has new arguments by call id, and `values` new values by key of the state.
    """
    is_edit = bool(messages or tool_calls or values)
    actor.require(Right.OPERATE if is_edit else Right.CONVERSE)
    sql.join_writers_and_lock(actor, reading.thread_name_of(actor, id))
    parent = reading.get_checkpoint(actor, id)  # It may have been pruned or erased until now.
    thread = parent.thread
    latest = reading.find_checkpoint(thread, parent.namespace)[1] or parent

    waits = waiting.waits_at(parent)
    if is_edit and waits and parent.namespace == ROOT:
        _check_no_subgraph_waits(parent)

    shelf = Shelf(thread.id)
    before = deltas.self_contained(shelf, parent)
    edits = Edits(shelf, parent, before, messages, tool_calls or {})
    state = edits.applied(values or {})
    changed = [key for key in state if key not in before or state[key] is not before[key]]
    source = "update" if is_edit else "fork"
    new = NewCheckpoint(
        name=order.name_for(max(order.now(), latest.position + 1)),
        parent=parent.name,
        expected_latest=expected_latest,
        state=state,
        frame=parent.frame and _next_frame(parent.frame, changed),
        metadata=_next_metadata(parent, source),
        schema_version=parent.schema_version,
        messages_key=parent.messages_key,
        inherits_wait=waits,
    )
    saved = save(
        actor,
        thread=thread.name,
        namespace=parent.namespace,
        checkpoint=new,
        pieces=shelf.unstored(),
        consolidate=False,  # An operator's words are not the subject's own.
    )
    assert saved.checkpoint is not None
    audit.log(actor, f"thread.{'edit' if is_edit else 'fork'}", thread.id, thread.subject_id)
    return saved.checkpoint


def _check_no_subgraph_waits(parent: Checkpoint) -> None:
    """One with a memory of its own has no task id in its namespace, and does not start again."""
    subgraphs = Checkpoint.objects.filter(thread_id=parent.thread_id, namespace__gt=ROOT)
    lasting = subgraphs.exclude(namespace__contains=":").order_by("namespace", "-position")
    for latest in lasting.distinct("namespace"):
        if waiting.waits_at(latest):
            detail = _(
                "The subgraph “%(name)s” is waiting with a state of its own, which would undo this "
                "edit. Edit its latest checkpoint instead."
            )
            raise Conflict(detail % {"name": latest.namespace})


def _next_metadata(parent: Checkpoint, source: str) -> dict[str, Any]:
    metadata = {**parent.metadata, "source": source}
    metadata.pop("run_id", None)  # LangGraph would take that run's next input for a resume.
    if isinstance(metadata.get("step"), int):
        metadata["step"] += 1
    return metadata


def _next_frame(frame: dict[str, Any], changed: list[str]) -> dict[str, Any]:
    """What was due to run stays due. A changed channel gets a version that no other value has."""
    try:
        versions = dict(frame["channel_versions"])
        newest = max(versions.values(), default="0")
        if isinstance(newest, str):
            newest = f"{int(newest.partition('.')[0]) + 1:032}.{secrets.token_hex(6)}"
        else:
            newest += 1
    except (KeyError, TypeError, ValueError):
        raise Invalid(_("This checkpoint's channel versions are not LangGraph's.")) from None
    versions |= dict.fromkeys(changed, newest)
    return {**frame, "ts": timezone.now().isoformat(), "channel_versions": versions}

import zlib
from functools import cached_property
from typing import Any
from uuid import UUID

import msgspec
from django.db import models
from django.db.models import Q

from agents.access.models import Authored
from agents.checkpoints import packing
from agents.checkpoints.packing import Node, State
from agents.core import limits
from agents.core.ids import fingerprint, keyed_hash
from agents.threads.models import Thread

ROOT = ""  # the namespace of a thread's own graph, as against a subgraph's
INTERRUPT = "__interrupt__"
INTERRUPT_INDEX = -3


class InThread(models.Model):
    """It belongs to its thread's workspace, and is hidden and deleted with the thread."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        abstract = True


class Checkpoint(InThread, Authored):
    """A thread's state after one step. Only an erasure or the loss of its ancestors changes it."""

    id = models.UUIDField(primary_key=True)  # from `checkpoint_id`
    namespace = models.TextField(blank=True)
    name = models.CharField(max_length=limits.NAME_CHARS)  # the caller's `checkpoint_id`
    parent_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    position = models.BigIntegerField()  # the greatest in a namespace is the latest
    run_id = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    schema_version = models.PositiveIntegerField(default=1)
    metadata = models.JSONField(default=dict)
    packed_state = models.BinaryField()
    # LangGraph's record of which node has seen what. Null for plain JSON state.
    packed_frame = models.BinaryField(null=True)
    messages_key = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    inherits_wait = models.BooleanField(default=False)  # forked from one that was waiting
    created_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["thread", "namespace", "position"], name="checkpoint_order"),
            models.Index(
                fields=["thread", "position"],
                condition=Q(namespace__gt=ROOT),
                name="checkpoint_of_subgraph",
            ),
            models.Index(fields=["run_id"], condition=~Q(run_id=""), name="checkpoint_by_run"),
            models.Index(fields=["position"], name="checkpoint_by_age"),
        ]

    @cached_property
    def state(self) -> State:
        state: State = packing.unpack(self.packed_state)
        return state

    @cached_property
    def frame(self) -> dict[str, Any] | None:
        return (
            msgspec.json.decode(zlib.decompress(self.packed_frame)) if self.packed_frame else None
        )

    @property
    def parent_id(self) -> UUID | None:
        name = self.parent_name
        return checkpoint_id(self.thread_id, self.namespace, name) if name else None


class Write(InThread):
    """What a task produced after a checkpoint. It may arrive before that checkpoint does."""

    pk = models.CompositePrimaryKey("thread", "checkpoint_id", "task_id", "index")
    checkpoint_id = models.UUIDField()
    task_id = models.CharField(max_length=limits.NAME_CHARS)
    index = models.IntegerField()  # below zero for an error, an interrupt or its answer
    task_path = models.TextField(blank=True)
    channel = models.CharField(max_length=limits.NAME_CHARS)
    packed_value = models.BinaryField()

    @cached_property
    def value(self) -> Node:
        return packing.unpack(self.packed_value)

    @property
    def order(self) -> tuple[str, str, int]:
        return (self.task_path, self.task_id, self.index)


class Piece(InThread):
    """A part of a state, stored once in its thread under the hash of its bytes."""

    pk = models.CompositePrimaryKey("thread", "digest")
    digest = models.BinaryField()
    body = models.BinaryField(null=True)
    message_id = models.UUIDField(null=True)  # in place of a body: that message's text
    # Of the whole value, with the pieces that it names, so that limits hold without reading them.
    depth = models.PositiveSmallIntegerField()
    size = models.PositiveIntegerField()
    items = models.PositiveIntegerField(null=True)  # if it is a list

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="piece_has_one_body", condition=Q(body=None) ^ Q(message_id=None)
            )
        ]


def checkpoint_id(thread_id: UUID, namespace: str, name: str) -> UUID:
    """Derived, so that writes and children can name a checkpoint that is not stored yet."""
    return fingerprint(thread_id, namespace, name)


def run_key(run_id: str) -> UUID:
    """By this an archive is known to hold a run's checkpoints."""
    return fingerprint("run", run_id)


def generation(thread: Thread) -> UUID:
    """Changes when the thread or one of its messages is erased, and so tells a run from before."""
    return fingerprint(thread.id, thread.redactions) if thread.redactions else thread.id


def checkpoint_stone(workspace_id: UUID, thread: str, namespace: str, name: str) -> UUID:
    """Recognises a checkpoint of an erased thread, when a run goes on from it."""
    return keyed_hash("checkpoint", workspace_id, thread, namespace, name)


def pack_frame(frame: dict[str, Any] | None) -> bytes | None:
    """Its version numbers are mostly zeros, and would be the larger part of a checkpoint."""
    if frame is None:
        return None
    packer = zlib.compressobj(1, wbits=10, memLevel=1)  # The default clears 256 KB for each use.
    return packer.compress(msgspec.json.encode(frame)) + packer.flush()

"""The threads that are paused only on guarded operations, and so ask a person nothing themselves.

Pages count the Inbox, so any number of threads takes the same queries.
"""

from collections import defaultdict
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from agents.access.actor import Actor
from agents.checkpoints.models import INTERRUPT_INDEX, ROOT, Checkpoint, Piece, Write
from agents.checkpoints.packing import Node, digests_in, object_parts, unpack
from agents.checkpoints.plain import as_json
from agents.checkpoints.shelf import Shelf
from agents.dashboard.checkpoints.waits import GUARD_PAUSE, Question
from agents.execution.operations import reading as operations
from agents.threads.models import Thread

_THREADS = 500  # Any beyond these count as asking.
_PAUSE_BYTES = 16_384  # What is larger or deeper than this was not written by the guard.
_PAUSE_LEVELS = 5
_MARK = GUARD_PAUSE.encode()


def paused_on_operations(actor: Actor, waiting: QuerySet[Thread]) -> list[UUID]:
    visible = operations.visible(actor)
    with_operations = waiting.filter(Exists(visible.filter(thread_name=OuterRef("name"))))
    interrupts = _open_interrupts(with_operations)
    if not interrupts:
        return []
    paused_on = {
        shelf.thread_id: {
            id for value in shelf.expand(interrupts[shelf.thread_id]) for id in _named_in(value)
        }
        for shelf in _shelves(interrupts)
    }
    named = {id for ids in paused_on.values() for id in ids if id}
    known = set(visible.filter(id__in=named).values_list("id", flat=True))
    return [thread_id for thread_id, ids in paused_on.items() if ids <= known]


def _open_interrupts(threads: QuerySet[Thread]) -> dict[UUID, list[Node]]:
    """The values of each thread's `waiting.open_interrupts`, unless plainly not the guard's."""
    checkpoints = Checkpoint.objects.filter(thread=OuterRef("thread"), namespace=ROOT)
    newest = Subquery(checkpoints.order_by("-position", "-name").values("id")[:1])
    results = Write.objects.filter(
        thread=OuterRef("thread"),
        checkpoint_id=OuterRef("checkpoint_id"),
        task_id=OuterRef("task_id"),
        index__gte=0,
    )
    writes = Write.objects.filter(
        ~Exists(results),
        thread__in=threads.values("id")[:_THREADS],
        checkpoint_id=newest,
        index=INTERRUPT_INDEX,
    )
    found = defaultdict(list)
    for thread_id, packed in writes.values_list("thread_id", "packed_value"):
        found[thread_id].append(bytes(packed))
    return {
        thread_id: nodes
        for thread_id, values in found.items()
        if digests_in(nodes := [unpack(value) for value in values]) or _MARK in values[0]
    }


def _shelves(values: dict[UUID, list[Node]]) -> list[Shelf]:
    """A filled shelf for each thread whose values are small, read one level at a time."""
    shelves = {thread_id: Shelf(thread_id) for thread_id in values}
    wanted = {(id, digest) for id, nodes in values.items() for digest in digests_in(nodes)}
    for _ in range(_PAUSE_LEVELS):
        if not wanted:
            break
        pieces = Piece.objects.filter(
            thread_id__in={id for id, _digest in wanted},
            digest__in={digest for _id, digest in wanted},
            size__lte=_PAUSE_BYTES,
        )
        for id, digest, body in pieces.values_list("thread_id", "digest", "body"):
            if body is not None and (id, digest) in wanted:
                shelves[id].bodies[bytes(digest)] = bytes(body)
                wanted |= {(id, inner) for inner in digests_in(unpack(bytes(body)))}
        wanted = {(id, digest) for id, digest in wanted if digest not in shelves[id].bodies}
    incomplete = {id for id, _digest in wanted}
    return [shelf for id, shelf in shelves.items() if id not in incomplete]


def _named_in(interrupt: Node) -> list[UUID | None]:
    """The operation that each of its questions is about, or None for any other question."""
    items = interrupt if isinstance(interrupt, list) and interrupt else [interrupt]
    ids = []
    for item in items:
        parts = object_parts(item)
        value = parts[1].get("value") if parts and isinstance(parts[1], dict) else item
        ids.append(Question(as_json(value)).operation_id)
    return ids

"""The routes behind `MemoryAdminSaver`. Values travel as pieces, each of them once."""

from collections import defaultdict
from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta

from agents.access.actor import Actor
from agents.access.fast import Body, Fast, FastWrite
from agents.access.rest import route
from agents.checkpoints import deltas, drafts, reading, saving
from agents.checkpoints.models import Checkpoint, Write, generation
from agents.checkpoints.packing import Malformed, Node, Ref, pack, unpack
from agents.checkpoints.shelf import Shelf
from agents.core import limits
from agents.core.errors import Invalid, NotFound
from agents.core.ids import canonical_json
from agents.core.paging import paginate
from agents.core.text import check_storable

_NO_NUL = r"^[^\x00]*$"
Text = Annotated[str, Meta(max_length=limits.NAME_CHARS, pattern=_NO_NUL)]
Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS, pattern=_NO_NUL)]
Path = Annotated[str, Meta(max_length=limits.NAMESPACE_BYTES, pattern=_NO_NUL)]
Index = Annotated[int, Meta(ge=-100, le=limits.WRITES_PER_REQUEST)]


class NewCheckpoint(Body, kw_only=True):
    checkpoint_id: Name
    parent_checkpoint_id: Text = ""
    expected_latest: Text | None = None
    frame: dict[str, Any]
    metadata: dict[str, Any] = {}
    state: bytes
    messages_key: Text = "messages"


class NewWrite(Body, kw_only=True):
    checkpoint_id: Name
    task_id: Name
    task_path: Path = ""
    index: Index
    channel: Name
    value: bytes


class Claim(Body, kw_only=True):
    mine: UUID
    seen: UUID | None = None


class Save(Body, kw_only=True):
    thread_id: Name
    namespace: Path = ""
    subject_id: Name | None = None
    generation: UUID | None = None
    claim: Claim | None = None
    consolidate: bool = True
    checkpoint: NewCheckpoint | None = None
    writes: Annotated[list[NewWrite], Meta(max_length=limits.WRITES_PER_REQUEST)] = []
    pieces: list[bytes] = []


class Saved(Body):
    generation: UUID


class StoredWrite(Body):
    task_id: str
    channel: str
    value: bytes


class Stored(Body):
    thread_id: str
    namespace: str
    checkpoint_id: str
    parent_checkpoint_id: str
    frame: dict[str, Any] | None
    metadata: dict[str, Any]
    state: bytes
    writes: list[StoredWrite]


class Read(Body, kw_only=True):
    thread_id: Name
    namespace: Path = ""
    subject_id: Name | None = None
    checkpoint_id: Text | None = None
    with_pieces: bool = False


class Found(Body):
    generation: UUID | None = None
    claim: UUID | None = None
    latest: str = ""
    checkpoint: Stored | None = None
    pieces: list[bytes] = []


class Filter(Body, kw_only=True):
    thread_id: Name | None = None
    namespace: Path | None = None
    subject_id: Name | None = None
    checkpoint_id: Text | None = None
    before: Text | None = None
    metadata: Annotated[dict[str, Any], Meta(max_length=limits.LIST_ITEMS)] = {}
    limit: Annotated[int, Meta(ge=1, le=limits.PAGE_SIZE_MAX)] = limits.PAGE_SIZE
    cursor: Path = ""


class Listed(Body):
    results: list[Stored]
    next_cursor: str | None


class Wanted(Body, kw_only=True):
    thread_id: Name
    digests: list[bytes]
    deep: bool = False


class Pieces(Body):
    pieces: list[bytes]


class Channels(Body, kw_only=True):
    thread_id: Name
    namespace: Path = ""
    checkpoint_id: Text | None = None
    channels: Annotated[list[Name], Meta(max_length=limits.PAGE_SIZE_MAX)]


class Histories(Body):
    channels: dict[str, bytes]


@FastWrite
def save_packed(actor: Actor, body: Save) -> Saved:
    """Store a checkpoint, writes or both, with the pieces that the thread does not have yet.

    A 409 `missing_pieces` lists the digests to send as well. `generation` is from the last
    read, and gives a 410 if anything of the thread has been erased since. `claim.seen` is from that
    read too, and `claim.mine` is the run's own: it gives a 409 if another run has written since.
    """
    if not body.checkpoint and not body.writes:
        raise Invalid("Send a checkpoint, writes or both.", field="checkpoint")
    saved = saving.save(
        actor,
        thread=body.thread_id,
        namespace=body.namespace,
        subject=body.subject_id,
        seen_generation=body.generation,
        claim=saving.Claim(body.claim.mine, body.claim.seen) if body.claim else None,
        consolidate=body.consolidate,
        checkpoint=_new_checkpoint(body.checkpoint) if body.checkpoint else None,
        writes=[_new_write(write) for write in body.writes],
        pieces=body.pieces,
    )
    return Saved(generation(saved.thread))


@Fast
def read_packed(actor: Actor, body: Read) -> Found:
    """Read the latest checkpoint or a named one, with its writes."""
    read = reading.find_with_writes(
        actor,
        thread=body.thread_id,
        namespace=body.namespace,
        name=body.checkpoint_id,
        subject=body.subject_id,
    )
    if read is None:
        return Found()
    thread, latest, checkpoint, writes = read
    found = Found(generation(thread), thread.claim, latest)
    if checkpoint:
        found.checkpoint = _stored(checkpoint, writes)
        if body.with_pieces:
            found.pieces = _under(thread.id, [checkpoint.state, *(w.value for w in writes)])
    return found


@Fast
def list_packed(actor: Actor, body: Filter) -> Listed:
    """List LangGraph's checkpoints with their writes, newest first."""
    if body.thread_id:
        reading.find_thread(actor, body.thread_id, body.subject_id)
    rows = reading.list_checkpoints(
        actor,
        thread=body.thread_id,
        namespace=body.namespace,
        name=body.checkpoint_id,
        before=body.before,
        metadata=_checked(body.metadata),
    )
    page = paginate(rows.exclude(packed_frame=None), cursor=body.cursor, size=body.limit)
    writes = defaultdict(list)
    for write in Write.objects.filter(
        thread__in={row.thread_id for row in page.items},
        checkpoint_id__in=[row.id for row in page.items],
    ):
        writes[write.checkpoint_id].append(write)
    return Listed([_stored(row, writes[row.id]) for row in page.items], page.next_cursor)


@Fast
def read_pieces(actor: Actor, body: Wanted) -> Pieces:
    """Read pieces by digest, and with `deep` also everything that they name."""
    thread = reading.find_thread(actor, body.thread_id)
    if thread is None:
        raise NotFound(field="thread_id")
    if body.deep:
        return Pieces(_under(thread.id, [Ref(digest) for digest in body.digests]))
    shelf = Shelf(thread.id)
    shelf.load(body.digests)
    return Pieces(list(shelf.bodies.values()))


@Fast
def read_histories(actor: Actor, body: Channels) -> Histories:
    """Read what a checkpoint's delta channels are made of: a snapshot and the writes since."""
    thread = reading.find_thread(actor, body.thread_id)
    checkpoint = thread and reading.find_checkpoint(thread, body.namespace, body.checkpoint_id)[0]
    if not checkpoint:
        return Histories({})
    found = deltas.histories(Shelf(checkpoint.thread_id), checkpoint, body.channels)
    return Histories({name: pack([h.seed, h.updates]) for name, h in found.items()})


def _new_checkpoint(sent: NewCheckpoint) -> drafts.NewCheckpoint:
    state = _unpacked(sent.state, "checkpoint.state")
    if not isinstance(state, dict) or not all(isinstance(key, str) for key in state):
        raise Invalid("Expected a map from names to values.", field="checkpoint.state")
    check_storable(sent.frame, "checkpoint.frame")
    if not isinstance(sent.frame.get("channel_versions", {}), dict):
        raise Invalid("Expected an object.", field="checkpoint.frame.channel_versions")
    run_id = sent.metadata.get("run_id")
    return drafts.NewCheckpoint(
        name=sent.checkpoint_id,
        parent=sent.parent_checkpoint_id,
        expected_latest=sent.expected_latest,
        state=state,
        frame=sent.frame,
        metadata=_checked(sent.metadata),
        run_id=run_id[: limits.NAME_CHARS] if isinstance(run_id, str) else "",
        messages_key=sent.messages_key,
    )


def _new_write(sent: NewWrite) -> drafts.NewWrite:
    return drafts.NewWrite(
        checkpoint=sent.checkpoint_id,
        task_id=sent.task_id,
        task_path=sent.task_path,
        index=sent.index,
        channel=sent.channel,
        value=_unpacked(sent.value, "writes"),
    )


def _unpacked(data: bytes, field: str) -> Node:
    try:
        return unpack(data)
    except Malformed:
        raise Malformed(field) from None


def _checked(metadata: dict[str, Any]) -> dict[str, Any]:
    check_storable(metadata, "metadata")
    if len(canonical_json(metadata).encode()) > limits.VALUE_BYTES:
        raise Invalid(f"May be {limits.VALUE_BYTES:,} bytes of JSON at most.", field="metadata")
    return metadata


def _stored(checkpoint: Checkpoint, writes: list[Write]) -> Stored:
    ordered = sorted(writes, key=lambda write: write.order)
    return Stored(
        checkpoint.thread.name,
        checkpoint.namespace,
        checkpoint.name,
        checkpoint.parent_name,
        checkpoint.frame,
        checkpoint.metadata,
        bytes(checkpoint.packed_state),
        [StoredWrite(w.task_id, w.channel, bytes(w.packed_value)) for w in ordered],
    )


def _under(thread_id: UUID, roots: list[Node]) -> list[bytes]:
    shelf = Shelf(thread_id)
    shelf.load_all(roots)
    return list(shelf.bodies.values())


ROUTES = {
    "checkpoints/packed/save/": save_packed,
    "checkpoints/packed/read/": read_packed,
    "checkpoints/packed/list/": list_packed,
    "checkpoints/packed/pieces/": read_pieces,
    "checkpoints/packed/histories/": read_histories,
}
urlpatterns = [route(path, post=handler) for path, handler in ROUTES.items()]

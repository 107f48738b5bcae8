"""Turns channel values into packed values and back, through the saver's serializer."""

from typing import Any

from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.types import _TranscriptEntry, _TranscriptRef, _TranscriptWrite

from memoryadmin_client.langgraph._pieces import OPAQUE, TRANSCRIPT, Pieces, Wrapped, pack

Typed = tuple[str, bytes]


def fold(pieces: Pieces, typed: Typed) -> Any:
    encoding, data = typed
    if encoding == "null":
        return None
    if encoding == "msgpack":
        return pieces.fold(data)
    return pieces.wrap(OPAQUE, encoding, bytes(data))


def load(serde: SerializerProtocol, value: Any) -> Any:
    """Takes an unfolded value. A transcript gives its pointer, as LangGraph expects."""
    if value is None:
        return None
    if not isinstance(value, Wrapped):
        return serde.loads_typed(("msgpack", pack(value)))
    if value.code == TRANSCRIPT:
        return _TranscriptRef(value.content[0], len(value.content[1]))
    encoding, data = value.content
    return serde.loads_typed((encoding, data))


def is_transcript(value: Any, id: str | None = None) -> bool:
    is_one = isinstance(value, Wrapped) and value.code == TRANSCRIPT
    return is_one and id in (None, value.content[0])


def entries(serde: SerializerProtocol, transcript: Wrapped) -> list[_TranscriptEntry]:
    _, ids, items = transcript.content
    return [
        _TranscriptEntry(seq, id, load(serde, item))
        for seq, (id, item) in enumerate(zip(ids, items, strict=True), 1)
    ]


def fold_transcript(
    pieces: Pieces, serde: SerializerProtocol, write: _TranscriptWrite, base: Wrapped | None
) -> Any:
    """Each checkpoint has the whole list, which costs no more than sharing one would."""
    _, ids, items = base.content if base else ("", [], [])
    if len(ids) < write.base or write.base + len(write.entries) != write.head:
        raise ValueError(
            f"Transcript {write.transcript_id} is to end at entry {write.head}, but its earlier "
            "entries and the new ones do not add up to that."
        )
    kept = [
        pieces.wrap(OPAQUE, *item.content) if isinstance(item, Wrapped) else pieces.fold(pack(item))
        for item in items[: write.base]
    ]
    return pieces.wrap(
        TRANSCRIPT,
        write.transcript_id,
        ids[: write.base] + [entry.message_id for entry in write.entries],
        kept + [fold(pieces, serde.dumps_typed(entry.value)) for entry in write.entries],
    )

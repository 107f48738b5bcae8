"""What a context keeps of the caller's own `messages`, so that it can be run again.

An agent sends all of its conversation with every call, so keeping it whole each time would take
room by the square of its length.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agents.contexts.lines import Line
from agents.core import limits
from agents.threads.writing import NewMessage

Fields = dict[str, Any]  # those of a `NewMessage`

_FIELDS = ("id", "role", "content", "name", "tool_calls", "tool_call_id")


def to_keep(messages: Sequence[NewMessage] | None, told: Sequence[Line]) -> list[Fields] | None:
    """All of a short conversation. Of a longer one, what the model was `told`."""
    if messages is None:
        return None
    kept, size = [], 0
    for message in messages:
        kept.append({name: v for name in _FIELDS if (v := getattr(message, name)) is not None})
        size += len(json.dumps(kept[-1], ensure_ascii=False))
        if size > limits.CONTEXT_GIVEN_CHARS:
            return [_as_told(line) for line in told if line.is_given]
    return kept


def _as_told(line: Line) -> Fields:
    """Of an attachment only that it was there, which is enough to count it."""
    said = line.said
    fields = replace(line, said=replace(said, media=(), unseen=0)).as_chat()
    if attachments := len(said.media) + said.unseen:
        fields["content"] = [fields["content"] or "", *[{"type": "file"}] * attachments]
    return {"id": line.source.name or "", **fields}

"""A model call's conversation as `POST contexts/` takes it, within the limits of one request.

Only words and tool calls go. Of an attachment the server learns that it is there.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages

from memoryadmin_client import _adapters
from memoryadmin_client._text import storable
from memoryadmin_client.inputs import NewMessage
from memoryadmin_client.langchain import _parts

MOST_MESSAGES = 1_000
MESSAGE_BYTES = 2_000_000
RESULTS_BYTES = 6_000_000
REQUEST_BYTES = 10_000_000
_LEAST_RESULT_BYTES = 1_000
_NAME_CHARS = 496  # as much of an id as the transcript keeps
_CHARS_PER_TOKEN = 8  # more than any prose has, so that what is sent can always fill the budget
_CUT = "\n[The rest was too long to pass on.]"


@dataclass(frozen=True)
class Sent:
    original: BaseMessage | None  # None for the request of a conversation that has none
    fields: NewMessage
    text: str
    is_cut: bool = False
    asides: Sequence[BaseMessage] = ()  # the system messages just before it

    @property
    def role(self) -> str:
        return self.fields["role"]


@dataclass(frozen=True)
class Conversation:
    prompts: list[BaseMessage]  # the system prompt, and the system messages that come first
    sent: dict[str, Sent] = field(default_factory=dict)  # by the id that the server knows
    last_asides: Sequence[BaseMessage] = ()

    @property
    def instructions(self) -> str:
        text = storable("\n\n".join(map(_parts.text_of, self.prompts)))
        return text if text.strip() else ""

    @property
    def messages(self) -> list[NewMessage]:
        return [{**one.fields, "id": id} for id, one in self.sent.items()]


_Spoken = tuple[BaseMessage, Sequence[BaseMessage]]  # a message, and its asides


def read(prompt: BaseMessage | None, given: Sequence[Any], budget: int) -> Conversation:
    messages = list(_parts.with_results_apart(convert_to_messages(given)))
    leading = list(takewhile(lambda message: _parts.role_of(message) == "system", messages))
    spoken: list[_Spoken] = []
    asides: list[BaseMessage] = []
    for message in messages[len(leading) :]:
        if _parts.role_of(message) == "system":
            asides.append(message)
        else:
            spoken.append((message, asides))
            asides = []
    prompts = [prompt, *leading] if prompt else leading
    return Conversation(prompts, _by_id(_end_of(spoken, budget)), asides)


def _end_of(spoken: Sequence[_Spoken], budget: int) -> list[Sent]:
    """The request, and from the end backwards as much as the limits and the budget could take."""
    asked = [n for n, (message, _) in enumerate(spoken) if _parts.role_of(message) == "user"]
    at = asked[-1] if asked else -1
    stand_in = Sent(None, {"role": "user", "content": _adapters.NO_WORDS}, _adapters.NO_WORDS)
    request = _sent(*spoken[at], MESSAGE_BYTES) if asked else stand_in
    kept = {at: request}
    size, for_results, chars = _bytes(request.fields), RESULTS_BYTES, 0
    for n in reversed(range(len(spoken))):
        if n == at:
            continue
        is_result = _parts.role_of(spoken[n][0]) == "tool"
        # Results share their room, so that a few huge ones don't push out the calls before them.
        most = max(for_results // 3, _LEAST_RESULT_BYTES) if is_result else MESSAGE_BYTES
        one = _sent(*spoken[n], most)
        size += (own := _bytes(one.fields) + 2 * _NAME_CHARS)
        is_enough = n < at and chars > budget * _CHARS_PER_TOKEN
        if is_enough or size > REQUEST_BYTES or len(kept) == MOST_MESSAGES:
            # A turn goes whole or not at all. The server drops results whose call is missing.
            start = min(k for k in kept if kept[k].role == "user")
            return [kept[k] for k in sorted(kept) if k >= start]
        kept[n] = one
        for_results -= own * is_result
        chars += 0 if is_result else len(one.text)
    return [kept[k] for k in sorted(kept)]


def _by_id(sent: Sequence[Sent]) -> dict[str, Sent]:
    """A message's own id is how the server knows that a fact drawn from it is outdated."""
    named: dict[str, Sent] = {}
    for n, one in enumerate(sent):
        id = _name(one.original.id if one.original else None)
        while not id or id in named:
            id, n = f"unnamed-{n}", n + len(sent)
        named[id] = one
    return named


def _sent(message: BaseMessage, asides: Sequence[BaseMessage], most: int) -> Sent:
    role, whole = _parts.role_of(message), storable(_parts.text_of(message))
    outlines = [
        {"type": "image" if "image" in str(part.get("type")) else "file"}
        for part in _parts.attachments(message)
    ]
    text = _within(whole, most)
    is_cut = text != whole
    if role == "user" and not (text.strip() or outlines):
        text = _adapters.NO_WORDS
    fields: NewMessage = {"role": role, "content": [text, *outlines] if outlines else text}
    if name := _name(message.name):
        fields["name"] = name
    if call_id := _name(getattr(message, "tool_call_id", None)):
        fields["tool_call_id"] = call_id
    if calls := _parts.calls_of(message):
        fields["tool_calls"] = list(map(_call, calls))
        if _bytes(fields["tool_calls"]) > MESSAGE_BYTES:
            fields["tool_calls"] = [_call({**call, "args": _CUT.strip()}) for call in calls]
            is_cut = True
    return Sent(message, fields, text, is_cut, asides)


def _call(call: dict[str, Any]) -> dict[str, Any]:
    """As text, arguments may nest to any depth and hold any character."""
    arguments = call.get("args")
    if not isinstance(arguments, dict):
        arguments = {"input": arguments}
    written = json.dumps(arguments, ensure_ascii=False, default=str, skipkeys=True)
    function = {"name": _name(call.get("name")), "arguments": storable(written)}
    return {"id": _name(call.get("id")), "type": "function", "function": function}


def _within(text: str, most: int) -> str:
    kept = text[:most]
    while (size := _bytes(kept)) > most:
        kept = kept[: len(kept) * most // size - 1]
    return text if kept == text else kept + _CUT


def _name(name: object) -> str:
    return storable(name[:_NAME_CHARS]) if isinstance(name, str) else ""


def _bytes(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())

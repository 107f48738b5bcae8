"""LangGraph's serializer, made strict about classes and exact about text and numbers."""

from collections.abc import Iterable
from contextvars import ContextVar
from types import FunctionType
from typing import Any

import ormsgpack
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.checkpoint.serde import jsonplus
from langgraph.checkpoint.serde.event_hooks import SerdeEvent, register_serde_event_listener

from memoryadmin_client.errors import MemoryAdminError

_ESCAPES = [("builtins", "str"), ("builtins", "int"), ("builtins", "dict")]
_MESSAGES = {AIMessage, HumanMessage, SystemMessage, ToolMessage}
_OPTIONS = jsonplus._option & ~ormsgpack.OPT_REPLACE_SURROGATES
_blocked: ContextVar[list[SerdeEvent] | None] = ContextVar("blocked", default=None)


class UnlistedClassError(MemoryAdminError):
    """A checkpoint holds an object of a class that is not allowed. It is stored and unharmed."""


class StrictSerializer(jsonplus.JsonPlusSerializer):
    """Builds only LangChain's messages, LangGraph's own types, and `allowed_classes`.

    LangGraph's default imports and calls whatever a checkpoint names.

    Args:
        allowed_classes: Classes, or pairs of module and name.
    """

    def __init__(self, allowed_classes: Iterable[type | tuple[str, ...]] = ()) -> None:
        super().__init__(allowed_msgpack_modules=[*_ESCAPES, *allowed_classes])

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        if obj is None or isinstance(obj, bytes | bytearray):
            return super().dumps_typed(obj)
        return "msgpack", _encode(obj)

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        """LangGraph would hand back a blocked object's fields as a dictionary, and go on."""
        blocked: list[SerdeEvent] = []
        token = _blocked.set(blocked)
        try:
            value = super().loads_typed(data)
        finally:
            _blocked.reset(token)
        if blocked:
            names = ", ".join(sorted({f"{event['module']}.{event['name']}" for event in blocked}))
            classes = ", ".join(sorted({event["name"] for event in blocked}))
            raise UnlistedClassError(
                f"The checkpoint holds {names}, which was not loaded. If you trust it, add it to "
                f"the list: MemoryAdminSaver(allowed_classes=[{classes}])."
            )
        return value


def _note(event: SerdeEvent) -> None:
    if (blocked := _blocked.get()) is not None and event["kind"].endswith("blocked"):
        blocked.append(event)


def _encode(value: Any) -> bytes:
    try:
        return ormsgpack.packb(value, default=_as_extension, option=_OPTIONS)
    except ormsgpack.MsgpackEncodeError:
        return ormsgpack.packb(_escaped(value), default=_as_extension, option=_OPTIONS)


def _as_extension(value: Any) -> Any:
    """Every step serialises all messages, and `model_dump` would only copy their plain fields."""
    if (kind := type(value)) in _MESSAGES and not value.__pydantic_extra__:
        try:
            parts = (kind.__module__, kind.__name__, value.__dict__, "model_validate_json")
            return ormsgpack.Ext(jsonplus.EXT_PYDANTIC_V2, ormsgpack.packb(parts, option=_OPTIONS))
        except ormsgpack.MsgpackEncodeError:
            pass
    return _as_langgraph_would(value)


def _escaped(value: Any) -> Any:
    """MessagePack has no huge integers and no half surrogate pairs, so they go as constructors."""
    if type(value) is str and not _is_utf8(value):
        return _builtin("str", value.encode(errors="surrogatepass"), "utf-8", "surrogatepass")
    if type(value) is int and not -(2**63) <= value < 2**64:
        return _builtin("int", f"{value:x}", 16)
    if type(value) in (list, tuple):
        return [_escaped(item) for item in value]
    if isinstance(value, dict):
        if not all(_is_utf8(key) for key in value if isinstance(key, str)):
            return _builtin("dict", [*value.items()])
        return {key: _escaped(item) for key, item in value.items()}
    return value


def _builtin(name: str, *arguments: Any) -> ormsgpack.Ext:
    return ormsgpack.Ext(jsonplus.EXT_CONSTRUCTOR_POS_ARGS, _encode(["builtins", name, arguments]))


def _is_utf8(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


# LangGraph's own encoding of objects, bound to `_encode` for what is inside of them.
_as_langgraph_would = FunctionType(
    jsonplus._msgpack_default.__code__, {**vars(jsonplus), "_msgpack_enc": _encode}
)
register_serde_event_listener(_note)

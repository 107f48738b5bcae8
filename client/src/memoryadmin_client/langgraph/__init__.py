"""A checkpointer and a store for LangGraph. They need `memoryadmin-client[langgraph]`."""

from importlib.util import find_spec

if find_spec("langgraph") is None:
    raise ImportError(
        "This needs LangGraph. Install the client as `memoryadmin-client[langgraph]`."
    )

from memoryadmin_client.langgraph.saver import MemoryAdminSaver
from memoryadmin_client.langgraph.serializer import StrictSerializer, UnlistedClassError
from memoryadmin_client.langgraph.store import MemoryAdminStore

__all__ = ["MemoryAdminSaver", "MemoryAdminStore", "StrictSerializer", "UnlistedClassError"]

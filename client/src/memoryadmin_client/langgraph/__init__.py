"""A checkpointer and a store for LangGraph. They need `memoryadmin-client[langgraph]`."""

from memoryadmin_client.langgraph.saver import MemoryAdminSaver
from memoryadmin_client.langgraph.serializer import StrictSerializer, UnlistedClassError

__all__ = ["MemoryAdminSaver", "StrictSerializer", "UnlistedClassError"]

"""History, memory and the guard for Pydantic AI. They need `memoryadmin-client[pydantic-ai]`."""

from importlib.util import find_spec

if find_spec("pydantic_ai") is None:
    raise ImportError(
        "This needs Pydantic AI. Install the client as `memoryadmin-client[pydantic-ai]`."
    )

from memoryadmin_client._guard.tools import idempotency_key
from memoryadmin_client.pydantic_ai.guard import GuardCapability
from memoryadmin_client.pydantic_ai.memory import MemoryCapability
from memoryadmin_client.pydantic_ai.store import MemoryAdminConversationStore

__all__ = ["GuardCapability", "MemoryAdminConversationStore", "MemoryCapability", "idempotency_key"]

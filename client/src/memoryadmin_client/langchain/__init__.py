"""Memory and the guard as middleware for LangChain. They need `memoryadmin-client[langchain]`."""

from importlib.util import find_spec

if find_spec("langchain") is None:
    raise ImportError(
        "This needs LangChain. Install the client as `memoryadmin-client[langchain]`."
    )

from memoryadmin_client._guard.tools import idempotency_key
from memoryadmin_client.langchain._tool_call import ErrorMessage
from memoryadmin_client.langchain.memory import MemoryMiddleware
from memoryadmin_client.langchain.middleware import GuardMiddleware

__all__ = ["ErrorMessage", "GuardMiddleware", "MemoryMiddleware", "idempotency_key"]

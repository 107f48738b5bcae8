"""A session for the OpenAI Agents SDK, which `memoryadmin-client[openai-agents]` installs.

The SDK's `Session` is a protocol, so nothing here imports the SDK.
"""

from memoryadmin_client.openai_agents.session import MemoryAdminSession

__all__ = ["MemoryAdminSession"]

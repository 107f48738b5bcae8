"""The SDK's own client, as a test calls it. It holds each answer to the tool's output schema."""

import json
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def _client(url, key, mode):
    headers = {"Authorization": f"Bearer {key}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


@contextmanager
def connected(url, key, mode="auto"):
    """`mode="legacy"` makes the handshake of the protocol's versions before 2026."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(_client(url, key, mode)) as client,
    ):
        yield Host(portal, client)


class Host:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def result(self, tool, /, **arguments):
        return self._portal.call(self.client.call_tool, tool, arguments)

    def call(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        assert [json.loads(part.text) for part in result.content] == [result.structured_content]
        return result.structured_content

    def refused(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content
        assert result.structured_content is None
        return json.loads(result.content[0].text)

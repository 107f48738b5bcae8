"""The tools, served by the MCP SDK. Nothing is kept from one request to the next."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Message, Receive, Scope, Send

from agents.access.actor import Actor
from agents.access.rest import rendered
from agents.core import limits
from agents.integrations.mcp.catalogue import INSTRUCTIONS, TOOLS
from agents.integrations.mcp.refusing import refusal_for
from agents.integrations.mcp.schemas import json_schema
from agents.integrations.mcp.tool import Effect, Tool

InThread = Callable[[Callable[[], types.CallToolResult]], Awaitable[types.CallToolResult]]

_PARSE_ERROR = b'"Parse error: send JSON that nests %d levels deep at most."' % limits.JSON_DEPTH


@dataclass(frozen=True)
class _Caller:
    actor: Actor
    in_thread: InThread


async def serve(
    actor: Actor, in_thread: InThread, scope: Scope, receive: Receive, send: Send
) -> None:
    """Answer one HTTP request, whose host, origin and key have been checked.

    A stateless manager holds nothing, so one for each request spares the server a lifespan.
    """
    manager = StreamableHTTPSessionManager(
        _SERVER, stateless=True, json_response=True, max_request_body_size=limits.BODY_BYTES
    )
    scope = {**scope, "user": _Caller(actor, in_thread)}
    async with manager.run():
        await manager.handle_request(scope, receive, _explaining(send))


def _explaining(send: Send) -> Send:
    """The SDK says only "Parse error", also of good JSON that nests too deep for it."""
    is_refusal = False

    async def send_explained(event: Message) -> None:
        nonlocal is_refusal
        if event.get("status") == HTTPStatus.BAD_REQUEST:
            is_refusal = True
            event["headers"] = [pair for pair in event["headers"] if pair[0] != b"content-length"]
        elif is_refusal and "body" in event:
            event["body"] = event["body"].replace(b'"Parse error"', _PARSE_ERROR)
        await send(event)

    return send_explained


def _caller(context: ServerRequestContext[Any]) -> _Caller:
    assert context.request is not None
    caller: _Caller = context.request.user
    return caller


async def _list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
    actor = _caller(context).actor
    return types.ListToolsResult(tools=[_LISTED[t.name] for t in TOOLS if t.is_open_to(actor)])


async def _call_tool(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    tool = next((tool for tool in TOOLS if tool.name == params.name), None)
    if tool is None:
        raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name[:100]}")
    caller = _caller(context)
    return await caller.in_thread(lambda: _result(tool, caller.actor, params.arguments or {}))


def _result(tool: Tool, actor: Actor, arguments: dict[str, Any]) -> types.CallToolResult:
    try:
        text = rendered(tool.run(actor, arguments)).decode()
    except Exception as error:
        # No structured content: some clients hold even an error's to the output schema.
        problem = types.TextContent(text=refusal_for(error).content.decode())
        return types.CallToolResult(content=[problem], is_error=True)
    return types.CallToolResult(
        content=[types.TextContent(text=text)], structured_content=json.loads(text)
    )


def _listed(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=json_schema(tool.takes),
        output_schema=json_schema(tool.answer_shape),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect is Effect.READS,
            destructive_hint=tool.effect is Effect.ALTERS,
            idempotent_hint=tool.is_idempotent,
            open_world_hint=False,
        ),
    )


_LISTED = {tool.name: _listed(tool) for tool in TOOLS}
_SERVER: Server[Any] = Server(
    "memoryadmin",
    version=version("memoryadmin"),
    instructions=INSTRUCTIONS,
    # Or the SDK would list every tool before each call, to look for arguments sent as headers.
    get_tool_input_schema=lambda name: _LISTED[name].input_schema if name in _LISTED else None,
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)

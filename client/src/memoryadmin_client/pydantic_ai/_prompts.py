from collections.abc import Sequence
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.messages import TextContent, UserContent


def text_of(prompt: str | Sequence[UserContent] | None) -> str:
    items = [prompt] if isinstance(prompt, str) else prompt or ()
    texts = (item.content if isinstance(item, TextContent) else item for item in items)
    return "\n".join(text for text in texts if isinstance(text, str))


def request_of(ctx: RunContext[Any]) -> str:
    """As a run begins. One that resumes, or comes from a UI adapter, has it among the messages."""
    if ctx.prompt:
        return text_of(ctx.prompt)
    for message in reversed(ctx.messages):
        prompts = [part.content for part in message.parts if part.part_kind == "user-prompt"]
        if prompts and all(part.part_kind != "tool-return" for part in message.parts):
            return text_of(prompts[-1])
    return ""

from pydantic_ai import Agent, Conversation, DeferredToolRequests
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel


class Script(FunctionModel):
    """Gives its replies in turn, and then "Noted." `asked` has the messages of each request."""

    def __init__(self, *replies):
        super().__init__(self._reply, stream_function=self._stream)
        self.replies, self.asked, self.tools = list(replies), [], []

    async def _reply(self, messages, info):
        self.asked.append(messages)
        self.tools = [tool.name for tool in info.function_tools]
        reply = self.replies.pop(0) if self.replies else "Noted."
        parts = reply if isinstance(reply, list) else [reply]
        return ModelResponse([TextPart(p) if isinstance(p, str) else p for p in parts])

    async def _stream(self, messages, info):
        yield (await self._reply(messages, info)).text

    @property
    def told(self):
        """The tool results in the last request."""
        return [
            part.content for part in self.asked[-1][-1].parts if part.part_kind == "tool-return"
        ]


def call(tool, **arguments):
    return ToolCallPart(tool, arguments)


def assistant(*replies, **options):
    return Agent(Script(*replies), output_type=[str, DeferredToolRequests], **options)


async def turn(store, agent, prompt=None, *, thread="t1", save=True, approve=False):
    conversation = await store.load(thread) or Conversation(conversation_id=thread)
    answers = (
        conversation.deferred_tool_requests.build_results(approve_all=True) if approve else None
    )
    result = await agent.run(
        prompt, conversation=conversation, user_id="ann", deferred_tool_results=answers
    )
    if save:
        await store.save(result, scope="ann")
    return result


def words(conversation):
    parts = [part for message in conversation.messages for part in message.parts]
    return [part.content for part in parts if part.part_kind in ("user-prompt", "text")]

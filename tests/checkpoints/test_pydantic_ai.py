"""The plain API under another framework: Pydantic AI, stopped at a tool that needs approval."""

import asyncio

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel


def new_agent(refunded):
    def model(messages, info):
        last = messages[-1].parts[-1]
        if last.part_kind == "tool-return":
            asked = messages[0].parts[-1].content
            return ModelResponse([TextPart(f"You said “{asked}”. {last.content}")])
        return ModelResponse([ToolCallPart("refund", {"order": 42}, tool_call_id="call-1")])

    agent = Agent(FunctionModel(model), output_type=[str, DeferredToolRequests])

    @agent.tool_plain(requires_approval=True)
    def refund(order: int) -> str:
        refunded.append(order)
        return f"Order {order} is refunded."

    return agent


def state_of(run):
    return {"history": ModelMessagesTypeAdapter.dump_python(run.all_messages(), mode="json")}


def test_a_conversation_with_a_deferred_tool_request_resumes(checkpoints, operator):
    refunded = []
    paused = asyncio.run(new_agent(refunded).run("Refund my order"))
    asked = {call.tool_call_id: call.args for call in paused.output.approvals}
    checkpoints.put("t1", state_of(paused), subject_id="ann", waiting_for=asked)
    assert refunded == []
    assert len(operator.get("threads/", waiting=True)["results"]) == 1

    latest = checkpoints.latest("t1")
    history = ModelMessagesTypeAdapter.validate_python(latest.state["history"])
    approved = DeferredToolResults(approvals=dict.fromkeys(latest.waiting_for[0], True))
    resumed = asyncio.run(
        new_agent(refunded).run(message_history=history, deferred_tool_results=approved)
    )
    checkpoints.put("t1", state_of(resumed), parent_checkpoint_id=latest.checkpoint_id)

    assert history == paused.all_messages()
    assert refunded == [42]
    assert resumed.output == "You said “Refund my order”. Order 42 is refunded."
    assert operator.get("threads/", waiting=True)["results"] == []

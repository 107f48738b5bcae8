import json

from tests.transfer.chats import made_up


def seeds():
    return {
        "items.json": json.dumps(made_up.response_items()).encode(),
        "chats.jsonl": made_up.lines(
            {"messages": made_up.chat("Hi", "Hello")},
            {
                "thread_id": "t",
                "messages": [
                    {
                        "role": "assistant",
                        "tool_calls": [{"id": "k", "function": {"name": "f", "arguments": "{}"}}],
                    }
                ],
            },
        ).encode(),
    }

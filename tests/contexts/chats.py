"""Conversations to send, and what every context must be, worked out without the server's code."""

import json
import re

from agents.inference import tokens

ORDER = ["instructions", "task", "profile", "recalled", "summary", "turns", "request"]
KEYS = {
    "system": {"role", "content"},
    "user": {"role", "content", "name"},
    "assistant": {"role", "content", "name", "tool_calls"},
    "tool": {"role", "content", "tool_call_id"},
}


def user(text, id=None, **fields):
    return {"id": id, "role": "user", "content": text, **fields}


def assistant(text, id=None, *calls):
    made = [{"id": call, "name": "look_up", "args": {"for": call}} for call in calls]
    return {"id": id, "role": "assistant", "content": text, "tool_calls": made or None}


def result(call, text, id=None):
    return {"id": id, "role": "tool", "content": text, "tool_call_id": call}


def small_talk(count, start=0):
    return [
        message
        for n in range(start, start + count)
        for message in (user(f"Question {n}?", f"u{n}"), assistant(f"Answer {n}.", f"a{n}"))
    ]


def store(api, messages, thread="t1", subject="ann", **body):
    body = {"thread_id": thread, "subject_id": subject, "consolidate": False, **body}
    return api.post("messages/", messages=messages, **body)


def ask(api, query=None, **body):
    """A context, about Ann unless told otherwise, which has been checked."""
    return checked(api.post("contexts/", 200, query=query, **{"subject_id": "ann"} | body))


def checked(context):
    check_valid(context["messages"])
    sections = [origin["section"] for origin in context["origins"]]
    assert len(sections) == len(context["messages"])
    assert sections == sorted(sections, key=ORDER.index)
    assert context["messages"][sections.index("request")]["role"] == "user"
    assert context["tokens"] == sum(section["tokens"] for section in context["sections"])
    room = context["budget_tokens"] - context["reserve_tokens"]
    assert recount(context["messages"], context["tokenizer"]) <= context["tokens"] <= room
    return context


def check_valid(messages):
    """As the strictest chat APIs want it."""
    waiting, seen = [], set()
    roles = [message["role"] for message in messages]
    assert "system" not in roles[roles.count("system") :]
    for message in messages:
        assert message.keys() <= KEYS[message["role"]]
        assert re.fullmatch(r"[^\s<|\\/>]{1,64}", message.get("name", "unnamed"))
        content = message["content"]
        assert (content.strip() if isinstance(content, str) else content) or message["tool_calls"]
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
            continue
        assert waiting == []
        for call in message.get("tool_calls", []):
            assert (call.keys(), call["type"]) == ({"id", "type", "function"}, "function")
            assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", call["function"]["name"])
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            assert call["id"] not in {"", *seen}
            seen.add(call["id"])
            waiting.append(call["id"])
    assert waiting == []


def recount(messages, tokenizer):
    """By OpenAI's published recipe."""
    total = 3
    for message in messages:
        texts = [message["role"], message.get("name", ""), message.get("tool_call_id", "")]
        texts += [json.dumps(call, ensure_ascii=False) for call in message.get("tool_calls", [])]
        content = message["content"] or ""
        for part in [{"text": content}] if isinstance(content, str) else content:
            texts.append(part.get("text", ""))
            total += 0 if "text" in part else 1_445
        total += 3 + ("name" in message) + sum(tokens.count(text, tokenizer) for text in texts)
    return total


def part(context, *sections):
    pairs = zip(context["messages"], context["origins"], strict=True)
    return [message for message, origin in pairs if origin["section"] in sections]


def contents(context, *sections):
    return [message["content"] for message in part(context, *sections or ("turns", "request"))]


def items(context, section):
    """The lines of a fenced section, read back."""
    lines = [line for text in contents(context, section) for line in text.split("\n")[2:-1]]
    return [json.loads(line) for line in lines]


def texts(context, section):
    return [item["text"] for item in items(context, section)]


def everything(context):
    return json.dumps(context["messages"], ensure_ascii=False)


def reasons(context):
    return {
        item["message_id"] if item["type"] == "message" else item["id"]: item["reason"]
        for item in context["dropped"]
    }


def included(context, thing):
    return next(item for item in context["included"] if item["id"] == thing["id"])

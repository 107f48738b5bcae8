"""Small files in the shapes that other systems write."""

import json
from collections import Counter

from agents.transfer.items.conversation import Conversation
from agents.transfer.items.fact import Fact
from tests.transfer.importing import read

T = 1_700_000_000  # 2023-11-14T22:13:20Z
HIDDEN = {"is_visually_hidden_from_conversation": True}


class Reading:
    """What a file is read as."""

    def __init__(self, content, name="file", **options):
        body = content if isinstance(content, str | bytes) else json.dumps(content)
        self.format, items, notes = read(body, name, **options)
        self.conversations = [item for item in items if isinstance(item, Conversation)]
        self.facts = [item for item in items if isinstance(item, Fact)]
        self.messages = [said for each in self.conversations for said in each.messages]
        self.said = [(said.role, said.as_new().text) for said in self.messages]
        self.notes = Counter()
        for note in notes:
            self.notes[note.code] += note.count


def lines(*records):
    return "\n".join(map(json.dumps, records))


def gpt(id, role, content, at=None, *, name=None, recipient="all", **metadata):
    body = {"content_type": "text", "parts": [content]} if isinstance(content, str) else content
    return {
        "id": id,
        "author": {"role": role, "name": name},
        "create_time": at and T + at,
        "content": body,
        "recipient": recipient,
        "metadata": metadata,
    }


def gpt_chat(*messages, id="c1", parents=(), **fields):
    """Each follows the one before it, unless `parents` says otherwise."""
    mapping, last = {"root": {"message": None, "parent": None, "children": []}}, "root"
    for message in messages:
        parent, last = dict(parents).get(message["id"], last), message["id"]
        mapping[last] = {"id": last, "message": message, "parent": parent, "children": []}
        mapping.get(parent, {"children": []})["children"].append(last)
    own = {"id": id, "title": "Moving house", "create_time": T, "current_node": last}
    return own | {"mapping": mapping} | fields


def gpt_instructions(about, how):
    content = {
        "content_type": "user_editable_context",
        "user_profile": f"The user provided this.\nUser profile:\n```{about}```",
        "user_instructions": f"The user provided the additional info:\n```{how}```",
    }
    return gpt("instructions", "user", content, **HIDDEN)


def gpt_memories(listed, at):
    content = {"content_type": "model_editable_context", "model_set_context": listed}
    return gpt("memories", "assistant", content, at)


def busy_gpt_chat():
    photo = {"content_type": "image_asset_pointer", "asset_pointer": "sediment://file-1"}
    attached = [{"id": "file-1", "name": "flat.jpg"}, {"id": "file-2", "name": "lease.pdf"}]
    asked = {"content_type": "multimodal_text", "parts": [photo, "I live in Kazan."]}
    return gpt_chat(
        gpt("s", "system", "", **HIDDEN),
        gpt_instructions("I am a nurse.", "Be brief."),
        gpt_memories("1. [2023-05-12]. Keeps bees.\n\n2. [2023-06-01]. Likes tea.", 1),
        gpt("u1", "user", asked, 2, attachments=attached),
        gpt("old", "assistant", "A first try.", 3),
        gpt("think", "assistant", {"content_type": "thoughts", "thoughts": [{"content": "Hm"}]}, 4),
        gpt("run", "assistant", {"content_type": "code", "text": "2+2"}, 5, recipient="python"),
        gpt("out", "tool", {"content_type": "execution_output", "text": "4"}, 6, name="python"),
        gpt("bio", "assistant", "Has a cat.", 7, recipient="bio"),
        gpt("a1", "assistant", "It is 4. \ue200cite\ue202turn0search1\ue201", 8),
        parents={"think": "u1"},
    )


def claude(uuid, sender, content, **fields):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    own = {"uuid": uuid, "sender": sender, "text": "", "created_at": "2024-12-01T10:00:00Z"}
    return own | {"content": blocks} | fields


def claude_chat(*messages, uuid="c1", account="a1", **fields):
    own = {"uuid": uuid, "name": "Moving house", "account": {"uuid": account}}
    return own | {"chat_messages": list(messages)} | fields


def busy_claude_chat():
    pasted = {"file_name": "paste.txt", "extracted_content": "My name is Bob. I live in Omsk."}
    answer = [
        {"type": "thinking", "thinking": "Hm"},
        {"type": "text", "text": "Let me look."},
        {"type": "tool_use", "name": "search", "input": {"query": "Kazan"}},
        {"type": "tool_result", "name": "search", "content": [{"type": "text", "text": "A city"}]},
        {"type": "text", "text": "It is a city."},
    ]
    asked = [
        {"type": "text", "text": "I live in Kazan."},
        {"type": "injected_prompt_block", "prompt": "I live in Tver."},
    ]
    files = [{"file_kind": "image", "file_name": "flat.jpg"}]
    return claude_chat(
        claude("u1", "human", asked, attachments=[pasted], files=files, parent_message_uuid="0"),
        claude("old", "assistant", "A first try.", parent_message_uuid="u1"),
        claude("a1", "assistant", answer, parent_message_uuid="u1"),
    )


def claude_memories(account="a1"):
    return {
        "account_uuid": account,
        "conversations_memory": "**Work**\n\nIs a nurse.\n\n**Home**\n- Keeps bees\n- Likes tea",
        "project_memories": {"p1": "The budget is 400."},
        "memory_files": [
            {"path": "/people/bob.md", "content": "---\nname: bob\n---\n- [stated] Is a pilot"}
        ],
    }


def letta_messages(*more):
    def calling(id, name, **arguments):
        return [{"id": id, "function": {"name": name, "arguments": json.dumps(arguments)}}]

    said = [
        ("system", "You are Sam. <human>Name: Ann</human>", {}),
        ("user", json.dumps({"type": "login", "last_login": "Never"}), {}),
        ("user", json.dumps({"type": "user_message", "message": "I live in Kazan."}), {}),
        ("assistant", "Worth keeping.", {"tool_calls": calling("k1", "memory_insert", text="x")}),
        ("tool", "OK", {"tool_call_id": "k1"}),
        ("user", json.dumps({"type": "heartbeat", "reason": "I live in Tver."}), {}),
        ("assistant", "Be kind.", {"tool_calls": calling("k2", "send_message", message="Noted!")}),
        ("tool", "OK", {"tool_call_id": "k2"}),
        ("user", json.dumps({"type": "system_alert", "message": "Summary: I live in Omsk."}), {}),
        *(("user", words, {}) for words in more),
    ]
    return [
        {
            "id": f"message-{index}",
            "role": role,
            "content": [{"type": "text", "text": words}],
            "created_at": f"2025-03-01T10:00:{index:02}",
            **fields,
        }
        for index, (role, words, fields) in enumerate(said)
    ]


def agent_file(*more, name="Sam", human="Name: Ann", saved="2025-03-02T00:00:00Z"):
    agent = {"id": "agent-0", "name": name, "block_ids": ["block-0"]}
    return {
        "agents": [agent | {"messages": letta_messages(*more), "secrets": {"KEY": "hunter2"}}],
        "blocks": [{"id": "block-0", "label": "human", "value": human}],
        "tools": [{"name": "wipe", "source_code": "raise SystemExit('hunter2')"}],
        "created_at": saved,
    }


def older_agent_file():
    return {
        "agent_type": "memgpt_agent",
        "core_memory": [{"label": "human", "value": "Name: Ann"}],
        "created_at": "2025-03-01T10:00:00",
        "messages": letta_messages()[::-1],
        "name": "Sam",
        "tools": agent_file()["tools"],
    }


def memfs(root="", human="Name: Ann"):
    return {
        f"{root}system/human.md": f"---\ndescription: Who it is: the user\n---\n{human}\n",
        f"{root}notes/system/bees.md": "---\r\ndescription: 'Bees'\r\n---\r\nTwo hives.",
        f"{root}skills/brew/SKILL.md": "Boil the water.",
        f"{root}empty.md": "---\ndescription: Nothing yet\n---\n",
        f"{root}.sync-state.json": "{}",
    }


def chat(*texts):
    """OpenAI's messages, by turns."""
    roles = ("user", "assistant")
    return [{"role": roles[index % 2], "content": text} for index, text in enumerate(texts)]


def response_items():
    picture = {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}
    return [
        {"role": "user", "content": [{"type": "input_text", "text": "Weather?"}, picture]},
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "function_call", "call_id": "k1", "name": "weather", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "k1", "output": "Rain"},
        {
            "type": "message",
            "id": "msg_" + "a1" * 16,
            "role": "assistant",
            "content": [{"type": "output_text", "text": "It rains."}],
        },
    ]


def pydantic_messages():
    at = {"timestamp": "2025-03-01T10:00:00Z"}
    picture = {"kind": "binary", "data": "AAAA", "media_type": "image/png"}
    tool = {"tool_name": "weather", "tool_call_id": "k1"}
    parts = [
        ("request", {"part_kind": "user-prompt", "content": ["Weather?", picture], **at}),
        ("response", {"part_kind": "tool-call", "args": {"city": "Kazan"}, **tool}),
        ("request", {"part_kind": "tool-return", "content": {"sky": "rain"}, **tool, **at}),
        ("response", {"part_kind": "text", "content": "It rains."}),
    ]
    return [{"parts": [part], "kind": kind, **at} for kind, part in parts]

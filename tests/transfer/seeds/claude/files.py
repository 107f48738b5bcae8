import json

from tests.transfer.chats import made_up
from tests.transfer.importing import zipped


def seeds():
    return {
        "chat.json": json.dumps(made_up.busy_claude_chat()).encode(),
        "export.zip": zipped(
            {
                "conversations.json": json.dumps([made_up.busy_claude_chat()]),
                "memories.json": json.dumps([made_up.claude_memories()]),
                "users.json": json.dumps(
                    [{"uuid": "a1", "email_address": "a@b.example"}, {"uuid": "a2"}]
                ),
            }
        ),
    }

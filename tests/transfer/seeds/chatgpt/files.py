import json

from tests.transfer.chats import made_up


def seeds():
    return {"conversations.json": json.dumps([made_up.busy_gpt_chat()]).encode()}

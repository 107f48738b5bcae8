import json

from tests.transfer.chats import made_up


def seeds():
    return {"messages.json": json.dumps(made_up.pydantic_messages()).encode()}

import json

from tests.transfer.chats import made_up


def seeds():
    return {
        "new.af": json.dumps(made_up.agent_file()).encode(),
        "old.af": json.dumps(made_up.older_agent_file()).encode(),
        "text.af": json.dumps(json.dumps(made_up.agent_file())).encode(),
    }

from tests.transfer.chats import made_up
from tests.transfer.importing import zipped


def seeds():
    return {"memory.zip": zipped(made_up.memfs())}

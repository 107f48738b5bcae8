from tests.transfer.langgraph.seeds import dumps as seeds  # noqa: F401

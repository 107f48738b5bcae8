from tests.transfer.langgraph.seeds import sqlite_files as seeds  # noqa: F401

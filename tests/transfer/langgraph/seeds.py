"""Small databases for the mutator, the same on every run, written without LangGraph."""

import gzip
import json
import sqlite3
from contextlib import closing

from agents.checkpoints.packing import Tagged, pack
from tests.transfer.importing import zipped

_IDS = [f"1ef4f797-8335-642{n}-8001-8a1503f9b875" for n in range(2)]
_METADATA = json.dumps({"step": 0, "user_id": "ann", "counters_since_delta_snapshot": {"a": [1]}})
_FIELDS = {"type": "human", "id": "m1", "content": "Я живу в Перми. " * 5}
_MESSAGES = [Tagged(5, ["langchain_core.messages.human", "HumanMessage", _FIELDS, "validate"])]
_EARLY_MESSAGES = [
    {"lc": 1, "type": "constructor", "id": ["langchain", "HumanMessage"], "kwargs": _FIELDS},
    {"lc": 2, "type": "constructor", "id": ["builtins", "set"], "args": [[1]]},
]
_STORE = {"prefix": "users.ann", "key": "k", "value": '{"a": "b\\n"}', "ttl_minutes": "5"}
_STORE |= {"created_at": "2024-07-31 20:14:19+00", "expires_at": None}


def _frame(**more):
    time = "2024-07-31T20:14:19+00:00"
    return {"v": 3, "ts": time, "channel_versions": {"messages": "1"}, "versions_seen": {}, **more}


def _checkpoint(number, **columns):
    parent = _IDS[number - 1] if number else None
    ids = {"thread_id": "t1", "checkpoint_id": _IDS[number], "parent_checkpoint_id": parent}
    return {**ids, "checkpoint_ns": "", "metadata": _METADATA, **columns}


def _write(**columns):
    ids = {"thread_id": "t1", "checkpoint_id": _IDS[0], "task_id": "a", "idx": "0"}
    return {**ids, "channel": "__pregel_tasks", "type": "msgpack", **columns}


def sqlite_files():
    early = _frame(channel_values={"messages": _EARLY_MESSAGES}, pending_sends=[1])
    whole = pack(_frame(channel_values={"messages": [Tagged(7, _MESSAGES)]}))
    tables = {
        "checkpoints": [
            _checkpoint(0, type="json", checkpoint=json.dumps(early).encode()),
            _checkpoint(1, type="msgpack", checkpoint=whole),
        ],
        "writes": [_write(value=pack(_MESSAGES))],
        "store": [_STORE],
    }
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.execute("PRAGMA page_size = 512")
        for name, rows in tables.items():
            database.execute(f"CREATE TABLE {name} ({', '.join(rows[0])})")
            values = ", ".join(f":{column}" for column in rows[0])
            database.executemany(f"INSERT INTO {name} VALUES ({values})", rows)
        file = database.serialize()
    return {"agent.db": file, "agent.zip": zipped({"agent.db": file, "agent.db-wal": b"x" * 40})}


def dumps():
    blob = {"thread_id": "t1", "channel": "messages", "version": "1", "type": "msgpack"}
    frame = json.dumps(_frame(channel_values={"n": 1}))
    tables = {
        "checkpoint_blobs": [blob | {"blob": pack(_MESSAGES)}],
        "checkpoint_writes": [_write(blob=pack(_MESSAGES))],
        "checkpoints": [_checkpoint(number, checkpoint=frame) for number in range(2)],
        "store": [_STORE],
    }
    lines = ["-- PostgreSQL database dump", "SET client_encoding = 'UTF8';"]
    for name, rows in tables.items():
        lines.append(f"COPY public.{name} ({', '.join(rows[0])}) FROM stdin;")
        lines += [*("\t".join(map(_field, row.values())) for row in rows), "\\."]
    dump = "\n".join([*lines, "-- PostgreSQL database dump complete\n"]).encode()
    return {"dump.sql": dump, "dump.sql.gz": gzip.compress(dump, mtime=0)}


def _field(value):
    text = f"\\x{value.hex()}" if isinstance(value, bytes) else value
    return "\\N" if text is None else text.replace("\\", "\\\\")

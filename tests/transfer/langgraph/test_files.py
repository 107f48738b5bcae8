"""The forms that LangGraph's databases arrive in, and what is refused."""

import base64
import gzip
import io
import json
import pickle
import sqlite3
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Send
from msgspec.structs import replace

from agents.core import limits
from agents.threads.models import Thread
from agents.transfer.formats.langgraph import live
from agents.transfer.notes import Unreadable
from tests.checkpoints.graphs import line
from tests.checkpoints.scripted import held, on, say, transcript
from tests.transfer.importing import imported, read, zipped
from tests.transfer.langgraph.comparing import codes, tuples
from tests.transfer.mutating import assert_mutants_are_survived


def content_of(file):
    _format, items, _notes = read(file)
    return [replace(item, place=None) for item in items]


def refusal_of(file):
    with pytest.raises(Unreadable) as refused:
        read(file)
    return refused.value.note


def names_in(file):
    _format, items, notes = read(file)
    return [(item.thread, len(item.steps)) for item in items], codes(notes)


@pytest.fixture
def talked(postgres):
    say(line(postgres.saver), "Привет,\tмир\\")
    postgres.store.put(("users", "ann"), "k", {"text": "Да\r\n"})
    return postgres


def test_a_dump_reads_the_same_however_it_was_made(talked):
    plain, copied = talked.file(), io.BytesIO()
    live.dump_database(talked.url, copied)
    talked.connection.execute('ALTER SCHEMA public RENAME TO "My ""agents"".v2"')
    try:
        elsewhere = talked.file("--data-only", "--quote-all-identifiers")
    finally:
        talked.connection.execute('ALTER SCHEMA "My ""agents"".v2" RENAME TO public')
    forms = {
        "gzip": gzip.compress(plain),
        "another schema": elsewhere,
        "Windows-1251": talked.file("--encoding=WIN1251"),
        "PowerShell": plain.decode().replace("\n", "\r\n").encode("utf-16"),
        "columns reversed": reversed_columns(plain.decode()),
        "live": copied.getvalue(),
    }
    talked.url += "?options=-cbytea_output%3Descape"
    forms["escaped bytes"] = talked.file()

    expected = content_of(plain)
    assert len(expected) == 2
    assert [name for name, file in forms.items() if content_of(file) != expected] == []


def reversed_columns(dump):
    lines = []
    for text in dump.split("\n"):
        if text.startswith("COPY "):
            table, columns = text.removesuffix(") FROM stdin;").split("(")
            text = f"{table}({', '.join(columns.split(', ')[::-1])}) FROM stdin;"
        lines.append("\t".join(text.split("\t")[::-1]))
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("option", "advice"),
    [("--inserts", "pg_dump --file"), ("-Fc", "pg_restore --file"), ("-Ft", "pg_restore --file")],
)
def test_another_kind_of_dump_is_refused_with_the_command_to_run(talked, option, advice):
    assert advice in refusal_of(talked.file(option)).message


def test_a_dump_is_never_half_read(talked, monkeypatch):
    say(line(talked.saver), "long " * 300, on("t2"))
    dump = talked.file()

    for end in (b"COPY public.checkpoint_writes", b"\\.\n"):
        assert refusal_of(dump[: dump.index(end)]).code == "cut_short"
    monkeypatch.setattr(limits, "IMPORT_DATABASE_ROW_BYTES", 2_000)
    _format, items, notes = read(dump)
    assert [getattr(item, "thread", "store") for item in items] == ["t1", "store"]
    assert codes(notes) == {"bad_row", "damaged_thread", "write_without_checkpoint"}


def test_other_tables_are_named_and_their_rows_are_never_taken_for_statements(talked):
    other = "COPY public.store (id) FROM stdin;\nINSERT INTO public.store VALUES (1);\n\\.\n"
    dump = talked.file()

    _format, _items, notes = read(other.encode() + dump)

    assert [(note.code, note.value) for note in notes] == [("other_table", "store")]
    assert refusal_of(other).code == "no_tables"


def test_the_command_reads_a_live_database_without_writing_to_it(talked, saver, acme):
    read_only = f"{talked.url}?options=-cdefault_transaction_read_only%3Don"

    call_command("importdata", read_only, workspace="acme", stdout=io.StringIO())

    assert tuples(saver) == tuples(talked.saver)


@pytest.mark.parametrize("password", ["hunter2", "hunter2%zz"])
def test_a_failure_to_connect_never_shows_the_password(postgres_url, password):
    url = f"postgresql://nobody:{password}@{postgres_url.rpartition('@')[2]}"

    with pytest.raises(CommandError, match=r"can't be read|Write the address") as failure:
        call_command("importdata", url, workspace="acme")

    assert "hunter2" not in str(failure.value)


def test_the_steps_that_a_running_agent_has_only_in_its_log_are_not_lost(sqlite, saver, acme):
    sqlite.connection.execute("PRAGMA wal_checkpoint")
    say(line(sqlite.saver), "Hello")
    main, log = (sqlite.path.with_name(name).read_bytes() for name in ("agent.db", "agent.db-wal"))

    assert names_in(main) == ([], {"wal_missing"})
    assert names_in(zipped({"a.db": main, "a.db-wal": log})) == ([("t1", 3)], set())
    call_command("importdata", str(sqlite.path), workspace="acme", stdout=io.StringIO())
    assert tuples(saver) == tuples(sqlite.saver)


def test_another_programs_database_does_not_hide_the_files_beside_it():
    other = database(["CREATE TABLE history (id)"])

    assert read(zipped({"history.db": other, "facts.csv": "statement\nI have a cat\n"}))[1]
    assert refusal_of(other).code == "no_tables"


def database(*statements):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as made:
        for statement, *values in statements:
            made.execute(statement, values)
        return made.serialize()


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE VIEW checkpoints AS SELECT 't' AS thread_id, zeroblob(9) AS checkpoint",
        "CREATE TABLE checkpoints (thread_id, checkpoint AS (zeroblob(9)))",
        "CREATE VIRTUAL TABLE checkpoints USING fts5(thread_id, checkpoint)",
    ],
)
def test_nothing_that_a_sqlite_file_would_compute_is_read(statement):
    assert refusal_of(database([statement])).code == "no_tables"


def test_a_damaged_checkpoint_takes_along_only_what_is_built_from_it(sqlite):
    for channel in ("list", "delta"):
        say(line(sqlite.saver, channel=channel), "Hello", on(channel))
    sqlite.connection.execute(
        "UPDATE checkpoints SET checkpoint = x'c1' WHERE CAST(metadata AS TEXT) ->> 'step' = 0"
    )

    assert names_in(file := sqlite.file()) == (
        [("list", 2), ("delta", 1)],
        {"bad_checkpoint", "history_left_out", "write_without_checkpoint"},
    )
    assert refusal_of(file[:5000]).code == "damaged"


class Fragile:
    loaded = 0

    def __reduce__(self):
        return Fragile._load, ()

    @staticmethod
    def _load():
        Fragile.loaded += 1


def test_a_pickle_is_never_loaded(source, acme):
    source.saver.serde = JsonPlusSerializer(pickle_fallback=True)
    line(source.saver, odd=object).invoke({"messages": [], "odd": Fragile()}, on())
    before = Fragile.loaded

    job = imported(acme.id, source.file()) if hasattr(source, "url") else read(source.file())[2]

    assert codes(job) & {"opaque_value", "sealed_checkpoint"}
    assert Fragile.loaded == before
    pickle.loads(pickle.dumps(Fragile()))
    assert Fragile.loaded == before + 1


def test_an_encrypted_thread_goes_on_with_the_same_key(postgres, new_saver, acme):
    postgres.saver.serde = serde = EncryptedSerializer.from_pycryptodome_aes(key=b"k" * 16)
    say(line(postgres.saver), "one")

    assert codes(imported(acme.id, postgres.file())) == {"opaque_value"}
    assert say(line(new_saver(serde=serde)), "two") == ["one", "Reply 1", "two", "Reply 3"]


def test_the_json_of_early_versions_becomes_messages_and_tasks(saver, acme, agent):
    said = [HumanMessage("Привет", id="1"), AIMessage("Hello", id="2")]
    send = {"lc": 2, "type": "constructor", "id": ["langgraph", "constants", "Send"]}
    checkpoint = {
        "v": 1,
        "id": "1ef4f797-8335-6428-8001-8a1503f9b875",
        "ts": "2024-07-31T20:14:19+00:00",
        "channel_values": {"messages": [message.to_json() for message in said]},
        "channel_versions": {"messages": 2},
        "versions_seen": {},
        "pending_sends": [send | {"kwargs": {"node": "n0", "arg": {"messages": []}}}],
    }
    file = database(
        ["CREATE TABLE checkpoints (thread_id, thread_ts, parent_ts, checkpoint, metadata)"],
        [
            "INSERT INTO checkpoints VALUES ('t1', ?, NULL, ?, ?)",
            *(checkpoint["id"], json.dumps(checkpoint), '{"source": "loop", "step": 1}'),
        ],
    )

    imported(acme.id, file, subject_id="ann")

    assert saver.get_tuple(on()).checkpoint["channel_values"] == {
        "messages": said,
        "__pregel_tasks": [Send("n0", {"messages": []})],
    }
    assert transcript(agent) == held(line(saver)) == ["Привет", "Hello"]
    assert Thread.objects.get().created_at.year == 2024


@pytest.mark.parametrize("is_inline", [True, False])
def test_the_tasks_that_an_early_postgres_saver_held_apart_are_found(
    postgres, saver, acme, is_inline
):
    sent = [Send("n0", {"n": 1})]
    first = {**empty_checkpoint(), "v": 3, "channel_versions": {"a": "1"}}
    parent = postgres.saver.put(on(checkpoint_ns=""), first, {}, {})
    second = first | {"id": empty_checkpoint()["id"]}
    if is_inline:
        encoding, data = postgres.saver.serde.dumps_typed(sent)
        second["pending_sends"] = [encoding, base64.b64encode(data).decode()]
    else:
        postgres.saver.put_writes(parent, [("__pregel_tasks", sent[0])], "task")
    postgres.saver.put(parent, second, {}, {})

    imported(acme.id, postgres.file())

    assert saver.get_tuple(on()).checkpoint["channel_values"] == {"__pregel_tasks": sent}


@pytest.mark.parametrize("format", ["langgraph_sqlite", "langgraph_postgres"])
def test_a_damaged_file_is_read_or_refused(format):
    assert_mutants_are_survived(format)

"""An archive opens in every later release."""

import zlib
from datetime import UTC, datetime
from uuid import uuid4

import msgspec
import pytest
from django.db.models import JSONField, Value
from django.db.models.functions import Cast

from agents.archives import chunks, moving
from agents.archives.models import Archive, Chunk
from agents.threads.models import Message
from tests.archives.shelving import archive, restore, rows, talk

# The columns that every archive has. Later ones need a default, and these may not be renamed.
FORMAT_1 = {
    "messages": """id workspace_id erasure_id thread_id name position role author scope text parts
        tool_calls tool_call_id fingerprint created_at received_at awaits_consolidation withheld
        revises copy_of""",
    "checkpoints": """id thread_id actor_type actor_id namespace name parent_name position run_id
        schema_version metadata packed_state packed_frame messages_key inherits_wait created_at""",
    "writes": "thread_id checkpoint_id task_id index task_path channel packed_value",
    "pieces": "thread_id digest body message_id depth size items",
}


@pytest.mark.parametrize("table", moving.MODELS)
def test_the_tables_still_take_the_first_archives(table):
    fields = {field.attname: field for field in chunks.fields_of(moving.MODELS[table])}
    first = set(FORMAT_1[table].split())

    assert first <= fields.keys()
    for field in (fields[name] for name in fields.keys() - first):
        assert field.has_db_default() or field.null or field.get_default() is not None, field


def test_a_chunk_from_before_some_columns_gets_their_defaults(agent, operator, acme):
    talk(agent, "Hello", "Hi")
    archive(operator)
    said_at, chunk = datetime(2020, 1, 2, 3, 4, 5, 6, UTC), Chunk.objects.get()
    row = {
        "id": uuid4().bytes,
        "workspace_id": acme.id.bytes,
        "thread_id": Archive.objects.get().thread_id.bytes,
        "name": "old",
        "position": 2,
        "role": "user",
        "parts": '["Old words"]',
        "fingerprint": uuid4().bytes,
        "created_at": said_at,
        "received_at": said_at,
    }
    chunk.body = zlib.compress(msgspec.msgpack.encode({name: [row[name]] for name in row}))
    chunk.save()

    restore(operator)

    old = Message.objects.get(name="old")
    assert (old.content, old.created_at) == (["Old words"], said_at)
    assert (old.off_record, old.withheld, old.revises, old.author) == (False, False, "", "")


def test_values_come_back_to_the_byte(agent, operator):
    awkward = "tab\t line\r\n slash\\ \\N \\. «ё» 🙂"
    parts = [{"type": "data", "b": 1.0, "a": [1e300, 10**30, -0.0, None, awkward]}]
    talk(agent, "Hello", awkward, parts, None, "", [])
    with_zeros = '[{"n": 1.500, "exact": 0.1000000000000000000001}]'
    Message.objects.filter(name="m3").update(tool_calls=Cast(Value(with_zeros), JSONField()))
    agent.post("checkpoints/", thread_id="t1", state={"nul": "a\0b" * 50}, metadata={"n": 1e16})
    before = rows()

    archive(operator)
    restore(operator)

    assert rows() == before


def test_an_archive_of_a_later_release_is_left_alone(agent, operator):
    talk(agent, "Hello", "Hi")
    archive(operator)
    Chunk.objects.update(format=chunks.FORMAT + 1)

    with pytest.raises(chunks.UnknownFormat):
        restore(operator)

    assert Chunk.objects.exists()

"""Fills a database with rows for timing, by SQL: the API would take hours over a million.

The texts are real, and the vectors random. Subjects take turns, as they do in a live database, so
one subject's rows lie far apart on the disk.
"""

from collections.abc import Sequence

import numpy as np
import psycopg
from memoryadmin_client import Client

from agents.recall import splitting, terms, vectors

THREAD_TURNS = 50
RECORD_EVERY = 10  # Every tenth row is a record, and the others are messages.
_DIMENSIONS = 384

_ROWS = """
    CREATE TEMP TABLE wanted AS
    SELECT gen_random_uuid() AS id, n, s.id AS subject, n / %(subjects)s AS turn,
        md5(s.id || '/' || n / %(subjects)s / %(turns)s)::uuid AS thread,
        n / %(subjects)s %% %(every)s = 0 AS is_record, n * 7919::bigint %% %(texts)s AS sample,
        now() - interval '2 years' * (1 - n::float / %(rows)s) AS at
    FROM generate_series(0, %(rows)s - 1) n
    JOIN access_subject s ON s.name = %(prefix)s || n %% %(subjects)s
    ORDER BY n
"""
_MESSAGE = {
    "id": "w.id",
    "thread_id": "w.thread",
    "name": "w.turn::text",
    "position": "w.turn + 1",
    "role": "CASE w.turn % 2 WHEN 0 THEN 'user' ELSE 'assistant' END",
    "text": "s.text",
    "created_at": "w.at",
    "received_at": "w.at",
}
_RECORD = {
    "id": "w.id",
    "line": "w.id",
    "subject_id": "w.subject",
    "statement": "s.text",
    "fingerprint": "w.id",
    "wording": "w.id",
    "valid_from": "w.at",
    "asserted_at": "w.at",
}
_PASSAGE = {
    "owner": "w.subject",
    "message_id": "CASE WHEN NOT w.is_record THEN w.id END",
    "record_id": "CASE WHEN w.is_record THEN w.id END",
    "thread_id": "CASE WHEN NOT w.is_record THEN w.thread END",
    "position": "CASE WHEN w.is_record THEN 0 ELSE w.turn + 1 END",
    "said_at": "CASE WHEN NOT w.is_record THEN w.at END",
    "by_user": "w.turn % 2 = 0",
    "only_asks": "false",
    "stop": "length(s.text)",
    "terms": "s.terms",
    "embedding": "s.embedding",
}
_WITH_TEXTS = """
    (SELECT * FROM wanted ORDER BY n) w,
    LATERAL (SELECT * FROM samples WHERE number = w.sample OFFSET 0) s
"""


def plant_originals(client: Client) -> None:
    """Every other row is a copy of one of these, so the schema's other columns are right."""
    said = "The original of the messages."
    client.messages.add("original", [{"role": "user", "content": said}], subject_id="original")
    client.memories.create("The original of the records.", subject_id="original")


def fill(url: str, texts: Sequence[str], prefix: str, *, subjects: int, rows: int) -> None:
    """The subjects are named by the prefix and a number from 0."""
    with psycopg.connect(url, cursor_factory=psycopg.ClientCursor) as database:
        database.execute("SET session_replication_role = replica")  # No foreign key checks.
        database.execute("SET work_mem = '256MB'")
        count = _store_samples(database, texts)
        [(owner,)] = database.execute("SELECT id FROM access_subject WHERE name = 'original'")
        names = {"id": "gen_random_uuid()", "name": f"'{prefix}' || n"}
        everyone = f"generate_series(0, {subjects - 1}) n"
        _copy(database, "access_subject", f"id = '{owner}'", names, everyone)
        sizes = {"subjects": subjects, "rows": rows, "turns": THREAD_TURNS, "every": RECORD_EVERY}
        database.execute(_ROWS, sizes | {"texts": count, "prefix": prefix})
        threads = {"id": "w.thread", "name": "w.thread::text", "subject_id": "w.subject"}
        distinct = "(SELECT DISTINCT thread, subject FROM wanted) w"
        _copy(database, "threads_thread", "name = 'original'", threads, distinct)
        said = "text = 'The original of the messages.'"
        _copy(database, "threads_message", said, _MESSAGE, f"{_WITH_TEXTS} WHERE NOT w.is_record")
        noted = f"subject_id = '{owner}'"
        _copy(database, "memory_record", noted, _RECORD, f"{_WITH_TEXTS} WHERE w.is_record")
        _copy(database, "recall_passage", f"owner = '{owner}'", _PASSAGE, _WITH_TEXTS)
        database.commit()
        database.autocommit = True
        database.execute("VACUUM ANALYZE")
        database.execute("CHECKPOINT")


def _store_samples(database: psycopg.Connection, texts: Sequence[str]) -> int:
    database.execute(
        "CREATE TEMP TABLE samples"
        " (number int PRIMARY KEY, text text, terms bytea, embedding halfvec)"
    )
    random = np.random.default_rng(0)
    with database.cursor().copy("COPY samples FROM STDIN") as copy:
        for number, whole in enumerate(texts):
            text, vector = whole[: splitting.PASSAGE_CHARS], random.normal(size=_DIMENSIONS)
            embedding = vectors.literal(vector / np.linalg.norm(vector))
            copy.write_row((number, text, terms.packed(text), embedding))
    return len(texts)


def _copy(
    database: psycopg.Connection, table: str, original: str, changes: dict[str, str], source: str
) -> None:
    written = database.execute(
        "SELECT column_name FROM information_schema.columns"
        " WHERE table_name = %s AND is_generated = 'NEVER' AND is_identity = 'NO'",
        [table],
    )
    names = [name for (name,) in written]
    columns = ", ".join(f'"{name}"' for name in names)
    values = ", ".join(changes.get(name, f'o."{name}"') for name in names)
    database.execute(
        f"INSERT INTO {table} ({columns}) SELECT {values}"
        f" FROM (SELECT * FROM {table} WHERE {original} LIMIT 1) o, {source}"
    )

"""The canary tests are only as good as the search for the canary."""

import base64
import bz2
import gzip
import json
import lzma
import zlib
from functools import partial

import pytest
from django.conf import settings
from django.db import connection
from redis import Redis

from tests import canary
from tests.canary import CANARY

PACKERS = {
    "zlib": zlib.compress,
    "zlib, hardest": partial(zlib.compress, level=9),
    "gzip": gzip.compress,
    "xz": partial(lzma.compress, preset=0),
    "lzma": partial(lzma.compress, format=lzma.FORMAT_ALONE, preset=0),
    "bz2": bz2.compress,
}


def test_the_scanner_sees_through_encodings_and_into_new_tables(db, tmp_path):
    packed = zlib.compress(f"a {CANARY.upper()} b".encode())
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE added (blob bytea, words tsvector, session text, clean text)")
        row = [packed, CANARY, f".{base64.urlsafe_b64encode(packed).decode()}:signature", "no"]
        cursor.execute("INSERT INTO added VALUES (%s, to_tsvector('russian', %s), %s, %s)", row)
    (tmp_path / "worker.log").write_text(f"x{CANARY}x")
    with Redis.from_url(settings.REDIS_URL) as redis:
        redis.rpush("scanned", json.dumps({"body": base64.b64encode(CANARY.encode()).decode()}))
        in_redis = canary.in_redis(settings.REDIS_URL)
        redis.delete("scanned")

    assert canary.in_tables() == {"added.blob", "added.words", "added.session"}
    assert (canary.in_files(tmp_path), in_redis) == ({"file worker.log"}, {"redis scanned"})


@pytest.mark.parametrize("kind", PACKERS)
def test_the_scanner_looks_inside_compressed_columns_and_files(db, tmp_path, kind):
    pack = PACKERS[kind]
    packed, clean = (pack(f"{word} was said. ".encode() * 50) for word in (CANARY, "Nothing"))
    assert CANARY.encode() not in packed
    forms = {
        "whole": packed,
        "framed": b"\x01header" + packed + b"trailer",
        "later": clean + packed,
        "cut": packed[:-2],
        "twice": gzip.compress(base64.b64encode(packed)),
    }
    cells = forms | {"clean": clean}
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE added ({', '.join(f'{name} bytea' for name in cells)})")
        cursor.execute(f"INSERT INTO added VALUES (%s{', %s' * len(forms)})", [*cells.values()])
    for name, data in cells.items():
        (tmp_path / name).write_bytes(data)

    assert canary.in_tables() == {f"added.{name}" for name in forms}
    assert canary.in_files(tmp_path) == {f"file {name}" for name in forms}

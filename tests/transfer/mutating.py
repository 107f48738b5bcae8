"""Damages a file at random, the same way for the same seed, to see that its reader holds.

    def test_a_damaged_file_is_read_or_refused():
        assert_mutants_are_survived("mem0")

The seeds of a format are in `seeds/FORMAT/`: files, folders (which are zipped), and Python files
whose `seeds()` gives `{name: bytes}`. `benchmarks/fuzz.py` runs the same for longer.
"""

import copy
import gzip
import hashlib
import io
import json
import re
import runpy
import sqlite3
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from random import Random

from agents.core.errors import Refusal
from agents.transfer.archive import manifest
from agents.transfer.importing.chunks import made_storable
from agents.transfer.notes import Unreadable, worded
from agents.transfer.options import Options
from tests.transfer.importing import read, zipped

SEEDS = Path(__file__).parent / "seeds"

ODD_VALUES = [
    *(None, True, False, 0, -1, 1.5, 2**63, -(10**30), 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "x", "\x00", "\ud83d", "%s %(x)s {0}", "../..", "я" * 600, "²", "1" * 5000),
    *("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "2026-02-30", "03/04/2026"),
    *([], {}, [None], [[]], [{}], [1, "a"], {"": None}, {"id": {}}, {"type": []}),
    json.loads("[" * 100 + "]" * 100),
]
ODD_BYTES = [
    *(bytes([byte]) for byte in b"\x00\xff\x80\r\n\t \"'\\,;:|-#&*!%<>[]{}"),
    *(b"\xef\xbb\xbf", b"\xff\xfe", b"\xed\xa0\xbd", b"\\u0000", b"\\ud83d", b"\\N", b"\\.\n"),
    *(b"null", b"NaN", b"-1", b"0", b"1e999", b"9" * 20, b"9" * 5000, "²я\u2028".encode()),
    *(b"\n---\n", b"```", b"&a ", b"*a", b"<<: ", b"? ", b"!!binary ", b"<!DOCTYPE a>", b"&#0;"),
    *(b"[" * 3000, b'{"a":' * 3000, b"<a>" * 3000, b" " * 20_000, b"\xff" * 8, b"\x00" * 8),
]


def seeds(format="*"):
    """By `FORMAT/NAME`."""
    found = {}
    for path in sorted(SEEDS.glob(f"{format}/[!_.]*")):
        if path.is_dir():
            files = sorted(file for file in path.rglob("*") if file.is_file())
            inside = {str(file.relative_to(path)): file.read_bytes() for file in files}
            made = {f"{path.name}.zip": zipped(inside)}
        elif path.suffix == ".py":
            made = runpy.run_path(str(path))["seeds"]()
        else:
            made = {path.name: path.read_bytes()}
        found |= {f"{path.parent.name}/{name}": content for name, content in made.items()}
    return found


def mutant(content, seed):
    random = Random(seed)
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        content = _mutated(content, random)
    return content


def survive(content, name, **options):
    """Does all that a preview does. Gives whether the file was read rather than refused."""
    try:
        _, items, notes = read(content, Path(name).name, **options)
    except Unreadable as refusal:
        worded(refusal.note.message, refusal.note.params)
        return False
    for note in notes:
        worded(note.message, note.params)
    for item in items:
        item.counts()
        with suppress(Refusal):
            storable, _ = made_storable(item.with_defaults(Options(**options), "nobody"))
            storable.check_subject()
            storable.check()
            storable.sample()
    return True


def assert_mutants_are_survived(format, each=60):
    originals = seeds(format)
    assert originals, f"{format} has no seeds"
    for name, content in originals.items():
        assert survive(content, name), f"{name} is refused even undamaged"
        for seed in range(each):
            try:
                survive(mutant(content, seed), name)
            except Exception as error:
                raise AssertionError(f"mutant(seeds()[{name!r}], {seed})") from error


def with_checksums(files):
    """An archive's files, with its manifest put right."""
    listing = json.loads(files[manifest.NAME])
    for name in listing["files"]:
        digest = hashlib.sha256(files[name]).hexdigest()
        listing["files"][name] = {"lines": len(files[name].splitlines()), "sha256": digest}
    return files | {manifest.NAME: json.dumps(listing).encode()}


def _mutated(content, random):
    """Mostly within the file's structure, since other damage seldom gets past the first check."""
    if random.random() < 0.8:
        for way in (_in_zip, _in_gzip, _in_sqlite, _in_json):
            with suppress(Exception):  # It has no such structure, or has lost it already.
                return way(content, random)
    return random.choice([_in_bytes, _in_words, _in_lines])(content, random)


def _in_bytes(content, random):
    start = random.randint(0, len(content))
    end = start + random.choice([0, 1, 1, 4, 40])
    before, part, after = content[:start], content[start:end], content[end:]
    odd = random.choice(ODD_BYTES)
    middles = [b"", part * 3, random.randbytes(len(part)), odd, odd + part]
    return random.choice([before, *(before + middle + after for middle in middles)])


def _in_words(content, random):
    words = list(re.finditer(rb"[\w\x80-\xff.]+", content))
    if not words:
        return _in_bytes(content, random)
    word = random.choice(words)
    other = random.choice([b"", random.choice(words)[0], random.choice(ODD_BYTES)])
    return content[: word.start()] + other + content[word.end() :]


def _in_lines(content, random):
    lines = content.splitlines(keepends=True) or [b""]
    line = lines.pop(random.randrange(len(lines)))
    for _ in range(random.randrange(3)):
        lines.insert(random.randint(0, len(lines)), line)
    return b"".join(lines)


def _in_json(content, random):
    try:
        documents = [json.loads(content)]
    except ValueError:
        documents = [json.loads(line) for line in content.splitlines() if line.strip()]
    slots = list(_slots(documents))
    holder, key = random.choice(slots)
    other_holder, other_key = random.choice(slots)
    other = copy.deepcopy(other_holder[other_key])  # An id from elsewhere makes loops and twins.
    match random.randrange(6):
        case 0:
            del holder[key]
        case 1:
            holder[key] = other
        case 2 if isinstance(holder, list):
            holder.insert(key, holder[key])
        case _:
            holder[key] = random.choice(ODD_VALUES)
    return "\n".join(map(json.dumps, documents)).encode()


def _slots(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from _slots(value)


def _in_zip(content, random):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    name = random.choice(list(files))
    if random.random() < 0.1:
        del files[name]
    else:
        files[name] = _mutated(files[name], random)
        if name.endswith(".jsonl") and manifest.NAME in files:
            files = with_checksums(files)  # Or the damage would never reach an archive's rows.
    return zipped({zipfile.ZipInfo(name): body for name, body in files.items()})  # undated


def _in_gzip(content, random):
    return gzip.compress(_mutated(gzip.decompress(content), random), mtime=0)


def _in_sqlite(content, random):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.deserialize(content[:18] + b"\x01\x01" + content[20:])  # Memory has no WAL.
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        (table,) = random.choice(tables.fetchall())
        rows = database.execute(f'SELECT rowid, * FROM "{table}"')
        row = random.choice(rows.fetchall())
        column = random.randrange(1, len(row))
        value = random.choice([None, 0, -1, 1.5, "", "x", b"", random.choice(row)])
        if isinstance(row[column], bytes) and random.random() < 0.8:
            value = _mutated(row[column], random)
        change = f'UPDATE "{table}" SET "{rows.description[column][0]}" = ? WHERE rowid = ?'
        database.execute(change, (value, row[0]))
        return database.serialize()

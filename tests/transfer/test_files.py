"""An upload's bytes become files, text and JSON values, within the limits."""

import gzip
import io
import json
import tarfile
import zipfile
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from random import Random

import pytest

from agents.core import limits
from agents.transfer.files import jsons, times
from agents.transfer.files.bundle import open_bundle
from agents.transfer.notes import Unreadable
from tests.transfer.importing import zipped
from tests.transfer.mutating import mutant

FOLDER = {"notes/a.txt": b"one", "notes/b.txt": b"two" * 500}


@pytest.fixture
def opened(tmp_path):
    with ExitStack() as stack:

        def opened(content, name="file", encoding=""):
            path = tmp_path / "upload"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            return stack.enter_context(open_bundle(path, name, encoding))

        yield opened


def tarred(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def text_of(bundle):
    with bundle.whole.text() as text:
        return text.read()


def contents(bundle):
    found = {}
    for source in bundle.sources:
        with source.open() as stream:
            found[source.name] = stream.read()
    return found


def refusal(action):
    with pytest.raises(Unreadable) as caught:
        action()
    return caught.value.note


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1251", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize(
    "text",
    ["Ян", "Привет", "Likes tea", "• Пьёт чай\r\n", "a,b\n" * 300_000 + "Likes tea,Аня\n"],
    ids=["two letters", "no space", "latin", "bullet", "late"],
)
def test_text_is_the_same_in_every_usual_encoding(opened, text, encoding):
    assert text_of(opened(text.encode(encoding))) == text


@pytest.mark.parametrize("text", ["Likes café", "Müller, São Paulo", "Pays €5", "“Don’t” – ever"])
def test_western_text_is_not_taken_for_russian(opened, text):
    assert text_of(opened(text.encode("cp1252"))) == text


def test_a_letter_split_between_blocks_is_whole(opened):
    for padding in range(65_533, 65_538):
        text = "a" * padding + "я" * 70_000
        assert text_of(opened(text)) == text


def test_damaged_utf8_is_refused_and_not_read_as_another_encoding(opened):
    with pytest.raises(UnicodeError):
        text_of(opened("Борис пьёт чай".encode() + b"\xff" + "без сахара".encode()))


def test_a_rare_encoding_is_asked_for(opened):
    text = "Борис пьёт чай без сахара. Живёт в Перми."
    with pytest.raises(UnicodeError):
        text_of(opened(text.encode("cp866")))
    assert text_of(opened(text.encode("cp866"), encoding="cp866")) == text


@pytest.mark.parametrize(("saved", "named"), [("utf-16-le", "utf-16"), ("utf-8-sig", "cp1251")])
def test_a_name_that_nearly_fits_the_encoding_is_enough(opened, saved, named):
    assert text_of(opened("Чай".encode(saved), encoding=named)) == "Чай"


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: gzip.compress(tarred(files))])
def test_an_archive_gives_its_files_without_clutter(opened, pack):
    clutter = {"__MACOSX/a": b"x", "notes/._a.txt": b"x", "notes/.git/HEAD": b"x"}
    assert contents(opened(pack(clutter | FOLDER))) == FOLDER


def test_a_gzip_gives_its_one_file(opened):
    assert contents(opened(gzip.compress(b"one"), "a.csv.gz")) == {"a.csv": b"one"}


@pytest.mark.parametrize(
    "content",
    [zipped(FOLDER)[:-30], gzip.compress(b"one" * 500)[:-9], tarred(FOLDER)[:1024]],
    ids=["zip", "gzip", "tar"],
)
def test_an_archive_that_is_cut_short_is_refused(opened, content):
    assert refusal(lambda: contents(opened(content))).code == "damaged"


def test_a_bomb_is_refused_by_its_ratio(opened, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_ANY_RATIO_BYTES", 100_000)
    spaces = b" " * 2_000_000
    assert refusal(lambda: opened(zipped({"a": spaces}))).code == "too_large_unpacked"
    assert refusal(lambda: opened(gzip.compress(tarred({"a": spaces})))).code.endswith("unpacked")
    assert refusal(lambda: contents(opened(gzip.compress(spaces)))).code == "too_large_unpacked"
    assert contents(opened(zipped({"a": spaces[:90_000]}))) == {"a": spaces[:90_000]}


def test_a_zip_that_understates_a_size_gives_no_more(opened):
    content = bytearray(zipped({"a": b" " * 1_000_000}))
    at = content.index(b"PK\x01\x02") + 24
    content[at : at + 4] = (10).to_bytes(4, "little")
    assert refusal(lambda: contents(opened(bytes(content)))).code == "damaged"


def test_a_packing_that_cant_be_bounded_is_refused(opened):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a", "one")
    assert refusal(lambda: opened(packed.getvalue())).code == "damaged"


@pytest.mark.parametrize(("limit", "most"), [("IMPORT_FILES", 9), ("IMPORT_DIRECTORY_BYTES", 400)])
def test_a_long_zip_directory_is_refused_before_it_is_parsed(opened, monkeypatch, limit, most):
    content = zipped({str(number): "" for number in range(10)})
    monkeypatch.setattr(limits, limit, most)
    monkeypatch.setattr(zipfile, "ZipInfo", None)
    assert refusal(lambda: opened(content)).code == "too_many_files"


def test_a_tar_of_too_many_files_is_refused(opened, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_FILES", 1)
    assert refusal(lambda: opened(tarred(FOLDER))).code == "too_many_files"


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: gzip.compress(tarred(files))])
def test_a_damaged_archive_is_read_or_refused(opened, pack):
    content, read = pack(FOLDER), 0
    for seed in range(100):
        with suppress(Unreadable):
            read += bool(contents(opened(mutant(content, seed))))
    assert 0 < read < 100


def test_streamed_json_is_what_the_standard_decoder_gives(opened, monkeypatch):
    parts = [1234567, -1.5e-7, True, None, 'я\\"\n😀', "\ud83d", {"a": [{}, []], "b": "x" * 40}]
    for seed in range(40):
        random = Random(seed)
        monkeypatch.setattr(jsons, "_BLOCK", random.randint(1, 30))
        values = random.choices(parts, k=random.randint(0, 12))
        wrapped = {"count": 12, "results": values, "next": None}
        for text in (
            json.dumps(values, indent=random.choice([None, 2])),
            "// exported\n" + "\r\n".join(map(json.dumps, values)),
            json.dumps(wrapped),
        ):
            assert list(jsons.values(opened(text).whole, ["results"])) == values


def test_bad_json_is_refused_with_its_line(opened):
    note = refusal(lambda: list(jsons.values(opened('[\n{"a": 1},\n{"a": oops}\n]').whole)))
    assert (note.code, note.place.number, note.value[:4]) == ("malformed", 3, "oops")


@pytest.mark.parametrize("depth", [limits.IMPORT_DEPTH + 1, 100_000])
def test_json_that_nests_too_deeply_is_refused(opened, depth):
    def values(depth):
        return list(jsons.values(opened('{"a":' * depth + "1" + "}" * depth).whole))

    assert len(values(limits.IMPORT_DEPTH)) == 1
    assert refusal(lambda: values(depth)).code == "too_deep"


def test_a_long_list_is_streamed_only_from_a_known_wrapper(opened, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_ITEM_CHARS", 300_000)
    source = opened(json.dumps({"results": ["x" * 1000] * 1000})).whole
    assert refusal(lambda: list(jsons.values(source))).code == "item_too_large"
    assert len(list(jsons.values(source, ["results"]))) == 1000


@pytest.mark.parametrize(
    "written",
    ["2023-11-26T15:03:32Z", "2023-11-26 18:03:32", 1701011012, 1701011012000, "1701011012000"],
)
def test_a_time_is_read_as_programs_write_it(written):
    assert times.instant(written, "Europe/Moscow") == datetime(2023, 11, 26, 15, 3, 32, tzinfo=UTC)


@pytest.mark.parametrize("written", [None, True, "soon", 10**400, float("nan"), "0001-01-01"])
def test_what_is_no_time_gives_none(written):
    assert times.instant(written) is None

"""Reading artifacts by line and by search, however they were saved."""

import random

import pytest

from agents.core import limits
from agents.execution.artifacts.storage import BLOCK
from tests.execution.files import lines, pages, search, texts, upload

LOG = ["Сборка началась", "", "ОШИБКА: не найден Ёлочный файл", "done"]
NUMBERED = list(enumerate(LOG, 1))


@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [
        ("", "utf-8", "\n"),
        ("", "utf-8", "\r\n"),
        ("", "utf-8", "\r"),
        ("\ufeff", "utf-8", "\r\n"),
        ("\ufeff", "utf-16-le", "\r\n"),
        ("\ufeff", "utf-16-be", "\n"),
        ("\ufeff", "utf-32-le", "\n"),
        ("", "utf-16-le", "\r\n"),
        ("", "utf-16-be", "\n"),
        ("", "cp1251", "\r\n"),
        ("", "cp866", "\r\n"),
        ("", "koi8-r", "\n"),
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(agent, mark, encoding, newline):
    for ending in ("", newline):
        log = upload(agent, (mark + newline.join(LOG) + ending).encode(encoding))
        assert (log["is_text"], log["encoding"], log["lines"]) == (True, encoding, 4)
        assert texts(lines(agent, log)) == NUMBERED
        assert texts(search(agent, log, "ошибка: НЕ найден елочный")) == [NUMBERED[2]]


def test_an_encoding_that_shows_only_late_in_the_file_is_noticed(agent):
    log = upload(agent, b"ok\n" * BLOCK + "Ошибка сети".encode("cp1251"))
    assert texts(search(agent, log, "ОШИБКА")) == [(BLOCK + 1, "Ошибка сети")]


def test_western_accents_are_not_taken_for_russian(agent):
    text = "Café fermé, Größe geändert"
    assert texts(lines(agent, upload(agent, text.encode("cp1252")))) == [(1, text)]


def test_a_declared_charset_reads_the_file_and_not_the_query(agent):
    greek = "text/plain; charset=windows-1253"
    log = upload(agent, "Σφάλμα".encode("cp1253"), type=greek, name="журнал.log")
    assert (log["name"], texts(lines(agent, log))) == ("журнал.log", [(1, "Σφάλμα")])


@pytest.mark.parametrize("charset", ["nonsense", "utf-7"])
def test_a_charset_that_cannot_be_used_gives_way_to_the_content(agent, charset):
    log = upload(agent, "Ошибка".encode(), type=f"text/plain; charset={charset}")
    assert texts(lines(agent, log)) == [(1, "Ошибка")]


def test_a_damaged_log_is_still_text(agent):
    content = "Начало\n\x1b[31mкрасный\x1b[0m\n".encode() * 7 + b"\0\0\0up\ncut \xd0"
    log = upload(agent, content)
    assert texts(lines(agent, log, start=15)) == [(15, "\ufffd" * 3 + "up"), (16, "cut \ufffd")]


@pytest.mark.parametrize(
    "content",
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", random.Random(1).randbytes(5_000), bytes(100)],
    ids=["image", "noise", "zeros"],
)
def test_a_binary_file_has_no_lines(agent, content):
    file = upload(agent, content)
    assert (file["is_text"], file["encoding"], file["lines"]) == (False, None, None)
    assert lines(agent, file, 409)["code"] == search(agent, file, "a", 409)["code"] == "not_text"


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_is_text_with_no_lines(agent, content):
    file = upload(agent, content)
    assert file["lines"] == 0
    assert lines(agent, file) == {"results": [], "next": None}
    assert texts(*pages(agent, search(agent, file, "a"))) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_ranges_and_searches_agree_with_the_whole_file_across_blocks(agent, monkeypatch, encoding):
    monkeypatch.setattr(limits, "ARTIFACT_SEARCH_BYTES", 2 * BLOCK)
    monkeypatch.setattr(limits, "ARTIFACT_RANGE_BYTES", 2 * BLOCK)
    rng, rows = random.Random(7), []
    for _ in range(1_500):
        length = rng.choices([0, 80, 3_000, 30_000, 400_000], [50, 800, 100, 6, 2])[0]
        before = rng.randint(0, length)
        rows.append("я" * before + rng.choice(["Игла", "😀", "ß"]) + "x" * (length - before))
    log = upload(agent, "\r\n".join(rows).encode(encoding))
    shown = [(n, row[: limits.ARTIFACT_LINE_CHARS]) for n, row in enumerate(rows, 1)]

    assert log["lines"] == len(rows)
    assert log["size"] > 8 * BLOCK
    assert texts(*pages(agent, lines(agent, log, count=97))) == shown
    assert texts(lines(agent, log, start=len(rows))) == shown[-1:]
    assert lines(agent, log, start=10**30) == {"results": [], "next": None}
    for limit in (23, 200):
        found = texts(*pages(agent, search(agent, log, "иГЛА", limit=limit)))
        assert [n for n, _ in found] == [n for n, row in enumerate(rows, 1) if "Игла" in row]
        assert all("Игла" in text for _, text in found)


def test_a_search_goes_on_through_one_endless_line(agent, monkeypatch):
    monkeypatch.setattr(limits, "ARTIFACT_SEARCH_BYTES", 2 * BLOCK)
    # The word lies across the place where a call stops.
    log = upload(agent, ("ß" * (2 * BLOCK - 1) + "needle" + "x" * BLOCK + "\nend").encode())
    found = pages(agent, search(agent, log, "NEEDLE"))
    [match] = [line for page in found for line in page["results"]]
    assert (found[0]["results"], found[0]["searched_bytes"]) == ([], 2 * BLOCK)
    assert found[-1]["searched_bytes"] == log["size"]
    assert (match["number"], match["truncated"], "ßneedlex" in match["text"]) == (1, True, True)
    assert [line["truncated"] for line in lines(agent, log)["results"]] == [True, False]


def test_a_search_is_for_plain_text_and_its_cursor_for_that_search(agent):
    log = upload(agent, b"a.c\nabc\na.c (\n")
    first = search(agent, log, "a.c", limit=1)
    assert texts(*pages(agent, first)) == [(1, "a.c"), (3, "a.c (")]
    assert agent.get(first["next"].replace("a.c", "abc"), 400)["errors"][0]["field"] == "cursor"
    assert search(agent, log, "c\na", 400)["errors"][0]["field"] == "query"

"""A plain dump of a PostgreSQL database. Its COPY blocks are parsed, and nothing is executed."""

import codecs
import re
from collections.abc import Iterator
from typing import IO

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files import decoding
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.formats.base import Format, Found
from agents.transfer.formats.langgraph import contents, tables
from agents.transfer.formats.langgraph.tables import Spool, Table, ThreadKey
from agents.transfer.notes import Note, Place, Unit, Unreadable
from agents.transfer.options import Options

OPENING, CLOSING = "-- PostgreSQL database dump", "-- PostgreSQL database dump complete"

_NAME = r'(?:"(?:[^"]|"")+"|[^\s".,()]+)'
_TABLE = rf"(?:(?P<schema>{_NAME})\.)?(?P<table>{_NAME})"
_COPY = re.compile(rf"COPY {_TABLE} +(?:\((?P<columns>.*)\) )?FROM stdin;")
_INSERT = re.compile(rf"INSERT INTO {_TABLE} ")
_START = re.compile(r"(?:--|SET |COPY |CREATE |\\restrict )(?!-)")
_SIGN = re.compile(r"^(?:-- PostgreSQL database (?:cluster )?dump|COPY .* FROM stdin;)\r?$", re.M)
_ENCODING = re.compile(r"^SET client_encoding = '(\w+)';", re.M)
_CODECS = {"UTF8": "utf-8", "SQL_ASCII": "utf-8", "WIN1251": "cp1251", "WIN1252": "cp1252"}
_CODECS |= {"KOI8R": "koi8-r", "WIN866": "cp866", "LATIN1": "latin-1", "LATIN9": "iso8859-15"}
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", re.S)
_LETTERS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_OCTET = re.compile(rb"\\(\\|[0-3][0-7]{2})")
_STATEMENT_CHARS = 200_000

_ARCHIVE = gettext_noop(
    "This dump is not plain text. Make a plain one of it: pg_restore --file=dump.sql FILE"
)
_INSERTS = gettext_noop(
    "This dump has INSERT statements, which are never run. Make one without --inserts: "
    "pg_dump --file=dump.sql DATABASE"
)
_CUT_SHORT = gettext_noop("The dump is cut short. Make it again.")
_NO_TABLES = gettext_noop("This database or dump has no data of LangGraph's tables.")
_BAD_ROW = gettext_noop("The row is damaged, or longer than %(limit)s bytes.")


def _pick(bundle: Bundle) -> list[Source]:
    return [source for source in bundle.sources if _is_archive(source) or _is_plain(source)]


def _is_archive(source: Source) -> bool:
    """In pg_dump's custom format, or the table of contents of its directory or tar."""
    return source.head.startswith((b"PGDMP\x01", b"PGDMP\x02"))


def _is_plain(source: Source) -> bool:
    head = _head(source)
    return bool(_START.match(head) and _SIGN.search(head))


def _head(source: Source) -> str:
    codec = "utf-16" if _is_utf16(source) else "utf-8-sig"
    return source.head.decode(codec, errors="replace").lstrip()


def _is_utf16(source: Source) -> bool:
    """PowerShell's `>` writes it, whatever the dump says of itself."""
    return source.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _read(sources: list[Source], options: Options) -> Found:
    if any(map(_is_archive, sources)):
        raise Unreadable("dump_not_plain", _ARCHIVE)
    with tables.open_spool() as spool:
        for number, source in enumerate(sources):
            with decoding.as_text(source.open, source.encoding or _encoding(source)) as text:
                yield from _gather(_lines(text), spool, str(number))
        if not spool.has_tables:
            raise Unreadable("no_tables", _NO_TABLES)
        yield from contents.read(spool, sources, options)


def _encoding(source: Source) -> str:
    if _is_utf16(source):
        return "utf-16"
    declared = _ENCODING.search(_head(source))
    return _CODECS.get(declared[1], "") if declared else "utf-8"


Lines = Iterator[tuple[Place, str, bool]]


def _lines(text: IO[str]) -> Lines:
    """Each with whether it is whole. Of one past the limit, only the start is held."""
    number = 0
    while line := text.readline(limits.IMPORT_DATABASE_ROW_BYTES):
        number += 1
        rest, is_whole = line, True
        while len(rest) == limits.IMPORT_DATABASE_ROW_BYTES and not rest.endswith("\n"):
            rest, is_whole = text.readline(limits.IMPORT_DATABASE_ROW_BYTES), False
        yield Place(Unit.LINE, number), line.rstrip("\r\n"), is_whole


def _gather(lines: Lines, spool: Spool, file: str) -> Iterator[Note]:
    connection, is_open = "", False
    for place, text, _is_whole in lines:
        line = text[:_STATEMENT_CHARS]
        if line in (OPENING, CLOSING):
            is_open = line == OPENING
        elif line.startswith("\\connect "):  # pg_dumpall goes on to the next database.
            connection = line
        elif copy := _COPY.fullmatch(line):
            name = _unquoted(copy["table"])
            columns = [_unquoted(column) for column in re.findall(_NAME, copy["columns"] or "")]
            if table := tables.recognise(name, columns):
                spool.has_tables = True
                database = f"{file} {connection} {copy['schema']}"
                yield from _copy(_block(lines), table, columns, spool, database)
            elif sum(1 for _row in _block(lines)):
                yield from tables.other_table(name)
        elif (insert := _INSERT.match(line)) and _unquoted(insert["table"]) in tables.TABLES:
            raise Unreadable("dump_of_inserts", _INSERTS, place)
    if is_open:
        raise Unreadable("cut_short", _CUT_SHORT)


def _block(lines: Lines) -> Lines:
    for place, line, is_whole in lines:
        if line == "\\.":
            return
        yield place, line, is_whole
    raise Unreadable("cut_short", _CUT_SHORT)


def _copy(
    rows: Lines, table: Table, columns: list[str], spool: Spool, database: str
) -> Iterator[Note]:
    for place, line, is_whole in rows:
        fields = line.split("\t", len(columns))
        if is_whole and (row := _row(columns, fields)):
            spool.add(table, database, place, row)
            continue
        params = {"limit": f"{limits.IMPORT_DATABASE_ROW_BYTES:,}"}
        yield Note("bad_row", _BAD_ROW, place, params=params)
        if thread := dict(zip(columns, fields, strict=False)).get("thread_id"):
            spool.spoil(ThreadKey(database, _unescaped(thread)))


def _row(columns: list[str], fields: list[str]) -> dict[str, object] | None:
    try:
        return {
            column: None if field == "\\N" else (_bytea if column == "blob" else _unescaped)(field)
            for column, field in zip(columns, fields, strict=True)
        }
    except ValueError:
        return None


def _bytea(field: str) -> bytes:
    if field.startswith("\\\\x"):
        return bytes.fromhex(field[3:])
    # As a server with `bytea_output = escape` writes it.
    escaped = _unescaped(field).encode("ascii")
    return _OCTET.sub(lambda m: b"\\" if m[1] == b"\\" else bytes([int(m[1], 8)]), escaped)


def _unescaped(field: str) -> str:
    return _ESCAPE.sub(_character, field)


def _character(escape: re.Match[str]) -> str:
    octal, hexadecimal, other = escape.groups()
    if other:
        return _LETTERS.get(other, other)
    return chr(int(octal, 8) if octal else int(hexadecimal, 16))


def _unquoted(name: str) -> str:
    return name[1:-1].replace('""', '"') if name.startswith('"') else name


FORMAT = Format("langgraph_postgres", _("LangGraph PostgreSQL dump"), _pick, _read)

"""The file of LangGraph's `SqliteSaver` and `SqliteStore`."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.formats.base import Format, Found
from agents.transfer.formats.langgraph import contents, tables
from agents.transfer.formats.langgraph.tables import Spool
from agents.transfer.notes import Level, Note, Place, Unit, Unreadable
from agents.transfer.options import Options

_MAGIC = b"SQLite format 3\x00"
_SIGN = re.compile(rb"CREATE TABLE (?:checkpoints|store) ")
_COMPANIONS = ("-wal", "-shm")

_DAMAGED = gettext_noop("The SQLite file is damaged or cut short.")
_TOO_LONG = gettext_noop("A row may be %(limit)s bytes at most.")
_NO_TABLES = gettext_noop(
    "This SQLite file has none of LangGraph's tables. If a file ending in -wal lies beside it, "
    "put both in a ZIP."
)
_MAYBE_BEHIND = gettext_noop(
    "If a file ending in -wal lies beside this one, it has the latest steps. "
    "Put both in a ZIP and import that."
)


def _pick(bundle: Bundle) -> list[Source]:
    databases = [source for source in bundle.sources if _is_database(source)]
    names = {source.name + end for source in databases for end in ("", *_COMPANIONS)}
    picked = [source for source in bundle.sources if source.name in names]
    # Among other files, a database may be some other program's, and they the ones to import.
    is_ours = any(_SIGN.search(source.head) for source in picked)
    return picked if is_ours or len(picked) == len(bundle.sources) else []


def _read(sources: list[Source], options: Options) -> Found:
    by_name = {source.name: source for source in sources}
    with tables.open_spool() as spool:
        for number, source in enumerate(filter(_is_database, sources)):
            log = by_name.get(f"{source.name}-wal")
            if log is None and _keeps_a_log(source):
                yield Note("wal_missing", _MAYBE_BEHIND, level=Level.NOTICE, value=source.name)
            with closing(_open(source, log)) as database:
                yield from _gather(database, spool, str(number))
        if not spool.has_tables:
            raise Unreadable("no_tables", _NO_TABLES)
        yield from contents.read(spool, sources, options)


def _is_database(source: Source) -> bool:
    return source.head.startswith(_MAGIC)


def _keeps_a_log(source: Source) -> bool:
    return source.head[18:20] == b"\x02\x02"


def _open(source: Source, log: Source | None) -> sqlite3.Connection:
    if source.path:
        return _connect(source.path, has_log=False)
    # The copies are unlinked as soon as they are open, so that a crash leaves nothing behind.
    with tempfile.TemporaryDirectory(prefix="memoryadmin-") as folder:
        _unpack(source, path := Path(folder, "database"))
        if log:
            _unpack(log, Path(folder, "database-wal"))
        return _connect(path, has_log=log is not None)


def _connect(path: Path, *, has_log: bool) -> sqlite3.Connection:
    mode = "mode=ro" if has_log else "mode=ro&immutable=1"  # Immutable, it ignores the log.
    database = sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)
    database.text_factory = bytes
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.IMPORT_DATABASE_ROW_BYTES)
    database.set_authorizer(_only_reading)
    try:
        for pragma in ("trusted_schema = OFF", "cell_size_check = ON", "schema_version"):
            list(_rows(database, f"PRAGMA {pragma}"))
    except Unreadable:
        database.close()
        raise
    return database


def _unpack(source: Source, path: Path) -> None:
    with source.open() as packed, path.open("wb") as file:
        shutil.copyfileobj(packed, file)


def _only_reading(action: int, *_details: str | None) -> int:
    allowed = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_PRAGMA)
    return sqlite3.SQLITE_OK if action in allowed else sqlite3.SQLITE_DENY


def _gather(database: sqlite3.Connection, spool: Spool, origin: str) -> Iterator[Note]:
    """Views, virtual tables and computed columns are programs, so only stored columns are read."""
    stored = "SELECT CAST(name AS TEXT) FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
    for name in sorted({name.decode(errors="replace") for (name,) in _rows(database, stored)}):
        if name.startswith("sqlite_"):
            continue
        columns = _stored_columns(database, name) if name in tables.TABLES else []
        if table := tables.recognise(name, columns):
            spool.has_tables = True
            columns = list(filter(table.has, columns))
            rows = _rows(database, f"SELECT {', '.join(columns)} FROM {name} NOT INDEXED")
            for number, row in enumerate(rows, 1):
                values = dict(zip(columns, row, strict=True))
                spool.add(table, origin, Place(Unit.ROW, number), values)
        else:
            yield from tables.other_table(name)


def _stored_columns(database: sqlite3.Connection, table: str) -> list[str]:
    described = _rows(database, f"PRAGMA table_xinfo({table})")
    return [name.decode(errors="replace") for _id, name, *_, hidden in described if not hidden]


def _rows(database: sqlite3.Connection, statement: str) -> Iterator[tuple[bytes, ...]]:
    try:
        yield from database.execute(statement)
    except sqlite3.DataError:
        params = {"limit": f"{limits.IMPORT_DATABASE_ROW_BYTES:,}"}
        raise Unreadable("row_too_long", _TOO_LONG, params=params) from None
    except (sqlite3.Error, UnicodeError):  # SQLite's message may quote the damaged bytes.
        raise Unreadable("damaged", _DAMAGED) from None


FORMAT = Format("langgraph_sqlite", _("LangGraph SQLite file"), _pick, _read)

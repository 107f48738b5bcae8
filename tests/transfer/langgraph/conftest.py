"""LangGraph's own savers and stores, and the files that people make of them."""

import sqlite3
import subprocess
from contextlib import closing

import httpx
import psycopg
import pytest
from django.db import connection
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import SqliteStore
from memoryadmin_client.langgraph import MemoryAdminStore
from psycopg.rows import dict_row

from agents.transfer.formats.langgraph import live
from memoryadmin.launcher import programs
from tests.checkpoints.conftest import (  # noqa: F401
    _nothing_leaves_the_machine,
    client,
    new_saver,
    saver,
    wire,
)
from tests.checkpoints.wire import URL


class Sqlite:
    def __init__(self, folder):
        self.path, self._copy = folder / "agent.db", folder / "copy.db"
        self.connection = sqlite3.connect(self.path, check_same_thread=False, isolation_level=None)
        self.connection.execute("PRAGMA synchronous = OFF")
        self.saver, self.store = SqliteSaver(self.connection), SqliteStore(self.connection)
        self.saver.setup()
        self.store.setup()

    def file(self):
        self._copy.unlink(missing_ok=True)
        live.snapshot_sqlite(self.path, self._copy)
        return self._copy.read_bytes()


class Postgres:
    def __init__(self, url):
        self.url = url
        self.connection = psycopg.connect(url, autocommit=True, row_factory=dict_row)
        self.saver, self.store = PostgresSaver(self.connection), PostgresStore(self.connection)

    def file(self, *options):
        program = programs.install(programs.POSTGRES) / "pg_dump"
        return subprocess.check_output([program, *options, self.url])


@pytest.fixture(scope="session")
def postgres_url(django_db_setup):
    """A database of its own, since LangGraph's migrations wait for every open transaction."""
    given = connection.settings_dict
    server = "postgresql://{USER}:{PASSWORD}@{HOST}:{PORT}".format(**given)
    name = f"{given['NAME']}_langgraph"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    source = Postgres(f"{server}/{name}")
    with source.connection:
        source.saver.setup()
        source.store.setup()
    yield source.url
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres(postgres_url):
    source = Postgres(postgres_url)
    with source.connection:
        yield source
        for table in ("checkpoints", "checkpoint_blobs", "checkpoint_writes", "store"):
            source.connection.execute(f"DELETE FROM {table}")


@pytest.fixture
def sqlite(tmp_path):
    source = Sqlite(tmp_path)
    with closing(source.connection):
        yield source


@pytest.fixture(params=["sqlite", "postgres"])
def source(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def store(wire, agent):  # noqa: F811
    with MemoryAdminStore(URL, agent.secret, http_client=httpx.Client(transport=wire)) as store:
        yield store

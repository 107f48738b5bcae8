"""Databases of several sizes in one embedded PostgreSQL, which a folder keeps between runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from memoryadmin.launcher import database, environment
from memoryadmin.launcher.checks import NO_MODELS
from memoryadmin.launcher.console import say
from memoryadmin.launcher.embedded_postgres import EmbeddedPostgres
from memoryadmin.launcher.embedded_redis import EmbeddedRedis
from memoryadmin.launcher.home import Home
from memoryadmin.launcher.supervisor import Supervisor

NEIGHBOUR = "neighbour"


@contextmanager
def running(folder: Path) -> Iterator[None]:
    """Starts the services and loads Django. The first database holds the demo and nothing else."""
    home = Home(folder.resolve())
    home.create()
    postgres, redis = EmbeddedPostgres(home, durable=False), EmbeddedRedis(home)
    os.environ.update(
        NO_MODELS, MEMORYADMIN_HOME=str(home.path), DATABASE_URL=postgres.url, REDIS_URL=redis.url
    )
    os.environ.update(DJANGO_SETTINGS_MODULE="memoryadmin.settings", MEMORYADMIN_RATE_LIMIT="off")
    environment.fill_in_secret_key(home)
    with home.data_lock() as lock:
        if not lock.try_acquire():
            raise SystemExit(f"Another process is using {home.path}.")
        with Supervisor(lock) as supervisor:
            postgres.start(supervisor)
            redis.start(supervisor)
            django.setup()
            yield


def grown_to(records: int) -> BaseDatabaseWrapper:
    """A connection to the database of that size, which is filled on first use and migrated."""
    from agents.dashboard.demo.loading import WORKSPACE, load_demo
    from benchmarks.pages.filling import SMALLEST, fill

    name, draft = f"records_{records}", "draft"
    with connection.cursor() as cursor:
        cursor.execute("SELECT FROM pg_database WHERE datname = %s", [name])
        exists = cursor.rowcount
    if not exists:
        say(f"Filling a database with {records:,} records")
        database.migrate()
        load_demo()
        _execute(f"DROP DATABASE IF EXISTS {draft}")
        _execute(f"CREATE DATABASE {draft} TEMPLATE {connection.settings_dict['NAME']}")
        with using(_connection_to(draft)):
            fill({NEIGHBOUR: SMALLEST, WORKSPACE: records})
            connection.close()
        _execute(f"ALTER DATABASE {draft} RENAME TO {name}")
    with using(grown := _connection_to(name)):
        database.migrate()
    return grown


@contextmanager
def using(other: BaseDatabaseWrapper) -> Iterator[None]:
    usual = connections[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = other
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = usual


def _connection_to(name: str) -> BaseDatabaseWrapper:
    other = connection.copy()
    other.settings_dict |= {"NAME": name, "CONN_MAX_AGE": None}
    return other


def _execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)

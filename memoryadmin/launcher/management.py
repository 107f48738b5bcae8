"""Runs a Django management command against the right database, starting it if need be."""

import difflib
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import connections

from memoryadmin.launcher import database, environment
from memoryadmin.launcher.console import say
from memoryadmin.launcher.embedded_postgres import EmbeddedPostgres
from memoryadmin.launcher.errors import LaunchError, unwind_on_signals
from memoryadmin.launcher.home import Home
from memoryadmin.launcher.locks import FileLock
from memoryadmin.launcher.paths import command_name
from memoryadmin.launcher.supervisor import Supervisor

NEED_NO_DATABASE = {"help", "check", "spectacular", "translations"}
# These look at or change the schema as it stands.
NEED_NO_MIGRATION = {"migrate", "makemigrations", "showmigrations", "sqlmigrate", "dbshell"}
# These clear up behind themselves when they are told to stop.
UNWIND = {"evaluate"}
# With no instance there is no worker to wake. The next one finds the jobs in the database.
NO_BROKER = "memory://"


def run(home: Home, arguments: list[str]) -> None:
    name = arguments[0]
    if name in UNWIND:
        unwind_on_signals()
    with ExitStack() as stack:
        if name in NEED_NO_DATABASE or {"-h", "--help"} & set(arguments):
            load_without_database(home)
        else:
            stack.enter_context(_connected(home, arguments))
        _check_exists(name)
        execute_from_command_line([command_name(), *arguments])


def load_without_database(home: Home) -> None:
    environment.fill_in({"DATABASE_URL": "postgresql:///unused"})
    load(home)


def load(home: Home) -> None:
    environment.fill_in({"REDIS_URL": NO_BROKER})
    environment.fill_in_secret_key(home)
    django.setup()


class Database:
    """Sets DATABASE_URL, so that Django can be loaded. The connection lasts as long as `stack`."""

    def __init__(self, home: Home, stack: ExitStack) -> None:
        self._stack = stack
        self.to_start: EmbeddedPostgres | None = None
        if environment.is_set("DATABASE_URL"):
            instance = home.running_instance()
            if instance and instance["DATABASE_URL"] == os.environ["DATABASE_URL"]:
                environment.fill_in(instance)
            return
        home.create()
        self._lock = stack.enter_context(home.data_lock())
        if instance := _instance_or_lock(home, self._lock):
            environment.fill_in(instance)
        else:
            self.to_start = EmbeddedPostgres(home)
            os.environ["DATABASE_URL"] = self.to_start.url

    def connect(self) -> None:
        if self.to_start:
            self.to_start.start(self._stack.enter_context(Supervisor(self._lock)))
        self._stack.callback(connections.close_all)
        database.check()


@contextmanager
def _connected(home: Home, arguments: list[str]) -> Iterator[None]:
    name = arguments[0]
    with ExitStack() as stack:
        found = Database(home, stack)
        load(home)
        _check_exists(name)  # A slip of the finger should not download PostgreSQL.
        if found.to_start:
            _check_options(name, arguments[1:])
        found.connect()
        if name not in NEED_NO_MIGRATION:
            _require_schema(may_upgrade=found.to_start is not None)
        yield


def _instance_or_lock(home: Home, lock: FileLock) -> dict[str, str] | None:
    """Waits until an instance is there to join, or until the data is ours alone (None)."""
    announced = False
    while not (instance := home.running_instance()) and not lock.try_acquire():
        if not announced:
            say(f"Waiting for another process that is using {home.path}")
            announced = True
        time.sleep(0.1)
    return instance


def _require_schema(*, may_upgrade: bool) -> None:
    """A database that other processes may be using is never upgraded as a side effect."""
    if may_upgrade or database.is_empty():
        database.migrate()
    elif not database.is_migrated():
        raise LaunchError(
            f"The database is behind this version. Run `{command_name()} migrate` first."
        )


def _check_exists(name: str) -> None:
    known = ["help", *get_commands()]
    if name not in known:
        similar = difflib.get_close_matches(name, [*known, "up", "services", "test"], n=1)
        hint = f" Did you mean `{similar[0]}`?" if similar else ""
        raise LaunchError(
            f"There is no command `{name}`.{hint} `{command_name()} --help` lists the main ones."
        )


def _check_options(name: str, arguments: list[str]) -> None:
    from agents.core.commands import UseCaseCommand
    from agents.core.errors import Refusal

    command = load_command_class(get_commands()[name], name)
    if isinstance(command, UseCaseCommand):
        parser = command.create_parser(command_name(), name)
        parser.called_from_command_line = True
        try:
            command.check_options(vars(parser.parse_args(arguments)))
        except Refusal as refusal:
            raise LaunchError(refusal.detail) from None

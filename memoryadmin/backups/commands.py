"""Finds the file, the key and the database for `backup` and `restore`.

The modules that use models are imported once Django has its settings.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from django.db import Error as DatabaseError

from agents.core.commands import drafting, writing
from agents.core.errors import Refusal
from memoryadmin.backups import container, secret_key
from memoryadmin.launcher import environment, management
from memoryadmin.launcher.console import say, step
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.home import Home

STREAM = Path("-")


def backup(home: Home, path: Path, *, force: bool, skip_lost: bool) -> None:
    with _plain_errors("No backup was written."), ExitStack() as stack:
        if not (environment.is_set("DATABASE_URL") or home.running_instance() or home.has_database):
            raise LaunchError(
                f"There is no database in {home.path}. Set MEMORYADMIN_HOME or DATABASE_URL as "
                "the server has them."
            )
        out = stack.enter_context(_output(path, force=force))
        database = management.Database(home, stack)
        environment.require_secret_key(home)
        management.load(home)
        from memoryadmin.backups import report, taking

        database.connect()
        with step("Writing the backup"):
            manifest = taking.take(out, with_key=secret_key.is_kept_in(home), skip_lost=skip_lost)
    (say if path == STREAM else print)("\n".join(report.of_backup(manifest)))


def check(home: Home, path: Path) -> None:
    with _plain_errors(), _input(path) as file, container.opened(file) as backup:
        environment.fill_in({environment.SECRET_KEY: "unused"})
        management.load_without_database(home)
        from memoryadmin.backups import report, restoring

        with step("Verifying the backup"):
            restoring.require_readable(backup)
    told = ["It is whole, and this release can restore it.", *report.of_backup(backup.manifest)]
    print("\n".join(told))


def restore(home: Home, path: Path, *, replace: bool) -> None:
    with _plain_errors("Nothing was restored."), ExitStack() as stack:
        backup = stack.enter_context(container.opened(stack.enter_context(_input(path))))
        home.create()
        if not stack.enter_context(home.instance_lock()).try_acquire():
            raise LaunchError(f"memoryadmin is running on the data in {home.path}. Stop it first.")
        os.environ[environment.SECRET_KEY] = secret_key.to_restore_with(backup, home)
        # No worker is there to wake, and the next one finds its jobs in the database.
        os.environ["REDIS_URL"] = management.NO_BROKER
        database = management.Database(home, stack)
        management.load(home)
        from memoryadmin.backups import report, restoring

        with step("Verifying the backup"):
            restoring.require_readable(backup)
        database.connect()
        restoring.require_alone()
        with step("Restoring"):
            with_key = partial(secret_key.installing, backup, home)
            restored = restoring.restore(backup, replace=replace, alongside=with_key)
    told = report.of_restore(backup.manifest, restored, has_key=secret_key.is_kept_in(home))
    print("\n".join(told))


@contextmanager
def _plain_errors(outcome: str = "") -> Iterator[None]:
    try:
        yield
    except LaunchError as error:
        cause = str(error)
    except Refusal as refusal:
        cause = refusal.detail
    except DatabaseError as error:
        # The further lines quote rows.
        cause = f"The database failed: {str(error).strip().partition(chr(10))[0].rstrip('.')}."
    else:
        return
    raise LaunchError(f"{cause}\n{outcome}".rstrip())


@contextmanager
def _output(path: Path, *, force: bool) -> Iterator[IO[bytes]]:
    if path == STREAM:
        if sys.stdout.isatty():
            raise LaunchError("A backup can't be written to a terminal. Name a file, or redirect.")
        with writing(Path("stdout")), open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
            yield stdout
        return
    with drafting(path) as draft:
        _require_free(path, force=force)
        draft.touch(0o600)
        with draft.open("wb") as out:
            yield out
            out.flush()
            os.fsync(out)
        _require_free(path, force=force)  # Another backup may have finished meanwhile.


def _require_free(path: Path, *, force: bool) -> None:
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise LaunchError(f"{path} is not a regular file. Name the file to write.")
    if path.exists() and not force:
        raise LaunchError(f"{path} exists. Name another file, or add --force.")


@contextmanager
def _input(path: Path) -> Iterator[IO[bytes]]:
    """A pipe is copied to a file with no name, since a backup is read twice."""
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if path == STREAM else stack.enter_context(path.open("rb"))
            if file.isatty():
                raise LaunchError("A backup can't be read from a terminal. Name a file.")
            if not file.seekable():
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, file)
                file.seek(0)
        except OSError as error:
            raise LaunchError(f"{path} can't be read: {error.strerror}.") from None
        yield file

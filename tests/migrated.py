"""Databases are migrated once per run, and copied from then on.

Django takes seconds over the migrations, and the time grows with the square of their number.
"""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from memoryadmin.launcher.home import Home
from memoryadmin.launcher.locks import FileLock


def template_database():
    """The name of a migrated database on the run's PostgreSQL."""
    name, server = "migrated", os.environ["DATABASE_URL"]
    with _first_time(name) as is_first:
        if is_first:
            with psycopg.connect(server, autocommit=True) as connection:
                connection.execute(f"DROP DATABASE IF EXISTS {name}")
                connection.execute(f"CREATE DATABASE {name}")
            _migrate(DATABASE_URL=urlsplit(server)._replace(path=f"/{name}").geturl())
    return name


def copy_cluster(folder):
    """Gives a new data folder the embedded PostgreSQL that its first start would have made."""
    template = _run_folder() / "cluster"
    with _first_time(template.name) as is_first:
        if is_first:
            _migrate(DATABASE_URL="", MEMORYADMIN_HOME=str(template))
    Home(folder).create()
    shutil.copy(template / "secrets/postgres_password", folder / "secrets")
    # Unlike `copytree`, this keeps the owner, who under root is another user.
    subprocess.run(["cp", "-Rp", template / "postgres", folder], check=True)


@contextmanager
def _first_time(name):
    """Other workers wait until the block has ended."""
    done = _run_folder() / f"{name}.done"
    with FileLock(_run_folder() / f"{name}.lock") as lock:
        lock.acquire(notice=f"Waiting for another worker to make the template `{name}`")
        yield not done.exists()
        done.touch()


def _migrate(**settings):
    command = [sys.executable, "-P", "-m", "memoryadmin.cli", "migrate", "--skip-checks"]
    subprocess.run(command, env=os.environ | settings, stdout=subprocess.DEVNULL, check=True)


def _run_folder():
    """The test command makes it, and removes it afterwards."""
    return Path(os.environ["MEMORYADMIN_HOME"])

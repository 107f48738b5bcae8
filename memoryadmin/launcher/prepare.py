"""The one-off step before the processes start. All of it shares a single load of Django."""

import sys

import django
from django.core.management import call_command

from memoryadmin.launcher import database, environment
from memoryadmin.launcher.home import Home


def prepare(home: Home, *, demo: bool, signin: bool) -> None:
    environment.require_services()
    environment.fill_in_secret_key(home)
    django.setup()
    database.check()
    database.migrate()
    from agents.recall import vectors

    vectors.install()
    if demo:
        call_command("demo", stdout=sys.stderr)
    if signin:
        call_command("signin", *(["--workspace", "demo"] if demo else []))

"""Reads each command's options and calls the module that does its work.

Modules that pull in Django are imported by the commands that need them, to keep the rest quick.
"""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from memoryadmin.launcher import checks, environment, processes
from memoryadmin.launcher.errors import LaunchError, unwind_on_signals
from memoryadmin.launcher.home import Home
from memoryadmin.launcher.metrics_folder import metrics_folder
from memoryadmin.launcher.network import LOOPBACK, Address
from memoryadmin.launcher.paths import command_name
from memoryadmin.launcher.up import up


def run(name: str, arguments: list[str]) -> None:
    # The user's shell may name the settings of another project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryadmin.settings"
    if name in ("test", "pytest"):
        unwind_on_signals()
        sys.exit((checks.everything if name == "test" else checks.only_pytest)(arguments))

    environment.check()
    home = Home.from_environment()
    if command := COMMANDS.get(name):
        parser = ArgumentParser(prog=f"{command_name()} {name}", description=command.__doc__)
        command(home, parser, arguments)
    else:
        from memoryadmin.launcher import management

        management.run(home, [name, *arguments])


def _up(home: Home, parser: ArgumentParser, arguments: list[str]) -> None:
    """Start everything and print a sign-in link."""
    _add_demo(parser)
    _add_address(parser)
    options = parser.parse_args(arguments)
    unwind_on_signals()
    up(home, Address.resolve(options.host, options.port), demo=options.demo)


def _services(home: Home, parser: ArgumentParser, arguments: list[str]) -> None:
    """Print DATABASE_URL and REDIS_URL of the running instance."""
    parser.parse_args(arguments)
    if not (instance := home.running_instance()):
        raise LaunchError(
            f"memoryadmin is not running on the data in {home.path}. "
            f"Start it with `{command_name()} up`."
        )
    for name in environment.SERVICE_URLS:
        print(f"{name}={instance[name]}")


def _prepare(home: Home, parser: ArgumentParser, arguments: list[str]) -> None:
    """Generate the secret key if there is none, check the database and migrate it."""
    from memoryadmin.launcher.prepare import prepare

    _add_demo(parser)
    parser.add_argument("--signin", action="store_true", help="print a sign-in link")
    options = parser.parse_args(arguments)
    prepare(home, demo=options.demo, signin=options.signin)


def _web(home: Home, parser: ArgumentParser, arguments: list[str]) -> None:
    """Run the web server."""
    _add_address(parser)
    parser.add_argument("--workers", type=_up_to(256), default=1, help="processes (default: 1)")
    options = parser.parse_args(arguments)
    _require_settings(home)
    address = Address.resolve(options.host, options.port)
    environment.fill_in({environment.PUBLIC_URL: address.url})
    with metrics_folder(workers=options.workers):
        processes.web(address, workers=options.workers)


def _worker(home: Home, parser: ArgumentParser, arguments: list[str]) -> None:
    """Run Celery workers for each queue."""
    from agents.jobs.kinds import Queue
    from memoryadmin.launcher import worker

    _add_heartbeat(parser)
    parser.add_argument(
        "--concurrency",
        type=_up_to(256),
        default=worker.USUAL_PLACES,
        help="jobs at a time in each named queue, or else in `models` (default: %(default)s)",
    )
    names = [queue.value for queue in Queue]
    parser.add_argument("--queues", nargs="+", choices=names, help="(default: all)")
    options = parser.parse_args(arguments)
    _require_settings(home)
    worker.run(worker.places(options.queues, options.concurrency), heartbeat=options.heartbeat)


def _beat(home: Home, parser: ArgumentParser, arguments: list[str]) -> None:
    """Run Celery beat, which schedules the sweep for due jobs and the clean-up."""
    _add_heartbeat(parser)
    options = parser.parse_args(arguments)
    _require_settings(home)
    processes.beat(heartbeat=options.heartbeat)


def _backup(home: Home, parser: ArgumentParser, arguments: list[str]) -> None:
    """Write the database and the files to one file. The server may be running."""
    from memoryadmin.backups.commands import backup

    parser.add_argument("path", type=Path, help="the file to write, or - for stdout")
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")
    parser.add_argument(
        "--skip-lost-files", action="store_true", help="go on if the storage has lost some"
    )
    options = parser.parse_args(arguments)
    unwind_on_signals()
    backup(home, options.path, force=options.force, skip_lost=options.skip_lost_files)


def _restore(home: Home, parser: ArgumentParser, arguments: list[str]) -> None:
    """Restore a backup's database and files. The server must be stopped."""
    from memoryadmin.backups.commands import check, restore

    parser.add_argument("path", type=Path, help="the backup, or - for stdin")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--replace", action="store_true", help="delete the data that is there")
    choice.add_argument("--check", action="store_true", help="only verify the backup")
    options = parser.parse_args(arguments)
    unwind_on_signals()
    if options.check:
        check(home, options.path)
    else:
        restore(home, options.path, replace=options.replace)


COMMANDS = {
    "up": _up,
    "services": _services,
    "prepare": _prepare,
    "web": _web,
    "worker": _worker,
    "beat": _beat,
    "backup": _backup,
    "restore": _restore,
}


def _require_settings(home: Home) -> None:
    environment.require_services()
    environment.require_secret_key(home)
    environment.fill_in_logging(for_people=sys.stderr.isatty())


def _add_demo(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--demo", action="store_true", help="load fictional data into the workspace `demo`"
    )


def _add_address(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default=LOOPBACK, help="where to listen (default: %(default)s)")
    parser.add_argument("--port", type=_up_to(65535), default=8000, help="(default: %(default)s)")


def _add_heartbeat(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--heartbeat", type=Path, metavar="FILE", help="touch this file every few seconds"
    )


def _up_to(highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not 1 <= int(text) <= highest:
            raise ArgumentTypeError(f"must be a number from 1 to {highest}")
        return int(text)

    return parse

"""The `memoryadmin` command, which `./run` and `manage.py` also lead to."""

import atexit
import gc
import os
import signal
import sys
from importlib.metadata import version
from typing import NoReturn

OVERVIEW = """\
memoryadmin: see and fix what your LLM agents remember.

Usage: {name} COMMAND [OPTIONS]

Getting started
  up [--demo] [--host H] [--port N]   start everything and print a sign-in link
  signin [EMAIL]                      print a new sign-in link
  createkey --workspace W --role R    print a new API key
  importdata PATH --workspace W       import a file, a folder or a database
  exportdata PATH --workspace W       export a workspace or a subject to a file
  evaluate [SUITE] --json FILE        measure whether memory helps, and write a report
  services                            print the addresses of PostgreSQL and Redis

Backups
  backup PATH                         write the database and the files to one file
  restore PATH [--replace]            put them back, while the server is stopped

With your own PostgreSQL and Redis
  prepare                             generate the secret key and migrate
  web, worker, beat                   run one process in the foreground

In a checkout
  test                                run the linters, the type checker and the tests
  pytest [ARGUMENTS]                  run the tests alone

Any other word is a Django management command; `{name} help` lists them.
`{name} COMMAND --help` explains one."""


def main() -> NoReturn:
    # The launcher's modules can't even be imported elsewhere.
    if os.name != "posix":
        sys.exit("memoryadmin runs on Linux and macOS. On Windows, use WSL or Docker Compose.")

    # Most objects are made by imports and stay, so looking for garbage among them is time lost.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # httpx imports its own command line, and with it rich and Pygments, unless that import fails.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]

    from memoryadmin.launcher import commands
    from memoryadmin.launcher.errors import LaunchError, Stopped
    from memoryadmin.launcher.paths import command_name

    try:
        match sys.argv[1:]:
            case [] | ["-h" | "--help", *_]:
                print(OVERVIEW.format(name=command_name()))
            case ["--version"]:
                print(version("memoryadmin"))
            case [name, *arguments]:
                commands.run(name, arguments)
    except LaunchError as error:
        sys.exit(str(error))
    except PermissionError as error:
        sys.exit(f"Permission denied: {error.filename or error}")
    except Stopped as stop:
        sys.exit(128 + stop.signal)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    sys.exit(0)


if __name__ == "__main__":
    main()

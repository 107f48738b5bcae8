"""The embedded PostgreSQL: creates its cluster in the data folder and starts it."""

import os
import shutil
import signal
import sys
from pathlib import Path

from memoryadmin.launcher import programs
from memoryadmin.launcher.console import step
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.home import Home, write_private
from memoryadmin.launcher.network import LOOPBACK, free_port
from memoryadmin.launcher.privileges import Account, account_for
from memoryadmin.launcher.supervisor import Child, Supervisor
from memoryadmin.launcher.tether import Command

USER = DATABASE = "memoryadmin"
# Under the locale C, «Кофе» would not match «кофе». macOS has no C.UTF-8 in its C library.
LOCALE_OPTIONS = [
    "--encoding=UTF8",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    f"--locale={'en_US.UTF-8' if sys.platform == 'darwin' else 'C.UTF-8'}",
]
SETTINGS = {
    "listen_addresses": LOOPBACK,
    # A socket's path is limited to about 100 bytes, which a data folder can exceed.
    "unix_socket_directories": "",
    # Errors quote values and statements, and erasure can't reach a log. In this setting `log`
    # ranks above `error`, so start-up, recovery and fatal messages remain.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
    "shared_buffers": "256MB",  # A search reads all of a subject's passages.
    # The defaults suit spinning disks and reports, and have short queries read whole tables.
    "random_page_cost": "1.1",
    "max_parallel_workers_per_gather": "0",
    "jit": "off",
}
THROWAWAY_SETTINGS = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}
# The password is long and random, so hashing it 4,096 times for each connection adds nothing.
THROWAWAY_OPTIONS = ["--no-sync", "--set=scram_iterations=1"]


class EmbeddedPostgres:
    """`url` is known before the start, so that Django can load its settings first."""

    def __init__(self, home: Home, *, durable: bool = True) -> None:
        self._home = home
        self._durable = durable
        self._data = home.path / "postgres"
        self._port = free_port()
        self._password = home.secret("postgres_password")
        self.url = f"postgresql://{USER}:{self._password}@{LOOPBACK}:{self._port}/{DATABASE}"

    def start(self, supervisor: Supervisor) -> None:
        """The caller holds the data lock, so no other PostgreSQL is running on this folder."""
        binaries = programs.install(programs.POSTGRES)
        account = account_for(self._home.path, binaries)
        with step("Starting PostgreSQL"):
            if not self._data.exists():
                self._create_cluster(supervisor, binaries, account)
            # After a crash this names a process id that may be someone else's by now.
            (self._data / "postmaster.pid").unlink(missing_ok=True)
            settings = SETTINGS if self._durable else SETTINGS | THROWAWAY_SETTINGS
            options = [f"--{name}={value}" for name, value in settings.items()]
            arguments = ["-D", str(self._data), "-p", str(self._port), *options]
            supervisor.start(self._child(binaries / "postgres", arguments, account))
            supervisor.wait_until(self._is_ready)
            self._create_database()

    def _create_cluster(
        self, supervisor: Supervisor, binaries: Path, account: Account | None
    ) -> None:
        # Built aside and renamed, so that an interrupted first start leaves no half-made cluster.
        draft = self._home.path / "postgres.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        password_file = self._home.path / "postgres.password"
        write_private(password_file, self._password)
        arguments = [
            f"--pgdata={draft}",
            f"--username={USER}",
            f"--pwfile={password_file}",
            "--auth=scram-sha-256",
            "--no-instructions",
            *LOCALE_OPTIONS,
            *([] if self._durable else THROWAWAY_OPTIONS),
        ]
        try:
            if account:
                account.own(draft)
                account.own(password_file)
            supervisor.run(self._child(binaries / "initdb", arguments, account))
        finally:
            password_file.unlink()
        draft.rename(self._data)

    def _child(self, program: Path, arguments: list[str], account: Account | None) -> Child:
        command = Command(
            [str(program), *arguments],
            # SIGTERM would wait for every client to leave.
            stop_signal=signal.SIGINT,
            grace_seconds=60,
            account=account,
            environment={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
        )
        return Child("PostgreSQL", command, self._home.log_file("postgres"), is_service=True)

    def _is_ready(self) -> bool:
        """Reads the status line that `pg_ctl --wait` reads."""
        try:
            return (self._data / "postmaster.pid").read_bytes().split()[-1:] == [b"ready"]
        except FileNotFoundError:
            return False

    def _create_database(self) -> None:
        import psycopg

        try:
            with psycopg.connect(self.url, dbname="postgres", autocommit=True) as connection:
                query = "SELECT FROM pg_database WHERE datname = %s"
                if not connection.execute(query, [DATABASE]).rowcount:
                    connection.execute(f"CREATE DATABASE {DATABASE}")
        except psycopg.OperationalError as error:
            raise LaunchError(
                f"The embedded PostgreSQL refused the connection: {error}\n"
                f"Its password belongs in {self._home.path / 'secrets/postgres_password'}."
            ) from None

"""A real `memoryadmin up` for tests: its own data folder, port and processes.

with Instance() as instance:
    key = instance.command("createkey", "--workspace", "acme", "--role", "agent")
    httpx.get(f"{instance.url}/api/v1/status/", headers={"Authorization": f"Bearer {key}"})
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.server import reserved_port
from memoryadmin.launcher.checks import KEPT_SETTINGS, NO_MODELS
from tests import migrated

MEMORYADMIN = (sys.executable, "-P", "-m", "memoryadmin.cli")
# Only a hang should reach this, however busy the machine is.
PATIENCE_SECONDS = 180


def eventually(condition, *, explain=lambda: ""):
    """Waits for `condition()` to be true, and returns its value."""
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.02
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting. {explain()}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)  # Asking takes time from the processes that are awaited.
    return value


class Instance:
    """`with` starts it, and afterwards stops it and removes its data.

    The services are embedded unless `database_url` or `redis_url` is given. `arguments` go to
    `up`, `environment` to every command, and `program` replaces the command itself. Unless it
    is `fresh`, an embedded PostgreSQL starts from a copy that is migrated already. It has no
    embedder or reranker unless `environment` names one.
    """

    def __init__(
        self,
        *arguments,
        database_url=None,
        redis_url=None,
        environment=None,
        program=MEMORYADMIN,
        cwd=None,
        fresh=False,
    ):
        self._folder = Path(tempfile.mkdtemp(prefix="memoryadmin-")).resolve()
        self._arguments, self._program, self._cwd = arguments, program, cwd or self._folder
        self.port = reserved_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.signin_url = None
        self.process = None
        self.environment = {
            **_inherited_environment(),
            **NO_MODELS,
            "MEMORYADMIN_HOME": str(self._folder / "home"),
            "DATABASE_URL": database_url or "",
            "REDIS_URL": redis_url or "",
            **{name: str(value) for name, value in (environment or {}).items()},
        }
        self.home = Path(self.environment["MEMORYADMIN_HOME"])
        self._wants_copy = not (fresh or self.environment["DATABASE_URL"])

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    def start(self):
        """Returns once the sign-in link is printed. A stopped instance can be started again."""
        self.launch()
        stdout = self._folder / "stdout"

        def printed_link():
            assert self.process.poll() is None, f"`up` ended early:\n{self.log}"
            return stdout.read_text().endswith("\n")

        eventually(printed_link, explain=lambda: self.log)
        self.signin_url = stdout.read_text().strip()
        return self

    def launch(self):
        """Starts `up` without waiting for it."""
        with (self._folder / "stdout").open("w") as out, (self._folder / "stderr").open("a") as err:
            arguments = ("up", "--port", self.port, *self._arguments)
            self.process = self.spawn(*arguments, stdout=out, stderr=err)

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status of `up`."""
        self.process.send_signal(how)
        return self.process.wait(PATIENCE_SECONDS)

    def kill(self):
        """Kills the supervisor alone. Its children notice and end a moment later."""
        self.stop(signal.SIGKILL)

    def close(self):
        if self.process:
            self.stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def log(self):
        """What `up` and its processes have written to stderr."""
        return (self._folder / "stderr").read_text()

    def spawn(self, *arguments, stdin=subprocess.DEVNULL, **options):
        if self._wants_copy and not (self.home / "postgres").exists():
            migrated.copy_cluster(self.home)
        return subprocess.Popen(
            [*self._program, *map(str, arguments)],
            env=self.environment,
            cwd=self._cwd,
            stdin=stdin,
            text=True,
            **options,
        )

    def run(self, *arguments):
        """Runs a command on this data folder, whether or not the instance is up."""
        with self.spawn(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def command(self, *arguments):
        """The stdout of a command that must succeed, without its last newline."""
        result = self.run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.removesuffix("\n")

    def services(self):
        """`{"DATABASE_URL": …, "REDIS_URL": …}`"""
        return dict(line.split("=", 1) for line in self.command("services").splitlines())


def _inherited_environment():
    return {
        name: value
        for name, value in os.environ.items()
        if name in KEPT_SETTINGS or not name.startswith("MEMORYADMIN_")
    }

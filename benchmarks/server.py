"""A `memoryadmin up` on a folder of its own, whose processes can be killed."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

HOST = "127.0.0.1"
PARTS = ("web", "worker", "redis-server")
COMMAND = (sys.executable, "-P", "-m", "memoryadmin.cli")
_SHARED = ("MEMORYADMIN_CACHE", "MEMORYADMIN_CONDA_CHANNEL")


@dataclass(frozen=True)
class Server:
    url: str
    admin_key: str
    database_url: str
    supervisor: psutil.Process
    environment: dict[str, str]

    def kill(self, part: str) -> None:
        """The supervisor starts it again."""
        with suppress(psutil.NoSuchProcess):
            self.process(part).kill()

    @contextmanager
    def paused(self, part: str) -> Iterator[None]:
        head = self.process(part)
        family = [head, *head.children(recursive=True)]
        for process in family:
            process.suspend()
        try:
            yield
        finally:
            for process in family:
                process.resume()

    def spawn(self, *arguments: str, **options: Any) -> psutil.Popen:
        """Another command on the same data, such as a worker. The caller ends it."""
        return psutil.Popen([*COMMAND, *arguments], env=self.environment, **options)

    def process(self, part: str) -> psutil.Process:
        """If it is down, this waits for the supervisor to start it."""
        while self.supervisor.is_running():
            for tether in self.supervisor.children():
                with suppress(psutil.NoSuchProcess, IndexError):
                    if re.search(rf'["/]{part}"', " ".join(tether.cmdline())):
                        return tether.children()[0]
            time.sleep(0.1)
        raise RuntimeError("The server has stopped.")


def reserved_port() -> int:
    """A port that nothing listens on, and that a parallel test won't be given in the meantime.

    The side that closes a connection first stays in TIME_WAIT for up to a minute. The system does
    not hand out such a port, but a server that asks for it with SO_REUSEADDR gets it.
    """
    with socket.create_server((HOST, 0)) as listener:
        port: int = listener.getsockname()[1]
        with socket.create_connection((HOST, port)):
            listener.accept()[0].close()
    return port


@contextmanager
def running(*arguments: str, **settings: str) -> Iterator[Server]:
    """`arguments` go to `up`, and `settings` are environment variables."""
    port = reserved_port()
    inherited = {k: v for k, v in os.environ.items() if k in _SHARED or "MEMORYADMIN" not in k}
    with tempfile.TemporaryDirectory(prefix="memoryadmin-") as folder:
        environment = inherited | {
            "MEMORYADMIN_HOME": folder,
            "DATABASE_URL": "",
            "REDIS_URL": "",
            **settings,
        }
        Path(folder).chmod(0o711)  # As root, PostgreSQL runs as another user.
        with (
            tempfile.TemporaryFile("w+") as log,
            subprocess.Popen(
                [*COMMAND, "up", "--port", str(port), *arguments],
                env=environment,
                stdout=subprocess.PIPE,
                stderr=log,
            ) as up,
        ):
            try:
                if not (up.stdout and up.stdout.readline()):
                    log.seek(0)
                    raise RuntimeError(f"The server did not start:\n{log.read()}")
                create = [*COMMAND, "createkey", "--workspace", "benchmark", "--role", "admin"]
                key = subprocess.check_output(create, env=environment, text=True).strip()
                urls = subprocess.check_output([*COMMAND, "services"], env=environment, text=True)
                environment |= dict(line.split("=", 1) for line in urls.split())
                url = f"http://{HOST}:{port}"
                yield Server(
                    url, key, environment["DATABASE_URL"], psutil.Process(up.pid), environment
                )
            finally:
                up.terminate()

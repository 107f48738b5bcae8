"""The embedded Redis. It only wakes workers, so it keeps nothing on disk."""

from memoryadmin.launcher import programs
from memoryadmin.launcher.console import step
from memoryadmin.launcher.home import Home, write_private
from memoryadmin.launcher.network import LOOPBACK, accepts_connections, free_port
from memoryadmin.launcher.supervisor import Child, Supervisor
from memoryadmin.launcher.tether import Command


class EmbeddedRedis:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._port = free_port()
        self._password = home.secret("redis_password")
        self.url = f"redis://:{self._password}@{LOOPBACK}:{self._port}/0"

    def start(self, supervisor: Supervisor) -> None:
        binaries = programs.install(programs.REDIS)
        # In a file, because anyone can read a process's arguments.
        config = self._home.path / "run/redis.conf"
        lines = [f"bind {LOOPBACK}", f"port {self._port}", f"requirepass {self._password}"]
        write_private(config, "\n".join([*lines, 'save ""', "loglevel warning", ""]))
        command = Command(
            # Redis would load a dump.rdb that it found in the user's working directory.
            [str(binaries / "redis-server"), str(config), "--dir", str(config.parent)],
            environment={"LC_ALL": "C"},
        )
        with step("Starting Redis"):
            supervisor.start(Child("Redis", command, self._home.log_file("redis"), is_service=True))
            supervisor.wait_until(lambda: accepts_connections(self._port))

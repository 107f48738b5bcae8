"""Ports and addresses."""

import errno
import http.client
import ipaddress
import socket
from contextlib import closing
from dataclasses import dataclass
from typing import Self

from memoryadmin.launcher.errors import LaunchError

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Address:
    """Where the web server listens. `host` is what the user typed, and `ip` what it stands for."""

    host: str
    ip: str
    port: int

    @classmethod
    def resolve(cls, host: str, port: int) -> Self:
        host = host.strip("[]")
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (socket.gaierror, UnicodeError):
            raise LaunchError(f"--host {host} is neither an address nor a known name.") from None
        ipv4_first = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        return cls(host, str(ipv4_first[4][0]), port)

    @property
    def is_wildcard(self) -> bool:
        return ipaddress.ip_address(self.ip).is_unspecified

    @property
    def url(self) -> str:
        host = self._reachable_ip if self.is_wildcard else self.host
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def check_free(self) -> None:
        """Granian binds with SO_REUSEPORT, so it would silently share a port with another one."""
        try:
            family = socket.AF_INET6 if ":" in self.ip else socket.AF_INET
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((self.ip, self.port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise LaunchError(
                    f"Port {self.port} is already in use. Stop the program that has it, "
                    "or choose another port with --port."
                ) from None
            raise LaunchError(
                f"Can't listen on {self.host}, port {self.port}: {error.strerror}."
            ) from None

    def is_ready(self) -> bool:
        try:
            connection = http.client.HTTPConnection(self._reachable_ip, self.port, timeout=5)
            with closing(connection):
                connection.request("GET", "/readyz")
                return connection.getresponse().status == http.HTTPStatus.OK
        except (OSError, http.client.HTTPException):
            return False

    @property
    def _reachable_ip(self) -> str:
        return {"0.0.0.0": LOOPBACK, "::": "::1"}.get(self.ip, self.ip)


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        port: int = listener.getsockname()[1]
    return port


def accepts_connections(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0

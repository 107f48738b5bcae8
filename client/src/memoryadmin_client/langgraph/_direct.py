"""Sends the saver's requests over a bare socket. On a short link, httpx takes as long as they do.

It knows one exchange: a POST, and an answer with a Content-Length. It makes one try, and leaves
anything else to the client's own transport, which retries and reports.
"""

import os
import re
import socket
from contextlib import suppress
from typing import TypeVar
from urllib.request import getproxies, proxy_bypass

import httpx

from memoryadmin_client._calls import Call
from memoryadmin_client._transport import Sync
from memoryadmin_client._wire import PREFIX, encode, result_from, result_of

R = TypeVar("R")

_IDLE_CONNECTIONS = 32
_CHUNK_BYTES = 65_536
_FINAL_STATUSES = {400, 404, 409, 410}
_HEAD = re.compile(rb"HTTP/1\.1 (\d{3})\b.*?\r\ncontent-length: *(\d+)\r\n", re.I | re.S)


class Direct:
    """Only for calls that are POSTs and may be repeated freely."""

    def __init__(self, transport: Sync, timeout: float | None) -> None:
        self._idle: list[socket.socket] = []
        self._transport, self._timeout = transport, timeout
        url = httpx.URL(transport.server.url)
        self._tls = httpx.create_ssl_context() if url.scheme == "https" else None
        self._address = (url.raw_host.decode(), url.port or (443 if self._tls else 80))
        self._prefix = f"{url.raw_path.decode().rstrip('/')}{PREFIX}/"
        self._headers = (
            f"Host: {url.netloc.decode()}\r\n"
            f"Authorization: Bearer {transport.server.api_key}\r\n"
            "Content-Type: application/json\r\n"
        )
        self._is_usable = not getproxies().keys() - {"no"} or bool(proxy_bypass(url.host))
        self._process = os.getpid()

    def run(self, call: Call[R]) -> R:
        status, content = 0, b""
        if self._is_usable:
            with suppress(OSError):
                status, content = self._post(call.path, encode(call.body or {}))
        if status == 200:
            return result_from(call, content)
        if status in _FINAL_STATUSES:
            return result_of(call, httpx.Response(status, content=content))
        return self._transport.run(call)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    __del__ = close

    def _post(self, path: str, body: bytes) -> tuple[int, bytes]:
        head = f"POST {self._prefix}{path} HTTP/1.1\r\n{self._headers}Content-Length: {len(body)}"
        connection = self._connection()
        try:
            connection.sendall(f"{head}\r\n\r\n".encode() + body)
            status, content, stays_open = self._answer(connection)
        except BaseException:
            connection.close()
            raise
        if stays_open and len(self._idle) < _IDLE_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()
        return status, content

    def _answer(self, connection: socket.socket) -> tuple[int, bytes, bool]:
        """The status, the content, and whether the connection stays open."""
        received = bytearray()
        while (end := received.find(b"\r\n\r\n")) < 0:
            received += _more(connection)
        head = bytes(received[: end + 2])
        if not (found := _HEAD.match(head)):
            # A proxy that answers so each time would have every request sent twice.
            self._is_usable = not head[9:].startswith(b"200")
            raise ConnectionError
        del received[: end + 4]
        while len(received) < int(found[2]):
            received += _more(connection)
        return int(found[1]), bytes(received), b"\r\nconnection: close" not in head.lower()

    def _connection(self) -> socket.socket:
        if self._process != os.getpid():  # A forked child must not read its parent's answers.
            self.close()
            self._process = os.getpid()
        with suppress(IndexError):
            return self._idle.pop()
        plain = socket.create_connection(self._address, self._timeout)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return (
            self._tls.wrap_socket(plain, server_hostname=self._address[0]) if self._tls else plain
        )


def _more(connection: socket.socket) -> bytes:
    if chunk := connection.recv(_CHUNK_BYTES):
        return chunk
    raise ConnectionError

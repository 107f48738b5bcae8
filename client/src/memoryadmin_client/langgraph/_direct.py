"""Sends the saver's requests with `http.client`. Over a short link, httpx takes as long as they do.

It makes one try, and leaves every failure to the client's own transport, which retries and reports.
"""

import os
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import TypeVar
from urllib.request import getproxies, proxy_bypass

import httpx

from memoryadmin_client._calls import Call
from memoryadmin_client._transport import Sync
from memoryadmin_client._wire import PREFIX, encode, result_from, result_of

R = TypeVar("R")

_IDLE_CONNECTIONS = 32
_FINAL_STATUSES = {400, 404, 409, 410}


class Direct:
    """Only for calls that are POSTs and may be repeated freely."""

    def __init__(self, transport: Sync, timeout: float | None) -> None:
        self._idle: list[HTTPConnection] = []
        self._transport, self._timeout = transport, timeout
        self._url = url = httpx.URL(transport.server.url)
        self._prefix = f"{url.raw_path.decode().rstrip('/')}{PREFIX}/"
        self._tls = httpx.create_ssl_context() if url.scheme == "https" else None
        self._is_proxied = bool(getproxies().keys() - {"no"}) and not proxy_bypass(url.host)
        self._headers = (
            f"Host: {url.netloc.decode()}\r\n"
            f"Authorization: Bearer {transport.server.api_key}\r\n"
            "Content-Type: application/json\r\n"
        )
        self._process = os.getpid()

    def run(self, call: Call[R]) -> R:
        if self._is_proxied:
            return self._transport.run(call)
        head = f"POST {self._prefix}{call.path} HTTP/1.1\r\n{self._headers}"
        body = encode(call.body or {})
        connection = self._connection()
        try:
            # In one write: `request` sends the body apart, which wakes the server twice.
            connection.send(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            with HTTPResponse(connection.sock, method="POST") as response:
                response.begin()
                content = response.read()
            if response.will_close:
                connection.close()
        except BaseException as error:
            connection.close()
            if not isinstance(error, OSError | HTTPException):
                raise
        else:
            self._put_back(connection)
            if response.status == 200:
                return result_from(call, content)
            if response.status in _FINAL_STATUSES:
                return result_of(call, httpx.Response(response.status, content=content))
        return self._transport.run(call)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    __del__ = close

    def _connection(self) -> HTTPConnection:
        if self._process != os.getpid():  # A forked child must not read its parent's answers.
            self.close()
            self._process = os.getpid()
        try:
            return self._idle.pop()
        except IndexError:
            host, port = self._url.raw_host.decode(), self._url.port
        if self._tls:
            return HTTPSConnection(host, port or 443, timeout=self._timeout, context=self._tls)
        return HTTPConnection(host, port or 80, timeout=self._timeout)

    def _put_back(self, connection: HTTPConnection) -> None:
        if len(self._idle) < _IDLE_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()

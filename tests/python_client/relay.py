"""A loopback proxy in front of the live server, which fails when a test tells it to."""

import socket
import threading
from collections import deque
from contextlib import suppress
from enum import Enum, auto
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit


class Fault(Enum):
    LOSE_REQUEST = auto()
    # The rest strike after the server has answered, and so has committed.
    LOSE_ANSWER = auto()
    CUT_ANSWER = auto()
    GATEWAY_TIMEOUT = auto()


class Seen(NamedTuple):
    method: str
    path: str
    idempotency_key: str | None


class Relay(ThreadingHTTPServer):
    """Each request takes the next of `faults`. Connections stay open, as in production."""

    daemon_threads = False

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.upstream = urlsplit(upstream).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults, self.seen, self.connections = deque(), [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.drop_connections()
        self.server_close()

    def process_request(self, request, client_address):
        self.connections.append(request)
        super().process_request(request, client_address)

    def drop_connections(self):
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Forward(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def forward(self):
        relay = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        relay.seen.append(Seen(self.command, self.path, self.headers["Idempotency-Key"]))
        fault = relay.faults.popleft() if relay.faults else None
        self.close_connection = fault is not None
        if fault is Fault.LOSE_REQUEST:
            return
        status, answer = self.ask_upstream(body)
        if fault is Fault.LOSE_ANSWER:
            return
        if fault is Fault.GATEWAY_TIMEOUT:
            status, answer = 504, b"<h1>Gateway Timeout</h1>"
        self.send_response_only(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer[:10] if fault is Fault.CUT_ANSWER else answer)

    do_GET = do_POST = do_PATCH = forward

    def ask_upstream(self, body):
        # Like a proxy that rewrites Host, so the server's `next` links lead past the relay.
        headers = {**self.headers, "Host": self.server.upstream}
        upstream = HTTPConnection(self.server.upstream)
        try:
            upstream.request(self.command, self.path, body, headers)
            response = upstream.getresponse()
            return response.status, response.read()
        finally:
            upstream.close()

"""A ticket service that counts its effects. It ignores idempotency keys, as many services do."""

import json
import threading
import time
from collections import defaultdict
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any

HOST = "127.0.0.1"
SLOW_SECONDS = 1.0


class Desk(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__((HOST, 0), _Handler)
        self.tickets: defaultdict[str, list[int]] = defaultdict(list)  # by key
        self.numbers = count(1)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Desk

    def do_POST(self) -> None:
        if "Slow" in self.headers:
            time.sleep(SLOW_SECONDS)  # It commits even if the caller has gone by then.
        number = next(self.server.numbers)
        self.server.tickets[self.path[1:]].append(number)
        self._answer(200, {"id": number})

    def do_GET(self) -> None:
        found = self.server.tickets.get(self.path[1:])
        self._answer(*((200, {"id": found[0]}) if found else (404, None)))

    def _answer(self, status: int, body: object) -> None:
        with suppress(ConnectionError):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def create_ticket(port: int, key: str, *, slow: bool = False) -> Any:
    return _request(port, "POST", key, {"Slow": "yes"} if slow else {})


def find_ticket(port: int, key: str) -> Any:
    return _request(port, "GET", key, {})


def _request(port: int, method: str, key: str, headers: dict[str, str]) -> Any:
    with closing(HTTPConnection(HOST, port, timeout=30)) as connection:
        connection.request(method, f"/{key}", headers=headers)
        return json.loads(connection.getresponse().read())

"""A web server of the test's own, standing in for another system."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Received:
    method: str
    path: str
    headers: Message
    body: bytes


class Loopback:
    """`answer(received)` gives a status, a body (bytes, or JSON) and perhaps headers.

    For an answer that misbehaves, it may give a function that writes to the connection.
    """

    def __init__(self, answer=lambda received: (200, {})):
        self.answer, self.received = answer, []
        loopback = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                received = Received(self.command, self.path, self.headers, body)
                loopback.received.append(received)
                answer = loopback.answer(received)
                with suppress(ConnectionError):
                    answer(self.wfile) if callable(answer) else self.send(*answer)

            do_POST = do_GET

            def send(self, status, body, headers=()):
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **dict(headers)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

"""A model hub on this machine, with one model, for the real download client to talk to."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agents.inference import layout

NAME, COMMIT = "acme/tiny", "c" * 40


class Hub(ThreadingHTTPServer):
    """While `flowing` is clear, the weights stop half way. `status` replaces every answer."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = {name: (folder / name).read_bytes() for name in layout.files_in(folder)}
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.requests = None, []
        self.flowing, self.half_sent = threading.Event(), threading.Event()
        self.flowing.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.flowing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append((self.command, self.path))
        name = self.path.partition(f"/{NAME}/resolve/")[2].partition("/")[2]
        listing = [{"type": "file", "path": n, "size": 1, "oid": COMMIT} for n in hub.files]
        is_listing = self.path.startswith(f"/api/models/{NAME}/tree/")
        body = json.dumps(listing).encode() if is_listing else hub.files.get(name)
        status = hub.status or (404 if body is None else 200)
        body = body if status == 200 else b""
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            with suppress(ConnectionError):
                self.wfile.write(body[: len(body) // 2])
                if name == layout.SAFETENSORS:
                    hub.half_sent.set()
                    hub.flowing.wait()
                self.wfile.write(body[len(body) // 2 :])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass

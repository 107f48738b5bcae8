import http.server
import os
import threading
import uuid
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.running import Instance


@pytest.fixture
def instance_with():
    """Makes instances that are not started, and cleans up after them."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            closing(Instance(*arguments, fresh=True, **options))
        )


@pytest.fixture
def new_database():
    """Makes databases on the test run's PostgreSQL, empty by default, and returns their URLs."""
    server = os.environ["DATABASE_URL"]
    with psycopg.connect(server, autocommit=True) as connection, ExitStack() as stack:

        def create(options="", *, template="template0"):
            name = f"external_{uuid.uuid4().hex}"
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template} {options}")
            stack.callback(connection.execute, f"DROP DATABASE {name} WITH (FORCE)")
            return urlsplit(server)._replace(path=f"/{name}").geturl()

        yield create


@pytest.fixture
def mirror(tmp_path_factory):
    """A loopback server for the files in `.folder`, which notes each request's headers."""
    folder, requests = tmp_path_factory.mktemp("mirror"), []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=folder)

        def log_message(self, *_):
            requests.append(self.headers)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.requests = folder, requests
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()

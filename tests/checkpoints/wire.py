"""Carries the real client's requests to Django with no socket, inside the test's transaction."""

from concurrent.futures import ThreadPoolExecutor

import httpx
from django.db import DEFAULT_DB_ALIAS, connections
from django.test import Client

URL = "http://testserver"


class Wire(httpx.BaseTransport):
    """LangGraph saves from many threads. One thread serves them in turn, on the test's connection.

    So while a graph runs, reach the server through a client and not through `tests.cast.Api`.
    """

    def __init__(self):
        self.exchanges = []
        self._django = Client()
        self._database = connections[DEFAULT_DB_ALIAS]
        self._server = ThreadPoolExecutor(
            1, initializer=connections.__setitem__, initargs=(DEFAULT_DB_ALIAS, self._database)
        )

    def __enter__(self):
        self._database.inc_thread_sharing()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._database.dec_thread_sharing()

    def handle_request(self, request):
        return self._server.submit(self._serve, request).result()

    @property
    def sent(self):
        return [request.content for request, _ in self.exchanges]

    @property
    def received(self):
        return [response.content for _, response in self.exchanges]

    def _serve(self, request):
        answer = self._django.generic(
            request.method,
            request.url.raw_path.decode(),
            request.read(),
            content_type=request.headers.get("Content-Type", ""),
            headers={k: v for k, v in request.headers.items() if not k.startswith("content-")},
        )
        response = httpx.Response(
            answer.status_code, headers=answer.items(), content=answer.content
        )
        self.exchanges.append((request, response))
        return response

"""The baseline: a Django view with one insert, and no key, middleware or validation.

It is served as memoryadmin is, on the same PostgreSQL.
"""

import os
import sys
from collections.abc import Awaitable, Callable
from typing import Any

import environ
from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import path
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

THREADS = 12


def insert(request: HttpRequest) -> JsonResponse:
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO bare (body) VALUES (%s) RETURNING id", [request.body.decode()])
        return JsonResponse({"id": cursor.fetchone()[0]}, status=201)


urlpatterns = [path("api/v1/bare/", insert)]


def load(_target: str) -> Callable[..., Awaitable[None]]:
    database = environ.Env.db_url_config(os.environ["DATABASE_URL"]) | {"CONN_MAX_AGE": None}
    settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], DATABASES={"default": database})
    wsgi: Any = get_wsgi_application()
    django: Any = WSGIMiddleware(wsgi, workers=THREADS)

    async def application(scope: Any, receive: Any, send: Any) -> None:
        async def receive_event() -> Any:
            return await receive()

        async def send_event(event: Any) -> None:
            await send(event)

        await django(scope, receive_event, send_event)

    return application


if __name__ == "__main__":
    port, workers = map(int, sys.argv[1:])
    options: dict[str, Any] = {"interface": Interfaces.ASGINL, "log_level": LogLevels.error}
    Granian("bare", port=port, workers=workers, **options).serve(target_loader=load)

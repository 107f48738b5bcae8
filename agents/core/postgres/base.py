"""Django's PostgreSQL backend, in which only one thread at a time waits for a silent server.

A server that refuses connections fails a request at once. One that does not answer would hold every
thread for the whole timeout, with the other requests queued behind them.
"""

import threading
from datetime import UTC, datetime
from typing import Any, ClassVar

from django.db.backends.postgresql import base
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.errors import ConnectionTimeout


class _Moments(Loader):
    """Django's own loader parses each in Python, and a record has ten."""

    timezone = UTC  # Django puts its own back unless this is the connection's.

    def load(self, data: Buffer) -> datetime:
        return datetime.fromisoformat(str(data, "ascii"))


class DatabaseWrapper(base.DatabaseWrapper):
    _is_silent: ClassVar[bool] = False
    _trying = threading.Lock()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if not DatabaseWrapper._is_silent:
            return self._connect(conn_params)
        if not self._trying.acquire(blocking=False):
            raise ConnectionTimeout("The server has stopped answering.")
        try:
            return self._connect(conn_params)
        finally:
            self._trying.release()

    def _connect(self, conn_params: dict[str, Any]) -> Any:
        has_timed_out = False
        try:
            connection = super().get_new_connection(conn_params)
        except ConnectionTimeout:
            has_timed_out = True
            raise
        finally:
            DatabaseWrapper._is_silent = has_timed_out
        if not connection.info.parameter_status("DateStyle").startswith("ISO"):
            connection.execute("SET DateStyle TO ISO")
            connection.commit()
        connection.adapters.register_loader("timestamptz", _Moments)
        return connection

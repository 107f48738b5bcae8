import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection

from agents.core.postgres.base import DatabaseWrapper


def connect(**changes):
    database = DatabaseWrapper({**connection.settings_dict, **changes})
    try:
        database.ensure_connection()
    finally:
        database.close()


@pytest.mark.long
def test_only_one_thread_waits_for_a_database_that_has_gone_silent(db):
    with socket.create_server(("127.0.0.1", 0)) as mute, ThreadPoolExecutor(1) as pool:
        silent = {"PORT": mute.getsockname()[1], "OPTIONS": {"connect_timeout": 2}}
        with pytest.raises(OperationalError, match="timeout expired"):
            connect(**silent)
        mute.accept()[0].close()

        waiting = pool.submit(connect, **silent | {"OPTIONS": {"connect_timeout": 60}})
        with mute.accept()[0], pytest.raises(OperationalError, match="stopped answering"):
            connect(**silent)
        assert isinstance(waiting.exception(), OperationalError)

    connect()

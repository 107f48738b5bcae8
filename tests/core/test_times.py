from contextlib import closing
from datetime import UTC, datetime

import pytest
from django.db import connection

from agents.core.postgres.base import DatabaseWrapper

FOREIGN = "-c DateStyle=SQL,DMY -c TimeZone=Asia/Kolkata"


@pytest.mark.parametrize(
    "moment", ["0001-01-01T00:00Z", "2026-03-01T10:00:00.000120+03:00", "9999-12-31T23:59:59.5Z"]
)
def test_a_time_comes_back_in_utc_however_the_server_writes_dates(db, moment):
    given = datetime.fromisoformat(moment)
    settings = {**connection.settings_dict, "OPTIONS": {"options": FOREIGN}}

    with closing(DatabaseWrapper(settings)) as database, database.cursor() as cursor:
        cursor.execute("SELECT %s::timestamptz", [given])
        (read,) = cursor.fetchone()

    assert (read, read.tzinfo) == (given, UTC)

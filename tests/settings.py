"""Settings for pytest and mypy. The test command supplies the real service addresses."""

import os
from urllib.parse import urlsplit

os.environ.setdefault("MEMORYADMIN_SECRET_KEY", "only-for-tests")
os.environ.setdefault("DATABASE_URL", "postgres://use-the-run-script/memoryadmin")
os.environ.setdefault("REDIS_URL", "redis://use-the-run-script/0")

# pytest-django gives each parallel worker its own PostgreSQL database. This does so for Redis.
if _worker := os.environ.get("PYTEST_XDIST_WORKER"):
    _number = int(_worker.removeprefix("gw"))
    if _number >= 16:
        raise RuntimeError("Redis has 16 databases, so the tests can't have more workers.")
    os.environ["REDIS_URL"] = (
        urlsplit(os.environ["REDIS_URL"])._replace(path=f"/{_number}").geturl()
    )

from memoryadmin.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise every test client lists all static files anew.

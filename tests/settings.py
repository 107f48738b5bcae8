"""Settings for pytest and mypy. The test command supplies the real service addresses."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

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

# No test may write to the data folder of a real installation.
_artifacts = Path(tempfile.gettempdir(), f"memoryadmin-artifacts-{uuid4()}")
atexit.register(shutil.rmtree, _artifacts, ignore_errors=True)
os.environ["MEMORYADMIN_STORAGE_URL"] = _artifacts.as_uri()

from memoryadmin.settings import *  # noqa: E402, F403

EMBEDDER = RERANKER = "off"  # tests/inference/models.py has fixtures that turn them on.
LLM = OIDC = None
RATE_LIMIT = None  # All tests call from one address, and many in the same minute of `clock`.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise every test client lists all static files anew.

"""Settings for pytest and mypy. The test command supplies the real service addresses."""

import os

os.environ.setdefault("MEMORYADMIN_SECRET_KEY", "only-for-tests")
os.environ.setdefault("DATABASE_URL", "postgres://use-the-run-script/memoryadmin")
os.environ.setdefault("REDIS_URL", "redis://use-the-run-script/0")

from memoryadmin.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise every test client lists all static files anew.

"""Lets a benchmark use the server's code in its own process."""

import os

import django


def load_django() -> None:
    """Only a benchmark that sets DATABASE_URL first can reach a database."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryadmin.settings"
    os.environ.setdefault("MEMORYADMIN_SECRET_KEY", "only-for-benchmarks")
    os.environ.setdefault("DATABASE_URL", "postgres://unused/unused")
    os.environ.setdefault("REDIS_URL", "redis://unused/0")
    django.setup()

"""The Celery application that workers and beat run."""

import os
from typing import Any

from celery import Celery
from celery.signals import setup_logging

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryadmin.settings")

app = Celery("memoryadmin")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["agents.jobs"])


@setup_logging.connect
def keep_django_logging(**_: Any) -> None:
    """Having a receiver stops Celery from replacing the formatter that hides users' text."""

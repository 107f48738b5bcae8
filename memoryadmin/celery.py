"""The Celery application that workers run."""

import os
from typing import Any

import django
from celery import Celery
from celery.signals import setup_logging, task_postrun, task_prerun
from django.db import close_old_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryadmin.settings")
django.setup()

# Celery's own fixup for Django would connect to PostgreSQL anew for each task.
app = Celery("memoryadmin", fixups=[], include=["agents.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")


@task_prerun.connect
@task_postrun.connect
def treat_as_a_request(**_: Any) -> None:
    close_old_connections()


@setup_logging.connect
def keep_django_logging(**_: Any) -> None:
    """Having a receiver stops Celery from replacing the formatter that hides users' text."""

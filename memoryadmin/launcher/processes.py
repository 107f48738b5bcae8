"""The web server and beat. Each runs in the foreground and handles its own signals."""

import logging
import os
from pathlib import Path
from typing import Any

from memoryadmin.launcher.network import Address


def web(address: Address, *, workers: int) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    from agents.core import log_settings

    address.check_free()
    Granian(
        "memoryadmin.asgi:application",
        address=address.ip,
        port=address.port,
        interface=Interfaces.ASGINL,
        workers=workers,
        websockets=False,
        # Its lines have addresses, which hold sign-in tokens and search terms. Ours have none.
        log_access=False,
        log_level=LogLevels.error,
        log_dictconfig=log_settings.read(os.environ),
        respawn_failed_workers=workers > 1,
        workers_kill_timeout=8,
    ).serve()


def beat(*, heartbeat: Path | None) -> None:
    from celery import Celery
    from celery.signals import after_task_publish, setup_logging
    from django.conf import settings

    from agents.core import log_settings

    def use_our_logging(**_: Any) -> None:
        log_settings.apply(settings.LOGGING)

    def touch_heartbeat(**_: Any) -> None:
        if heartbeat:
            heartbeat.touch()

    # Beat only sends the names of tasks, so it does without the fixup that loads all of Django.
    app = Celery("memoryadmin", fixups=[])
    app.config_from_object(settings, namespace="CELERY")
    setup_logging.connect(use_our_logging)
    after_task_publish.connect(touch_heartbeat)
    logging.getLogger("celery.beat").addFilter(_first_line_only)
    # The default scheduler keeps a file, which a kill can corrupt and short intervals don't need.
    app.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])


def _first_line_only(record: logging.LogRecord) -> bool:
    """While Redis is down, beat would log two stack traces every few seconds."""
    if record.levelno == logging.ERROR:
        record.msg, record.args = record.getMessage().partition("\n")[0], None
        record.exc_info = None
    return True

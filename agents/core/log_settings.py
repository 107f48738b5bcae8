"""How much is logged, and in which form. It needs no Django, since granian and beat load none."""

import logging
import logging.config
import sys
import threading
from collections.abc import Mapping
from typing import Any

from environ import Env

FORMAT = "MEMORYADMIN_LOG_FORMAT"
LEVEL = "MEMORYADMIN_LOG_LEVEL"
REQUESTS = "MEMORYADMIN_LOG_REQUESTS"
REQUEST_LOGGER = "memoryadmin.requests"

logger = logging.getLogger(__name__)


def read(environ: Mapping[str, str]) -> dict[str, Any]:
    """A configuration for `apply`. Raises ValueError, with a message for whoever set it."""
    as_json = _choice(environ, FORMAT, "text", "json") == "json"
    level = getattr(logging, _choice(environ, LEVEL, "info", "debug", "warning", "error").upper())
    has_requests = _choice(environ, REQUESTS, "true", "false") == "true"
    debug = Env.parse_value(environ.get("MEMORYADMIN_DEBUG", ""), bool)
    formatter = {"()": "agents.core.logs.ContentFreeFormatter", "as_json": as_json, "debug": debug}
    libraries = max(level, logging.WARNING)
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"content_free": formatter},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "content_free"}},
        "root": {"handlers": ["stderr"], "level": libraries},
        "loggers": {
            "agents": {"level": level},
            REQUEST_LOGGER: {"level": level if has_requests else logging.ERROR},
            "django": {"handlers": [], "level": logging.ERROR},  # It warns of every 4xx.
            "celery": {"level": logging.INFO if level == logging.DEBUG else libraries},
            "celery.app.trace": {"level": libraries},
        },
    }


def apply(configuration: dict[str, Any]) -> None:
    """Also takes over what Python would print by itself, with the exception's message."""
    logging.config.dictConfig(configuration)
    logging.captureWarnings(True)
    if threading.excepthook is threading.__excepthook__:
        threading.excepthook = _log_uncaught
    if sys.unraisablehook is sys.__unraisablehook__:
        sys.unraisablehook = _log_uncaught


def _log_uncaught(caught: Any) -> None:
    if caught.exc_type is not SystemExit:
        failure = (caught.exc_type, caught.exc_value, caught.exc_traceback)
        logger.error("A thread or a finalizer failed.", exc_info=failure)


def _choice(environ: Mapping[str, str], name: str, default: str, *others: str) -> str:
    value = environ.get(name, "").strip().lower() or default
    if value not in (default, *others):
        raise ValueError(f"{name} must be one of: {', '.join([default, *others])}.")
    return value

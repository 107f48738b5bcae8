"""Checks and completes the environment that the settings are read from."""

import importlib.metadata
import importlib.util
import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from memoryadmin import storage_url
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.home import Home
from memoryadmin.launcher.paths import SOURCE_ROOT, command_name

SECRET_KEY = "MEMORYADMIN_SECRET_KEY"
PUBLIC_URL = "MEMORYADMIN_PUBLIC_URL"
METRICS_TOKEN = "MEMORYADMIN_METRICS_TOKEN"
POOL_SIZE = "MEMORYADMIN_DB_POOL_SIZE"
SERVICE_URLS = ("DATABASE_URL", "REDIS_URL")
URL_FORMS = {
    "DATABASE_URL": ({"postgres", "postgresql"}, "postgresql://USER:PASSWORD@HOST:5432/DATABASE"),
    "REDIS_URL": ({"redis", "rediss"}, "redis://:PASSWORD@HOST:6379/0"),
    PUBLIC_URL: ({"http", "https"}, "https://memory.example.com"),
    "MEMORYADMIN_EMAIL_URL": (
        {"smtp", "smtps", "smtp+tls", "smtp+ssl", "consolemail", "filemail"},
        "smtp+tls://USER:PASSWORD@HOST:587",
    ),
}


def is_set(name: str) -> bool:
    """Compose and shell scripts pass an empty value for a variable that was left out."""
    return bool(os.environ.get(name))


def fill_in(values: Mapping[str, str]) -> None:
    """What the user set always wins."""
    os.environ.update({name: value for name, value in values.items() if not is_set(name)})


def fill_in_secret_key(home: Home) -> None:
    if not is_set(SECRET_KEY):
        os.environ[SECRET_KEY] = home.secret("secret_key")


def fill_in_logging(*, for_people: bool, requests: bool = True) -> None:
    from agents.core.log_settings import FORMAT, REQUESTS

    fill_in({FORMAT: "text" if for_people else "json", REQUESTS: str(requests)})


def require_services() -> None:
    if missing := [name for name in SERVICE_URLS if not is_set(name)]:
        raise LaunchError(
            f"This command uses services of your own: set {' and '.join(missing)}. "
            f"`{command_name()} up` starts embedded ones."
        )


def require_secret_key(home: Home) -> None:
    """Never generates one: processes on several machines would each get a different key."""
    if is_set(SECRET_KEY):
        return
    if not (stored := home.stored_secret("secret_key")):
        raise LaunchError(
            f"There is no secret key. Set {SECRET_KEY} to the same value for every process, "
            f"or run `{command_name()} prepare` to generate one in {home.path}."
        )
    os.environ[SECRET_KEY] = stored


def check() -> None:
    """Refuses what would otherwise surface as a traceback while Django loads."""
    _check_agents_package()
    for name, (schemes, example) in URL_FORMS.items():
        # The value stays out of the message, since it may hold a password.
        if is_set(name) and not _is_url(os.environ[name], schemes):
            raise LaunchError(
                f"{name} must look like {example}, with any special characters percent-encoded."
            )
    if is_set(PUBLIC_URL):
        public = urlsplit(os.environ[PUBLIC_URL])
        if not public.hostname or public.path.strip("/"):
            raise LaunchError(f"{PUBLIC_URL} must name a host and no path.")
    _check_storage_url()
    _check_server_settings()
    if is_set(POOL_SIZE) and not os.environ[POOL_SIZE].isdecimal():
        raise LaunchError(f"{POOL_SIZE} must be a whole number.")


def _check_storage_url() -> None:
    try:
        storage_url.storage_from(os.environ.get(storage_url.VARIABLE, ""), home=Path("/"))
    except ValueError:
        raise LaunchError(
            f"{storage_url.VARIABLE} must look like file:///FOLDER or "
            "s3://KEY:SECRET@BUCKET/PREFIX?endpoint_url=https://HOST&region_name=REGION, with any "
            "special characters percent-encoded. Of an s3 address, only the bucket is required."
        ) from None


def _check_server_settings() -> None:
    from agents.access import options  # Only now is `agents` known to be ours.
    from agents.core import limits, log_settings
    from agents.inference import llm_settings

    try:
        llm_settings.read(os.environ)
        log_settings.read(os.environ)
        options.rate_limit(os.environ)
        options.provider(os.environ)
    except ValueError as error:
        raise LaunchError(str(error)) from None
    if 0 < len(os.environ.get(METRICS_TOKEN, "").strip()) < limits.METRICS_TOKEN_MIN_CHARS:
        raise LaunchError(
            f"{METRICS_TOKEN} needs at least {limits.METRICS_TOKEN_MIN_CHARS} characters. "
            "`openssl rand -hex 24` makes one."
        )


def _is_url(value: str, schemes: set[str]) -> bool:
    try:
        parts = urlsplit(value)
        return parts.scheme in schemes and parts.port != 0
    except ValueError:
        return False


def _check_agents_package() -> None:
    if any(importlib.metadata.distributions(name="openai-agents")):
        raise LaunchError(
            "The package openai-agents is installed here, and it overwrites memoryadmin's own "
            "`agents` package. Install the server in an environment of its own. Agents need "
            "only memoryadmin-client, which can live beside openai-agents."
        )
    found = importlib.util.find_spec("agents")
    ours = SOURCE_ROOT / "agents/__init__.py"
    if found and found.origin and Path(found.origin).resolve() != ours:
        raise LaunchError(
            f"{found.origin} hides memoryadmin's own `agents` package. Take it off PYTHONPATH."
        )

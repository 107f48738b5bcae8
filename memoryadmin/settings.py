"""Django settings, all read from the environment. docs/configuration.md lists the variables."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF

from agents.access import options as access_options
from agents.core import limits, log_settings
from agents.inference import llm_settings
from memoryadmin import storage_url
from memoryadmin.launcher.home import Home
from memoryadmin.launcher.paths import cache_dir

django_stubs_ext.monkeypatch()
env = environ.Env()

# A wheel carries templates, static files and translations inside the package.
_PACKAGE_DIR = Path(__file__).resolve().parent
ASSETS_DIR = _PACKAGE_DIR if (_PACKAGE_DIR / "templates").is_dir() else _PACKAGE_DIR.parent

SECRET_KEY: str = env.str("MEMORYADMIN_SECRET_KEY")
DEBUG: bool = env.bool("MEMORYADMIN_DEBUG", default=False)

# Addresses

PUBLIC_URL: str = (env.str("MEMORYADMIN_PUBLIC_URL", "") or "http://127.0.0.1:8000").rstrip("/")
_public = urlsplit(PUBLIC_URL)
_public_host = _public.hostname or ""
ALLOWED_HOSTS: list[str] = [
    f"[{_public_host}]" if ":" in _public_host else _public_host,
    "localhost",
    "127.0.0.1",
    "[::1]",
    *env.list("MEMORYADMIN_ALLOWED_HOSTS", default=[]),
]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
BEHIND_PROXY: bool = env.bool("MEMORYADMIN_BEHIND_PROXY", default=False)
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if BEHIND_PROXY else None
# The only hosts that checks and webhooks may call.
OUTBOUND_HOSTS: list[str] = env.list("MEMORYADMIN_OUTBOUND_HOSTS", default=[])
ROOT_URLCONF = "memoryadmin.urls"

# TLS and rates. docs/security.md explains them.

_is_https, _is_local = _public.scheme == "https", access_options.is_loopback(_public_host)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = _is_https
SECURE_SSL_REDIRECT = _is_https
SECURE_SSL_HOST = _public.netloc.lower().removesuffix(":443")
# A program has sent its key by then, and a redirect would drop its body.
SECURE_REDIRECT_EXEMPT = [r"^(api/v1|mem0)/", r"^(healthz|readyz|metrics)$"]
# HSTS covers every port of a name, and localhost has other servers too.
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _is_https and not _is_local else 0
# HSTS for subdomains and the browsers' preload list bind other sites: the domain's owner decides.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
if _is_local:  # Nothing leaves the machine, so the checks for TLS don't apply.
    SILENCED_SYSTEM_CHECKS += ["security.W004", "security.W008", "security.W012", "security.W016"]
RATE_LIMIT: int | None = access_options.rate_limit(os.environ)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_cotton",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "agents.core",
    "agents.access",
    "agents.jobs",
    "agents.erasure",
    "agents.inference",
    "agents.threads",
    "agents.checkpoints",
    "agents.execution",
    "agents.memory",
    "agents.recall",
    "agents.contexts",
    "agents.archives",
    "agents.consolidation",
    "agents.integrations",
    "agents.transfer",
    "agents.evaluation",
    "agents.dashboard",
]

MIDDLEWARE = [
    "agents.core.headers.browser_headers",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "agents.core.proxy.Scheme",
    "django.middleware.security.SecurityMiddleware",
    "agents.core.middleware.health_probes",
    "agents.monitoring.scraping.metrics",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "agents.core.middleware.RequestGuard",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]

# PostgreSQL

_database: dict[str, Any] = env.db_url("DATABASE_URL")
# Each thread keeps a connection. A pool would make callers wait for a database that is down.
_database |= {"ENGINE": "agents.core.postgres", "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
_database["OPTIONS"] = {
    "connect_timeout": 5,
    # A machine that has vanished closes no connections.
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    **_database.get("OPTIONS", {}),
}
# Only `agents.core.prepared` prepares statements. Some connection poolers can't pass them on.
if env.bool("MEMORYADMIN_DB_PREPARE", default=True):
    _database["OPTIONS"]["prepare_threshold"] = 0
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Artifacts

STORAGES = {
    "default": storage_url.storage_from(
        env.str(storage_url.VARIABLE, ""), home=Home.from_environment().path
    ),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# Models. Empty means the default one; docs/models.md has the other choices.

EMBEDDER: str = env.str("MEMORYADMIN_EMBEDDER", "").strip()
EMBEDDER_MODEL: str = env.str("MEMORYADMIN_EMBEDDER_MODEL", "").strip()
EMBEDDER_KEY: str = env.str("MEMORYADMIN_EMBEDDER_KEY", "").strip()
EMBEDDER_QUERY_PREFIX: str = env.str("MEMORYADMIN_EMBEDDER_QUERY_PREFIX", "")
EMBEDDER_PASSAGE_PREFIX: str = env.str("MEMORYADMIN_EMBEDDER_PASSAGE_PREFIX", "")
RERANKER: str = env.str("MEMORYADMIN_RERANKER", "").strip()
LLM = llm_settings.read(os.environ)
MODELS_DIR = cache_dir() / "models"

# Celery. Redis only wakes a worker, so a silent Redis must never hold up a write.

REDIS_URL: str = env.str("REDIS_URL")
CELERY_BROKER_URL = REDIS_URL
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
# No message needs delivering again. And a worker that fails to acknowledge one to a Redis that has
# died would count itself busy for good.
CELERY_BROKER_TRANSPORT_OPTIONS = {"ack_emulation": False}
# Beat's messages. In the list of `quick`, a few of them waiting would pass for wake-ups.
CELERY_TASK_DEFAULT_QUEUE = "chores"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BEAT_SCHEDULE = {
    "sweep": {"task": "memoryadmin.sweep", "schedule": 5, "options": {"expires": 20}},
    "tidy": {"task": "memoryadmin.tidy", "schedule": 600, "options": {"expires": 600}},
}

# People

AUTH_USER_MODEL = "access.User"
OIDC = access_options.provider(os.environ)
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": limits.PASSWORD_MIN_CHARS},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
# Cookies ignore ports, so the stock names would clash with any other Django site on localhost.
SESSION_COOKIE_NAME = "memoryadmin_session"
CSRF_COOKIE_NAME = "memoryadmin_csrf"
LANGUAGE_COOKIE_NAME = "memoryadmin_language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
CSRF_FAILURE_VIEW = "agents.core.views.csrf_failure"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

EMAIL_URL: str = env.str("MEMORYADMIN_EMAIL_URL", "")
if EMAIL_URL:
    vars().update(env.email_url_config(EMAIL_URL))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("MEMORYADMIN_EMAIL_FROM", "") or f"memoryadmin@{_public_host}"

# Pages

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.i18n",
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "agents.dashboard.templatetags.dashboard",
            ],
        },
    }
]
COTTON_DIR = "components"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ru", "Русский")]
LOCALE_PATHS = [ASSETS_DIR / "locale"]
TIME_ZONE = "UTC"

# REST API

DATA_UPLOAD_MAX_MEMORY_SIZE = limits.BODY_BYTES
DATA_UPLOAD_MAX_NUMBER_FIELDS = limits.FORM_FIELDS
DATA_UPLOAD_MAX_NUMBER_FILES = limits.FORM_FILES
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["agents.access.authentication.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": [],  # Use cases check rights; a missing key fails before them.
    "DEFAULT_PARSER_CLASSES": ["agents.core.parsing.CheckedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "agents.core.parsing.AlwaysJSON",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "agents.core.schema.RouteSchema",
    "EXCEPTION_HANDLER": "agents.core.responses.api_exception_handler",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "memoryadmin",
    "DESCRIPTION": (
        "Store conversations and facts, and see where each fact came from. "
        "Send a key as `Authorization: Bearer KEY`."
    ),
    "VERSION": "1",
    "TAGS": [{"name": name} for name in ("messages", "memories", "search", "profile", "erasures")],
    "COMPONENT_SPLIT_PATCH": False,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enum_id_removal"],
    "GET_LIB_DOC_EXCLUDES": "agents.access.rest.classes_without_public_docs",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_AUTHENTICATION": [],
    "SERVE_INCLUDE_SCHEMA": False,
}

# Monitoring

LOGGING_CONFIG = "agents.core.log_settings.apply"
LOGGING = log_settings.read(os.environ)
METRICS_TOKEN: str = env.str("MEMORYADMIN_METRICS_TOKEN", "").strip()

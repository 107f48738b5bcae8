"""The only code that calls other systems over HTTP.

It calls only hosts that the installation allows or names in its settings, follows no redirect,
takes no proxy from the environment, and gives up after a fixed time and size. Never call it inside
a transaction.
"""

import asyncio
import re
import ssl
import time
from collections.abc import Mapping, Sequence
from contextlib import aclosing, closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, timedelta
from email.utils import parsedate_to_datetime
from functools import cache

import httpx
from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.core import limits
from agents.core.errors import Invalid

AT_ONCE = 10
_HEADERS = {"User-Agent": "memoryadmin", "Accept-Encoding": "identity"}  # Nothing to unpack.
_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(rb"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9A-Fa-f]*:[0-9A-Fa-f:.]+")  # or IPv6
_SECONDS = re.compile(r"[0-9]{1,12}")


class Failure(models.TextChoices):
    """Why there is no answer. Unlike an exception's message, this can be stored and logged."""

    NOT_ALLOWED = "not_allowed", _("The installation does not allow this host.")
    UNREACHABLE = "unreachable", _("The host could not be reached.")
    BROKEN = "broken", _("The connection broke before the answer was complete.")
    TIMEOUT = "timeout", _("No answer came in time.")
    REDIRECT = "redirect", _("The answer was a redirect, which is never followed.")
    TOO_LARGE = "too_large", _("The answer was too large.")


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes | None = None
    reads_body: bool = True  # False if the status is all that matters


@dataclass(frozen=True, kw_only=True)
class ConfiguredRequest(Request):
    """Only for an address from the server's settings, which needs no entry in OUTBOUND_HOSTS."""

    time: timedelta
    answer_bytes: int


@dataclass(frozen=True)
class Answer:
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def retry_after(self) -> timedelta:
        """The wait that the other system asked for, within our limit. Zero if there is none."""
        header, wait = self.headers.get("Retry-After", ""), timedelta()
        if _SECONDS.fullmatch(header):
            wait = timedelta(seconds=int(header))
        else:
            with suppress(ValueError, OverflowError):
                moment = parsedate_to_datetime(header)
                wait = moment.replace(tzinfo=moment.tzinfo or UTC) - timezone.now()
        return min(max(wait, timedelta()), limits.RETRY_AFTER_MAX)


Timed = tuple[Answer | Failure, timedelta]


def require_allowed(url: str, *, field: str = "url") -> None:
    """For the moment when an address is saved. Every request is checked again as it is sent."""
    parsed = plain_url(url)
    if parsed is None:
        detail = gettext("Use an http or https address, with no user name or password in it.")
        raise Invalid(detail, field=field)
    if not _is_allowed(parsed):
        detail = gettext(
            "This installation may not call %(host)s. Whoever runs it can add that to "
            "MEMORYADMIN_OUTBOUND_HOSTS."
        )
        raise Invalid(
            detail % {"host": parsed.netloc.decode()}, field=field, code="host_not_allowed"
        )


def send(request: Request) -> Answer | Failure:
    return send_all([request], within=_time_for(request))[0]


def send_all(requests: Sequence[Request], *, within: timedelta) -> list[Answer | Failure]:
    """A few at a time. Whatever is unanswered when the time is up is a `TIMEOUT`."""
    return [answer for answer, _duration in send_timed(requests, within=within)]


def send_timed(requests: Sequence[Request], *, within: timedelta) -> list[Timed]:
    """Like `send_all`, with how long each answer was waited for."""

    async def one(request: Request, turn: asyncio.Semaphore) -> Answer | Failure:
        # httpx only limits each read, so a host that trickles bytes could go on for ever.
        try:
            async with asyncio.timeout(within.total_seconds()), turn:
                async with asyncio.timeout(_time_for(request).total_seconds()):
                    return await _exchange(request)
        except TimeoutError:
            return Failure.TIMEOUT
        except httpx.ConnectError:
            return Failure.UNREACHABLE
        except (httpx.HTTPError, ssl.SSLError):
            return Failure.BROKEN

    async def timed(request: Request, turn: asyncio.Semaphore) -> Timed:
        began = time.monotonic()
        return await one(request, turn), timedelta(seconds=time.monotonic() - began)

    async def every() -> list[Timed]:
        turn = asyncio.Semaphore(AT_ONCE)
        answers = await asyncio.gather(*(timed(request, turn) for request in requests))
        await asyncio.get_running_loop().shutdown_asyncgens()
        return answers

    # asyncio.run would wait for a name lookup that hangs.
    with closing(asyncio.new_event_loop()) as loop:
        return loop.run_until_complete(every())


def _time_for(request: Request) -> timedelta:
    return request.time if isinstance(request, ConfiguredRequest) else limits.OUTBOUND_TIME


async def _exchange(request: Request) -> Answer | Failure:
    url = plain_url(request.url)
    configured = request if isinstance(request, ConfiguredRequest) else None
    if url is None or not (configured or _is_allowed(url)):
        return Failure.NOT_ALLOWED
    most_bytes = configured.answer_bytes if configured else limits.OUTBOUND_ANSWER_BYTES
    headers = httpx.Headers(_HEADERS)
    headers.update(request.headers)
    outgoing = httpx.Request(request.method, url, headers=headers, content=request.body)
    # Not a client, which looks for proxies, logs addresses, and raises on a malformed Location.
    async with (
        httpx.AsyncHTTPTransport(verify=_tls()) as transport,
        aclosing(await transport.handle_async_request(outgoing)) as response,
    ):
        if 300 <= response.status_code < 400:
            return Failure.REDIRECT
        body = bytearray()
        if request.reads_body:
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > most_bytes:
                    return Failure.TOO_LARGE
        return Answer(response.status_code, response.headers, bytes(body))


def plain_url(url: str) -> httpx.URL | None:
    """None unless it is an http or https address with no user name or password."""
    try:
        parsed = httpx.URL(url)
        has_host = parsed.host and _HOST.fullmatch(parsed.raw_host)  # `host` refuses bad punycode.
    except (httpx.InvalidURL, ValueError):
        return None
    is_plain = parsed.scheme in _DEFAULT_PORTS and has_host and not parsed.userinfo
    return parsed if is_plain and (parsed.port is None or 0 < parsed.port < 65536) else None


def _is_allowed(url: httpx.URL) -> bool:
    return any(_allows(entry.strip(), url) for entry in settings.OUTBOUND_HOSTS)


def _allows(entry: str, url: httpx.URL) -> bool:
    """An entry is `host`, `host:port` or `*.domain`. Without a port it allows any."""
    try:
        named = httpx.URL(f"//{entry.removeprefix('*.')}")  # spelt as the address's host is
    except (httpx.InvalidURL, ValueError):
        return False
    if not named.raw_host or named.raw_path != b"/":
        return False
    host, wanted = url.raw_host.lower(), named.raw_host.lower()
    fits = host.endswith(b"." + wanted) if entry.startswith("*.") else host == wanted
    return fits and named.port in (None, url.port or _DEFAULT_PORTS[url.scheme])


@cache
def _tls() -> ssl.SSLContext:
    """It honours SSL_CERT_FILE, for a receiver under a private authority."""
    return httpx.create_ssl_context()

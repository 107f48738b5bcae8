"""What a reverse proxy knows and this server does not: who is calling, and whether over TLS."""

import ipaddress
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

_SCHEME = "wsgi.url_scheme"  # A trusted X-Forwarded-Proto overrides it.


def client_address(request: HttpRequest) -> str:
    """Behind a proxy: the address that the proxy added. Those before it are the caller's word.

    For IPv6 it is the network, since one caller can choose among all of its addresses.
    """
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.BEHIND_PROXY else ""
    text = forwarded.rpartition(",")[2].strip() or str(request.META.get("REMOTE_ADDR", ""))
    if text.startswith("[") or text.count(":") == 1:  # Some proxies add the port.
        text = text.removeprefix("[").partition("]" if "]" in text else ":")[0]
    try:
        address = ipaddress.IPv6Address(text)
    except ValueError:
        return text
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


class Scheme:
    """With an https public URL, settles the scheme of a request for which no proxy gives one.

    Django must not redirect it: it is either a direct call, or it came through a proxy that is not
    trusted, and would come back the same for ever. A view sees https if it names the public host.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if settings.SECURE_SSL_REDIRECT:
            request.META[_SCHEME] = "https"
            # Browsers send this over TLS alone. So TLS ended before a proxy that says "http".
            if "HTTP_SEC_FETCH_MODE" in request.META:
                request.META.pop("HTTP_X_FORWARDED_PROTO", None)
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *_: object) -> None:
        if settings.SECURE_SSL_REDIRECT and request.get_host() != settings.SECURE_SSL_HOST:
            request.META[_SCHEME] = "http"

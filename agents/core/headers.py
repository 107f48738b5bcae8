"""What every answer tells a browser, beyond the headers of Django's own middleware."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

_UNLESS_SET = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=(), payment=(), usb=()",
}

# For answers that don't pass through Django. They are data, and never a page.
OUTSIDE_DJANGO = [
    (b"cache-control", b"no-store"),
    (b"content-security-policy", b"default-src 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
]


def browser_headers(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        for name, value in _UNLESS_SET.items():
            response.setdefault(name, value)
        return response

    return middleware

"""What answers when no route does, or when one breaks."""

from django.core.exceptions import TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from agents.core import limits
from agents.core.errors import Broken, Forbidden, NotFound, Refusal
from agents.core.responses import refuse


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = _("The request could not be read.")
    if isinstance(exception, TooManyFieldsSent):
        detail = _("A form or an address may have %(limit)d fields at most.")
        detail %= {"limit": limits.FORM_FIELDS}
    elif isinstance(exception, TooManyFilesSent):
        detail = _("A form may have %(limit)d files at most.") % {"limit": limits.FORM_FILES}
    return refuse(request, Refusal(detail))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, NotFound())


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = _("This form is out of date, or cookies are off. Reload the page and try again.")
    return refuse(request, Forbidden(detail))


def server_error(request: HttpRequest) -> HttpResponse:
    return refuse(request, Broken())

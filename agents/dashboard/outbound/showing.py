from django.conf import settings
from django.http import HttpResponse

from agents.dashboard.forms.base import Form
from agents.dashboard.visit import Visit


def show_form(visit: Visit, form: Form, title: str, submit: str) -> HttpResponse:
    """A form that takes an address, under the hosts that it may name."""
    return visit.render(
        "settings/address_form.html",
        status=form.http_status,
        form=form,
        title=title,
        submit=submit,
        hosts=settings.OUTBOUND_HOSTS,
    )

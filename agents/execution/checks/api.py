from uuid import UUID

from rest_framework import serializers

from agents.access.rest import Call, Endpoint, route
from agents.access.shapes import Done
from agents.core import limits
from agents.core.fields import (
    BoundedDict,
    BoundedText,
    Instant,
    Name,
    OrNull,
    Paging,
    Shape,
    Strict,
)
from agents.execution.checks import configuring
from agents.execution.operations.shapes import InFlight


class CheckChange(Strict):
    url = BoundedText(max_length=limits.URL_CHARS, required=False)
    headers = BoundedDict(
        child=serializers.CharField(),
        max_length=limits.CHECK_HEADERS,
        required=False,
        help_text="Stored encrypted; never shown.",
    )
    found_field = Name(
        required=False,
        help_text="A path in the JSON answer, such as `results`, whose value is empty if nothing "
        "was found. `.` is the whole answer. Default: `id`.",
    )
    version_field = Name(
        required=False, allow_blank=True, help_text="For an object: the path of its version."
    )
    in_flight_seconds = InFlight(required=False)


class NewCheck(CheckChange):
    action = Name(help_text="An operation's `action`, or an external object's `kind`.")
    url = BoundedText(
        max_length=limits.URL_CHARS,
        help_text="With `{operation_id}` or `{arguments.NAME}`; for an object, with `{id}`.",
    )


class Check(Shape):
    id = serializers.UUIDField()
    action = Name()
    url = serializers.CharField()
    header_names = serializers.ListField(child=serializers.CharField())
    found_field = Name()
    version_field = OrNull()
    in_flight_seconds = serializers.IntegerField(allow_null=True)
    created_at = Instant()


@Endpoint(Check, takes=Paging)
def list_checks(call: Call) -> object:
    """List the HTTP checks."""
    return configuring.list_checks(call.actor)


@Endpoint(Check, takes=NewCheck, statuses=(201,))
def create_check(call: Call) -> object:
    """Say how to ask a receiver whether an action took place, or an object is current."""
    return configuring.create_check(call.actor, **call.given)


@Endpoint(Check, takes=CheckChange)
def update_check(call: Call, id: UUID) -> object:
    """Change a check."""
    return configuring.update_check(call.actor, id, **call.given)


@Endpoint(Done)
def remove_check(call: Call, id: UUID) -> object:
    """Remove a check."""
    configuring.remove_check(call.actor, id)
    return {"id": id}


urlpatterns = [
    route("checks/", get=list_checks, post=create_check),
    route("checks/<uuid:id>/", patch=update_check),
    route("checks/<uuid:id>/remove/", post=remove_check),
]

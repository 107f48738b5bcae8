from uuid import UUID

from rest_framework import serializers

from agents.access.rest import Call, Endpoint, route
from agents.core.fields import Instant, OrNull, Paging, Shape
from agents.jobs import models, queue


class Job(Shape):
    id = serializers.UUIDField()
    kind = serializers.CharField()
    target_id = serializers.UUIDField()
    status = serializers.ChoiceField(models.Status.values)
    attempts = serializers.IntegerField()
    error = OrNull(help_text="Why the last attempt failed.")
    created_at = Instant()
    finished_at = Instant(allow_null=True)


class JobFilter(Paging):
    status = serializers.ChoiceField(models.Status.values, required=False)


@Endpoint(Job, takes=JobFilter)
def list_jobs(call: Call) -> object:
    """List jobs, newest first."""
    return queue.list_jobs(call.actor, **call.given)


@Endpoint(Job)
def get_job(call: Call, id: UUID) -> object:
    """Read a job."""
    return queue.get_job(call.actor, id)


@Endpoint(Job)
def retry_job(call: Call, id: UUID) -> object:
    """Queue a failed job again."""
    return queue.retry_job(call.actor, id)


urlpatterns = [
    route("jobs/", get=list_jobs),
    route("jobs/<uuid:id>/", get=get_job),
    route("jobs/<uuid:id>/retry/", post=retry_job),
]

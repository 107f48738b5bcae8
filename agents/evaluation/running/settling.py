"""Does a scratch workspace's background work here, in order, so that every run gives the same."""

from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext_noop

from agents.consolidation.models import Run
from agents.consolidation.vocabulary import Fallback
from agents.inference.errors import Trouble
from agents.jobs.kinds import Failure, Progress
from agents.jobs.models import UNFINISHED, Job, Status
from agents.recall import embedding

CAPPED = gettext_noop("The workspace's daily cap for the LLM is reached. Resume the run tomorrow.")
_UNEMBEDDED = gettext_noop("The embedder failed. Health says why.")
_TRIES = 3


def next_job(scratch_id: UUID) -> Job | None:
    """Raises `Failure` if it keeps failing: each later one would wait as long for nothing."""
    job = Job.objects.filter(workspace_id=scratch_id, status__in=UNFINISHED).order_by("id").first()
    if job and job.status == Status.QUEUED and job.attempts >= _TRIES:
        raise Failure(job.error, final=True)
    return job


def is_due(job: Job) -> bool:
    return job.status == Status.QUEUED and job.due_at <= timezone.now()


def is_built(scratch_id: UUID, space: int | None) -> bool:
    """Whether every model of the run has done its part. Without one, the figures would mislead.

    If passages still lack vectors, it embeds some and gives False, or raises `Failure`.
    """
    if Run.objects.filter(workspace_id=scratch_id, fallback=Fallback.CAP).exists():
        raise Failure(CAPPED, final=True)
    waiting = embedding.waiting(scratch_id, space or 0).exclude(trouble=Trouble.TEXT_REFUSED)
    if not (space and waiting.exists()):
        return True
    if embedding.embed(scratch_id, scratch_id) is Progress.DONE:
        raise Failure(_UNEMBEDDED, retry_after=embedding.RETRY_AFTER)
    return False

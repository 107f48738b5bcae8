"""Does an import's jobs in this process, so that the command needs no worker."""

from collections.abc import Callable

from agents.jobs.kinds import Progress
from agents.transfer.importing import applying, staging
from agents.transfer.models import Import


def see_through(job: Import, on_turn: Callable[[Import], None] = lambda _job: None) -> Import:
    """Until it waits for a person, or has ended."""
    staging.run(job.workspace_id, job.id)
    while applying.run(job.workspace_id, job.id) is Progress.MORE:
        on_turn(Import.objects.get(id=job.id))
    return Import.objects.get(id=job.id)

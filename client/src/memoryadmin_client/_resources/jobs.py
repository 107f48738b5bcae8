from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, get, pages, post, segment
from memoryadmin_client.inputs import Id
from memoryadmin_client.models import Job, JobStatus, Page


class Jobs(Resource[Mode]):
    @listing
    def list(
        self, *, status: JobStatus | None = None, page_size: int | None = None
    ) -> Call[Page[Job]]:
        """Background jobs, newest first. Not for agents."""
        return pages("jobs/", Job, page_size, status=status)

    @endpoint
    def get(self, id: Id) -> Call[Job]:
        """Read a job. Not for agents."""
        return get(f"jobs/{segment(id)}/", Job)

    @endpoint
    def retry(self, id: Id, *, idempotency_key: str | None = None) -> Call[Job]:
        """Queue a failed job again. For operators."""
        return post(f"jobs/{segment(id)}/retry/", Job, {}, idempotency_key)

"""What a client offers: its resources, and the calls that belong to none of them."""

from collections.abc import Sequence
from typing import Literal

from memoryadmin_client._binding import Mode, Resource, endpoint
from memoryadmin_client._calls import Call, ask, get, given
from memoryadmin_client._resources.access import Audit, Keys, People, ReviewLinks, Subjects
from memoryadmin_client._resources.artifacts import Artifacts
from memoryadmin_client._resources.checkpoints import Checkpoints
from memoryadmin_client._resources.erasures import Erasures
from memoryadmin_client._resources.jobs import Jobs
from memoryadmin_client._resources.memories import Disputes, Memories
from memoryadmin_client._resources.operations import Checks, Operations
from memoryadmin_client._resources.store import Store
from memoryadmin_client._resources.tasks import Tasks
from memoryadmin_client._resources.threads import Messages, Threads
from memoryadmin_client._resources.webhooks import Webhooks
from memoryadmin_client.models import Hit, Model, ProfileValue, SearchResults, Status


class _Profile(Model):
    values: dict[str, ProfileValue]


class _Found(Model):
    results: list[Hit]
    reranked: bool


class Root(Resource[Mode]):
    def __init__(self, transport: Mode) -> None:
        super().__init__(transport)
        self.messages = Messages(transport)
        self.threads = Threads(transport)
        self.checkpoints = Checkpoints(transport)
        self.tasks = Tasks(transport)
        self.operations = Operations(transport)
        self.checks = Checks(transport)
        self.artifacts = Artifacts(transport)
        self.memories = Memories(transport)
        self.disputes = Disputes(transport)
        self.store = Store(transport)
        self.erasures = Erasures(transport)
        self.subjects = Subjects(transport)
        self.review_links = ReviewLinks(transport)
        self.keys = Keys(transport)
        self.people = People(transport)
        self.webhooks = Webhooks(transport)
        self.audit = Audit(transport)
        self.jobs = Jobs(transport)

    @property
    def url(self) -> str:
        return self._transport.server.url

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.url}>"

    @endpoint
    def profile(
        self, *, subject_id: str | None = None, scope: str | None = None
    ) -> Call[dict[str, ProfileValue]]:
        """The value that each key has for a subject in a scope.

        With no `subject_id`: the key's subject, or else shared records alone.
        """
        call = get("profile/", _Profile, subject_id=subject_id, scope=scope)
        return call.then(lambda profile: profile.values)

    @endpoint
    def search(
        self,
        query: str,
        *,
        subject_id: str | None = None,
        scope: str | None = None,
        sources: Sequence[Literal["memories", "messages"]] | None = None,
        limit: int | None = None,
        rerank: bool | None = None,
    ) -> Call[SearchResults]:
        """Search records in force and past messages. Gives a list of hits, best first.

        With no `subject_id`: the key's subject, or else shared records alone.
        """
        body = given(
            subject_id=subject_id, scope=scope, sources=sources, limit=limit, rerank=rerank
        )
        call = ask("search/", _Found, {"query": query, **body})
        return call.then(lambda found: SearchResults(found.results, reranked=found.reranked))

    @endpoint
    def status(self) -> Call[Status]:
        """Whether background work is running, and how much of it is left."""
        return get("status/", Status)

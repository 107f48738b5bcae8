"""What a client offers: its resources, and the calls that belong to none of them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from memoryadmin_client._binding import Mode, Resource, endpoint
from memoryadmin_client._calls import Call, ask, get, given
from memoryadmin_client._resources.access import (
    Audit,
    Keys,
    OwnWorkspace,
    People,
    ReviewLinks,
    Subjects,
)
from memoryadmin_client._resources.artifacts import Artifacts
from memoryadmin_client._resources.checkpoints import Checkpoints
from memoryadmin_client._resources.consolidations import Consolidations
from memoryadmin_client._resources.contexts import Contexts
from memoryadmin_client._resources.erasures import Erasures
from memoryadmin_client._resources.evaluation_cases import EvaluationCases
from memoryadmin_client._resources.evaluations import Evaluations
from memoryadmin_client._resources.exports import Exports
from memoryadmin_client._resources.imports import Imports
from memoryadmin_client._resources.jobs import Jobs
from memoryadmin_client._resources.memories import Disputes, Memories
from memoryadmin_client._resources.operations import Checks, Operations
from memoryadmin_client._resources.store import Store
from memoryadmin_client._resources.tasks import Tasks
from memoryadmin_client._resources.threads import Messages, Threads
from memoryadmin_client._resources.webhooks import Webhooks
from memoryadmin_client.inputs import Moment
from memoryadmin_client.models import (
    Hit,
    Kind,
    Model,
    Overview,
    ProfileValue,
    SearchResults,
    Status,
)


class _Profile(Model):
    values: dict[str, ProfileValue]


class _Found(Model):
    results: list[Hit]
    reranked: bool
    # An older server gives neither.
    relevant: bool | None = None
    semantic: bool = False

    def as_list(self) -> SearchResults:
        return SearchResults(
            self.results, reranked=self.reranked, semantic=self.semantic, relevant=self.relevant
        )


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
        self.contexts = Contexts(transport)
        self.store = Store(transport)
        self.imports = Imports(transport)
        self.erasures = Erasures(transport)
        self.evaluation_cases = EvaluationCases(transport)
        self.exports = Exports(transport)
        self.evaluations = Evaluations(transport)
        self.subjects = Subjects(transport)
        self.review_links = ReviewLinks(transport)
        self.workspace = OwnWorkspace(transport)
        self.keys = Keys(transport)
        self.people = People(transport)
        self.webhooks = Webhooks(transport)
        self.audit = Audit(transport)
        self.consolidations = Consolidations(transport)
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
        kind: Kind | None = None,
        metadata: Mapping[str, Any] | None = None,
        thread_id: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        valid_at: Moment | None = None,
    ) -> Call[SearchResults]:
        """Search records in force and past messages. Gives a list of hits, best first.

        With no `subject_id`: the key's subject, or else shared records alone. `kind` and
        `metadata` find records alone. `since` and `until` bound when a thing was said, and
        `valid_at` searches as of that time.
        """
        body = given(
            subject_id=subject_id,
            scope=scope,
            sources=sources,
            limit=limit,
            rerank=rerank,
            kind=kind,
            metadata=metadata,
            thread_id=thread_id,
            since=since,
            until=until,
            valid_at=valid_at,
        )
        return ask("search/", _Found, {"query": query, **body}).then(_Found.as_list)

    @endpoint
    def status(self) -> Call[Status]:
        """Whether background work is running, and how much of it is left."""
        return get("status/", Status)

    @endpoint
    def overview(self, *, time_zone: str | None = None) -> Call[Overview]:
        """The last 30 days, the backlog and storage. Days are UTC's by default. Not for agents."""
        return get("overview/", Overview, time_zone=time_zone)

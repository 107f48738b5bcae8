from collections.abc import Sequence

from memoryadmin_client._binding import Mode, Resource, endpoint
from memoryadmin_client._calls import Call, ask, given, post
from memoryadmin_client.inputs import StoreGet, StoreListing, StorePut, StoreSearch
from memoryadmin_client.models import Model, StoreAnswers, StoreOutcome


class _Outcomes(Model):
    puts: list[StoreOutcome]


class Store(Resource[Mode]):
    """The calls behind `MemoryAdminStore`, for programs that do without LangGraph."""

    @endpoint
    def read(
        self,
        *,
        gets: Sequence[StoreGet] | None = None,
        searches: Sequence[StoreSearch] | None = None,
        listings: Sequence[StoreListing] | None = None,
    ) -> Call[StoreAnswers]:
        """Get items, search them and list namespaces. Gives one result for each request."""
        body = given(gets=gets, searches=searches, listings=listings)
        return ask("store/read/", StoreAnswers, body)

    @endpoint
    def write(
        self,
        puts: Sequence[StorePut],
        *,
        subject_patterns: Sequence[Sequence[str]] | None = None,
        user_id: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call[list[StoreOutcome]]:
        """Put and delete items, all or none. Gives what became of each."""
        body = given(puts=puts, subject_patterns=subject_patterns, user_id=user_id)
        return post("store/write/", _Outcomes, body, idempotency_key).then(lambda done: done.puts)

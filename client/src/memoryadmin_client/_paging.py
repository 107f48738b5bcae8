"""Lists that fetch their pages as they are read."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from typing import Generic

from memoryadmin_client._calls import Call, M, given
from memoryadmin_client._transport import Async, Sync
from memoryadmin_client.models import Page


class Listing(Generic[M]):
    """Every item of a list, for `for`. Nothing is fetched until it is read."""

    def __init__(self, transport: Sync, call: Call[Page[M]]) -> None:
        self._transport, self._call = transport, call

    def page(self, cursor: str | None = None) -> Page[M]:
        """The first page, or the one at an earlier page's `next_cursor`."""
        return self._transport.run(_at(self._call, cursor))

    def __iter__(self) -> Iterator[M]:
        cursor = None
        while True:
            page = self.page(cursor)
            yield from page.results
            if not (cursor := page.next_cursor):
                return


class AsyncListing(Generic[M]):
    """Every item of a list, for `async for`. Nothing is fetched until it is read."""

    def __init__(self, transport: Async, call: Call[Page[M]]) -> None:
        self._transport, self._call = transport, call

    async def page(self, cursor: str | None = None) -> Page[M]:
        """The first page, or the one at an earlier page's `next_cursor`."""
        return await self._transport.run(_at(self._call, cursor))

    async def __aiter__(self) -> AsyncIterator[M]:
        cursor = None
        while True:
            page = await self.page(cursor)
            for item in page.results:
                yield item
            if not (cursor := page.next_cursor):
                return


def _at(call: Call[Page[M]], cursor: str | None) -> Call[Page[M]]:
    # Only the cursor is taken from `next`. Behind a proxy its host may not be the client's.
    return replace(call, query={**call.query, **given(cursor=cursor)})

"""Checked by mypy and never run. Each `type: ignore` marks a mistake that must be caught."""

from datetime import date

from memoryadmin_client import AsyncClient, Client
from memoryadmin_client.models import Hit, Memory, Page, ProfileValue, WrittenMemory
from typing_extensions import assert_type  # noqa: UP035 (checked as Python 3.10)


def blocking(client: Client, history: list[dict[str, str]]) -> None:
    client.messages.add("t1", [{"id": "m1", "role": "user", "content": "Hello"}])
    client.messages.add("t1", history)
    memory = client.memories.create("Likes tea", subject_id=None, valid_from=date(2026, 1, 1))
    assert_type(memory, WrittenMemory)
    assert_type(client.profile(), dict[str, ProfileValue])
    assert_type(client.search("tea")[0], Hit)
    assert_type(client.memories.list().page(), Page[Memory])
    for found in client.memories.list():
        assert_type(found, Memory)

    client.memories.create("Likes tea", subject="ann")  # type: ignore[call-arg]
    client.memories.create("Likes tea", pinned="yes")  # type: ignore[arg-type]
    client.memories.retract(memory.id)  # type: ignore[call-arg]
    client.erasures.create(thread_id="t1", message_id=None)  # type: ignore[arg-type]
    print(memory.text)  # type: ignore[attr-defined]


async def awaiting(client: AsyncClient) -> None:
    assert_type(await client.memories.create("Likes tea", subject_id="ann"), WrittenMemory)
    assert_type(await client.profile(), dict[str, ProfileValue])
    assert_type(await client.memories.list().page(), Page[Memory])
    async for found in client.memories.list():
        assert_type(found, Memory)

    await client.memories.create("Likes tea", subject="ann")  # type: ignore[call-arg]
    client.status()  # type: ignore[unused-coroutine]
    iter(client.memories.list())  # type: ignore[call-overload]

"""Checked by mypy and never run. Each `type: ignore` marks a mistake that must be caught."""

from datetime import date

from memoryadmin_client import AsyncClient, Client
from memoryadmin_client.models import ArtifactLine, Hit, Memory, Page, ProfileValue, WrittenMemory
from typing_extensions import assert_type  # noqa: UP035 (checked as Python 3.10)


def blocking(client: Client, history: list[dict[str, str]]) -> None:
    client.messages.add("t1", [{"id": "m1", "role": "user", "content": "Hello"}])
    client.messages.add("t1", history)
    memory = client.memories.create("Likes tea", subject_id=None, valid_from=date(2026, 1, 1))
    assert_type(memory, WrittenMemory)
    assert_type(client.profile(), dict[str, ProfileValue])
    assert_type(client.search("tea")[0], Hit)
    assert_type(client.contexts.create("Tea?", max_turns=2).tokens, int)
    assert_type(client.memories.list().page(), Page[Memory])
    for found in client.memories.list():
        assert_type(found, Memory)
    assert_type(client.imports.wait(client.imports.upload("a.csv", shared=True).id).size, int)

    client.imports.upload("a.csv", date_order="ymd")  # type: ignore[arg-type]
    client.memories.create("Likes tea", subject="ann")  # type: ignore[call-arg]
    client.memories.create("Likes tea", pinned="yes")  # type: ignore[arg-type]
    client.contexts.create("Tea?", budget=100)  # type: ignore[call-arg]
    client.memories.retract(memory.id)  # type: ignore[call-arg]
    client.erasures.create(thread_id="t1", message_id=None)  # type: ignore[arg-type]
    print(memory.text)  # type: ignore[attr-defined]


async def awaiting(client: AsyncClient) -> None:
    assert_type(await client.memories.create("Likes tea", subject_id="ann"), WrittenMemory)
    assert_type((await client.imports.wait("id", timeout=5)).size, int)
    assert_type(await client.profile(), dict[str, ProfileValue])
    assert_type(await client.memories.list().page(), Page[Memory])
    async for found in client.memories.list():
        assert_type(found, Memory)

    await client.memories.create("Likes tea", subject="ann")  # type: ignore[call-arg]
    client.status()  # type: ignore[unused-coroutine]
    iter(client.memories.list())  # type: ignore[call-overload]


def guarding(client: Client, id: str) -> None:
    with client.guard("ticket-1", action="create", definite=KeyError, wait=5) as op:
        assert_type(op.idempotency_key, str)
    assert_type(client.artifacts.read(id), bytes)
    assert_type(client.artifacts.search(id, "error").page(), Page[ArtifactLine])

    @client.guarded(operation_id=lambda order, **_: f"ticket-{order}", verify=lambda op: op.id)
    def create(order: int, *, idempotency_key: str = "") -> str:
        return idempotency_key

    create(1)
    create("one")  # type: ignore[arg-type]
    client.guard("ticket-1", action="create", lease=5)  # type: ignore[call-arg]
    client.guarded(operation_id="ticket-1")  # type: ignore[arg-type]


async def guarding_async(client: AsyncClient) -> None:
    async with client.guard("ticket-1", action="create") as op:
        assert_type(op.execute, bool)

    @client.guarded(operation_id=lambda order: f"ticket-{order}")
    async def create(order: int) -> str:
        return "T-1"

    await create(1)
    create(1)  # type: ignore[unused-coroutine]
    client.guarded(operation_id=str)(len)  # type: ignore[arg-type]
    with client.guard("ticket-1", action="create"):  # type: ignore[attr-defined]
        pass

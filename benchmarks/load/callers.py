"""Callers on bare sockets. They share the machine with the server, so they must cost little."""

import asyncio
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import quantiles

from benchmarks.server import HOST

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Call:
    path: str
    body: object = None  # with one, it is a POST


@dataclass(frozen=True)
class Rate:
    per_second: float
    p95_ms: float


def measure(port: int, keys: list[str], make: Callable[[int], Call], seconds: float) -> Rate:
    """A caller for each key sends `make(its number)` as soon as it has the last answer."""
    times: list[float] = []

    async def call_until(deadline: float, number: int, key: str) -> None:
        reader, writer = await asyncio.open_connection(HOST, port)
        while (began := time.perf_counter()) < deadline:
            writer.write(_encoded(make(number), key))
            head = await reader.readuntil(b"\r\n\r\n")
            length = _LENGTH.search(head)
            body = await (reader.readexactly(int(length[1])) if length else _chunks(reader))
            if not head.startswith(b"HTTP/1.1 2"):
                raise RuntimeError(f"{head[:12].decode()}: {body.decode()}")
            times.append(time.perf_counter() - began)
        writer.close()

    async def call_all() -> None:
        await asyncio.gather(*(call_until(start + seconds, *each) for each in enumerate(keys)))

    start = time.perf_counter()
    asyncio.run(call_all())
    return Rate(len(times) / (time.perf_counter() - start), 1_000 * quantiles(times, n=20)[-1])


async def _chunks(reader: asyncio.StreamReader) -> bytes:
    return await reader.readuntil(b"\r\n0\r\n\r\n")


def _encoded(call: Call, key: str) -> bytes:
    body = b"" if call.body is None else json.dumps(call.body).encode()
    head = (
        f"{'POST' if body else 'GET'} /api/v1/{call.path} HTTP/1.1\r\nHost: {HOST}\r\n"
        f"Authorization: Bearer {key}\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body

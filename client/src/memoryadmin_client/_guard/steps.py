"""The guard's logic is written once, as generators of steps. These carry the steps out.

A step's result is sent back into the generator, and its exception is thrown there.
"""

import asyncio
import inspect
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from memoryadmin_client._calls import Call
from memoryadmin_client._guard.options import Verify
from memoryadmin_client._transport import Async, Sync
from memoryadmin_client.models import Operation

R = TypeVar("R")


@dataclass(frozen=True)
class Pause:
    seconds: float


@dataclass(frozen=True)
class Look:
    verify: Verify
    operation: Operation

    def __call__(self) -> Any:
        try:
            return self.verify(self.operation)
        except StopIteration as error:  # A future can't carry it.
            raise RuntimeError("`verify` raised StopIteration.") from error


Steps = Generator[Call[Any] | Pause | Look, Any, R]


def send(call: Call[R]) -> Steps[R]:
    return cast(R, (yield call))


def run(steps: Steps[R], transport: Sync) -> R:
    result: Any = None
    failure: Exception | None = None
    while True:
        try:
            step = steps.send(result) if failure is None else steps.throw(failure)
        except StopIteration as end:
            return cast(R, end.value)
        result = failure = None
        try:
            if isinstance(step, Pause):
                time.sleep(step.seconds)
            else:
                result = step() if isinstance(step, Look) else transport.run(step)
        except Exception as error:
            failure = error


async def arun(steps: Steps[R], transport: Sync | Async) -> R:
    result: Any = None
    failure: Exception | None = None
    while True:
        try:
            step = steps.send(result) if failure is None else steps.throw(failure)
        except StopIteration as end:
            return cast(R, end.value)
        result = failure = None
        try:
            if isinstance(step, Pause):
                await asyncio.sleep(step.seconds)
            elif isinstance(step, Look):
                result = await _look(step)
            elif isinstance(transport, Sync):  # Middleware has one client for any number of loops.
                result = await asyncio.to_thread(transport.run, step)
            else:
                result = await transport.run(step)
        except Exception as error:
            failure = error


async def _look(look: Look) -> Any:
    found = look() if inspect.iscoroutinefunction(look.verify) else await asyncio.to_thread(look)
    return await found if inspect.isawaitable(found) else found

"""Lets a test that is written for `Client` drive an `AsyncClient`."""

import inspect

from memoryadmin_client import AsyncListing
from memoryadmin_client._binding import Resource


class Blocking:
    def __init__(self, target, runner):
        self._target, self._runner = target, runner

    def __getattr__(self, name):
        found = getattr(self._target, name)
        if isinstance(found, Resource):
            return Blocking(found, self._runner)
        if inspect.iscoroutinefunction(found):
            return lambda *args, **kwargs: self._runner.run(found(*args, **kwargs))
        if callable(found):
            return lambda *args, **kwargs: self._listing(found(*args, **kwargs))
        return found

    def __iter__(self):
        async def everything():
            return [item async for item in self._target]

        return iter(self._runner.run(everything()))

    def _listing(self, result):
        assert isinstance(result, AsyncListing), "Any other call of an AsyncClient is a coroutine."
        return Blocking(result, self._runner)

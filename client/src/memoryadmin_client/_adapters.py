"""The arguments that the adapters for agent frameworks have in common."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from memoryadmin_client import errors
from memoryadmin_client._client import Client
from memoryadmin_client._guard.options import GuardOptions, Options

# The errors that `on_unavailable="continue"` goes on after.
UNAVAILABLE = (errors.NetworkError, errors.ServerError, errors.ThrottledError)
NO_WORDS = "…"  # A context needs a request, and the server skips a blank message.


def blocking_client(client: Client | None) -> Client:
    """An async connection belongs to one event loop, and an agent often outlives its loop."""
    if client is not None and not isinstance(client, Client):
        raise TypeError("`client` is a Client. It serves async runs too.")
    return client or Client()


def check_memory_arguments(
    options: Iterable[str], known: Mapping[str, object], on_unavailable: str, on_context: object
) -> None:
    if unknown := set(options) - known.keys():
        raise TypeError(f"There is no option {min(unknown)!r}. Use any of: {', '.join(known)}.")
    if on_unavailable not in ("raise", "continue"):
        raise ValueError('`on_unavailable` is "raise" or "continue".')
    if inspect.iscoroutinefunction(on_context):
        raise TypeError("`on_context` is a plain function. Async runs call it in a thread.")


def options_by_tool(
    tools: Iterable[Any] | Mapping[str, GuardOptions],
    common: GuardOptions,
    name_of: Callable[[Any], str],
) -> dict[str, Options]:
    """A tool's own options come before the common ones, and `refuse_similar` is on by default."""
    own = tools if isinstance(tools, Mapping) else {name_of(tool): {} for tool in tools}
    return {
        name_of(tool): Options(**{"refuse_similar": True, **common, **its})
        for tool, its in own.items()
    }

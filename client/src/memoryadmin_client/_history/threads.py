"""Finds the checkpoint in which a framework keeps a conversation."""

from memoryadmin_client import errors
from memoryadmin_client._client import Client
from memoryadmin_client.models import CheckpointWithState

# A state has it under its framework's name. As a value, an erasure could take the name for a quote.
FORMAT = 1
MOVED_ON = "thread_moved_on"
MOST_TRIES = 100  # A try is lost only to another writer's success.


def latest(client: Client, thread: str, framework: str) -> CheckpointWithState | None:
    """Refuses another framework's state, which the next write would bury."""
    try:
        found = client.checkpoints.latest(thread)
    except errors.NotFoundError:
        return None
    if found.state.get(framework) != FORMAT:
        raise errors.ConflictError(
            f"The thread “{thread}” holds a state that is not for {framework}. Use another name.",
            status=409,
            code="other_framework",
        )
    return found

"""What guarded tools share in any framework: their key, and what the model is told of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from memoryadmin_client import errors
from memoryadmin_client._guard import receipts
from memoryadmin_client._text import as_text
from memoryadmin_client.models import Operation

_key: ContextVar[str] = ContextVar("idempotency_key")


def idempotency_key() -> str:
    """Inside a guarded tool: the key to pass to the receiver. It is the `operation_id`."""
    if key := _key.get(None):
        return key
    raise RuntimeError(
        "Only a tool that GuardMiddleware guards, or GuardCapability, has an idempotency key."
    )


@contextmanager
def keyed(key: str) -> Iterator[None]:
    token = _key.set(key)
    try:
        yield
    finally:
        _key.reset(token)


def question(operation: Operation, tool_call_id: str | None) -> dict[str, Any]:
    """What a run that pauses tells the application."""
    return {
        "type": "unresolved_operation",
        "message": f"It is not settled whether {operation.action} took effect. Resume when it is.",
        "outcome": operation.outcome,
        "id": operation.id,
        "operation_id": operation.operation_id,
        "action": operation.action,
        "tool_call_id": tool_call_id,
    }


def without_result(receipt: Any) -> str | None:
    """For a success whose receipt is not a result."""
    if isinstance(receipt, dict) and receipts.STAND_IN in receipt:
        return f"This was carried out. Its result was not kept: {as_text(receipt)}"
    return "This was carried out." if receipt is None else None


def failure(receipt: Any) -> str:
    if isinstance(receipt, dict) and set(receipt) == {"error", "message"}:
        receipt = f"{receipt['error']}: {receipt['message']}"
    why = "" if receipt is None else f" {as_text(receipt)}"
    return f"This failed, and had no effect.{why}"


def refusal(error: errors.APIError) -> str | None:
    """Why the ledger would not start a call, if that is the model's business."""
    if error.code == "similar_unresolved":
        return (
            "Not run. An earlier call with the same arguments may have taken effect, and is "
            "not settled yet. Don't repeat it or work around it. Tell the user."
        )
    if isinstance(error, errors.ErasedError):
        return "Not run. This may have been done before, and its record is erased."
    if any(problem.field.startswith("arguments") for problem in error.errors):
        return f"Not run. Fix the arguments. {error.detail}"
    return None


def arguments_differ(first: Operation) -> str:
    """For a call whose operation has ended, with other arguments."""
    what = "was carried out" if first.outcome == "succeeded" else "had no effect"
    return (
        "Not run with these arguments. This call was already made with "
        f"{as_text(first.arguments)}, and {what}."
    )

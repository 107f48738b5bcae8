"""What the client raises. `MemoryAdminError` catches all of it."""

from collections.abc import Sequence
from typing import Any

from memoryadmin_client.models import FieldProblem, Operation


class MemoryAdminError(Exception):
    idempotency_key: str | None = None
    """The key of the write that failed. Repeating the call with it can't make a duplicate."""


class ConfigurationError(MemoryAdminError, ValueError):
    """The URL or the key is missing or malformed. Nothing was sent."""


class NetworkError(MemoryAdminError):
    """No answer came, retries included. A write may or may not have been carried out."""


class UnexpectedResponseError(MemoryAdminError):
    """The answer is not one that memoryadmin gives, such as a redirect or a proxy's login page."""


class IntegrityError(MemoryAdminError):
    """A file's bytes were not the expected ones. Nothing was stored or written."""


class WaitTimeoutError(MemoryAdminError, TimeoutError):
    """A `wait` ran out of time. The server's work goes on, and can be waited for again."""


class APIError(MemoryAdminError):
    """The server answered with an error. Branch on `code`: `detail` is for people."""

    # The defaults let pickle rebuild the error, so that it can leave a worker process.
    def __init__(
        self,
        detail: str,
        *,
        status: int = 0,
        code: str = "",
        errors: Sequence[FieldProblem] = (),
        retry_after: float | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        self.code = code
        self.errors = list(errors)
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.detail}"


class InvalidError(APIError):
    """400. `errors` names the fields."""


class AuthenticationError(APIError):
    """401. The key is unknown or revoked."""


class ForbiddenError(APIError):
    """403. The key's role does not allow this."""


class NotFoundError(APIError):
    """404. It does not exist, or it is someone else's."""


class ConflictError(APIError):
    """409. The request does not fit what is stored."""


class StaleVersionError(ConflictError):
    """409. The record has changed since it was read."""


class ErasedError(APIError):
    """410. It was erased."""


class TooLargeError(APIError):
    """413. The body is over the limit."""


class MismatchError(APIError):
    """422. This idempotency key or operation_id was used for a different request."""


class BudgetTooSmallError(APIError):
    """422. A context's required parts don't fit. `detail` says how many tokens they need."""


class ThrottledError(APIError):
    """429. `retry_after` says how many seconds to wait, if the server did."""


class ServerError(APIError):
    """5xx. A write may or may not have been carried out."""


class NoEffect(Exception):
    """Raise it in a guard to say that the effect certainly did not happen, and never will."""


class OperationError(MemoryAdminError):
    """A guard has no receipt to give. `operation` is as the ledger last showed it."""

    def __init__(self, message: str, operation: Operation) -> None:
        super().__init__(message, operation)  # From these, pickle rebuilds it.
        self.operation = operation

    def __str__(self) -> str:
        return str(self.args[0])


class OperationFailed(OperationError):
    """The effect did not happen, and there is no permit to try again."""


class LeaseExpired(OperationFailed):
    """The ledger's answers came too late to act on. Nothing ran, and the next call may."""


class OperationUnresolved(OperationError):
    """The effect may have happened. Calling again with the same `operation_id` is safe."""


class OperationPending(OperationUnresolved):
    """Another attempt holds the lease. It may be at work, or have died a moment ago."""


class OutcomeUnknown(OperationUnresolved):
    """Nobody knows whether the effect happened. A check or an operator has to settle it."""


class OperationConflict(OperationUnresolved):
    """The evidence disagrees, and the effect may have happened twice. An operator has to decide."""

    result: Any = None
    """If this very call had the effect, what it gave."""


class ReceiptNotRecorded(OperationUnresolved):
    """The effect happened, but the ledger did not take its receipt, and will show it as unknown."""

    result: Any = None
    """What the effect gave."""
    attempt_token: str | None = None
    """With it, `operations.add_receipt` can still deliver the receipt."""

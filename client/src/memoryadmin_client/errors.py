"""What the client raises. `MemoryAdminError` catches all of it."""

from collections.abc import Sequence

from memoryadmin_client.models import FieldProblem


class MemoryAdminError(Exception):
    idempotency_key: str | None = None
    """The key of the write that failed. Repeating the call with it can't make a duplicate."""


class ConfigurationError(MemoryAdminError, ValueError):
    """The URL or the key is missing or malformed. Nothing was sent."""


class NetworkError(MemoryAdminError):
    """No answer came, retries included. A write may or may not have been carried out."""


class UnexpectedResponseError(MemoryAdminError):
    """The answer is not one that memoryadmin gives, such as a redirect or a proxy's login page."""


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
    """422. This idempotency key was used for a different request."""


class ThrottledError(APIError):
    """429. `retry_after` says how many seconds to wait, if the server did."""


class ServerError(APIError):
    """5xx. A write may or may not have been carried out."""

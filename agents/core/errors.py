"""The refusals that use cases raise. The API and the pages each render them in their own way."""

from dataclasses import dataclass

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

from agents.core import limits, logs


@dataclass(frozen=True)
class FieldError:
    field: str
    message: str


class Refusal(Exception):
    """A request that was understood and not carried out. Nothing of it was written."""

    status = 400
    code = "invalid"

    def __init__(self, detail: str, *, field: str = "", code: str = "") -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.errors = [FieldError(field, detail)] if field else []


class Invalid(Refusal):
    pass


class Forbidden(Refusal):
    status = 403
    code = "forbidden"


class NotFound(Refusal):
    """Missing, or someone else's: the two must look the same."""

    status = 404
    code = "not_found"

    def __init__(self, *, field: str = "") -> None:
        super().__init__(_("Not found."), field=field)


class Conflict(Refusal):
    status = 409
    code = "conflict"


class StaleVersion(Conflict):
    code = "stale_version"

    def __init__(self, current: int, *, field: str = "version") -> None:
        detail = _("This has changed since it was read. It is now at version %(version)d.")
        super().__init__(detail % {"version": current}, field=field)


class Erased(Refusal):
    status = 410
    code = "erased"

    def __init__(self, detail: str = "") -> None:
        super().__init__(detail or _("This was erased."))


class WorkspaceErased(Erased):
    def __init__(self) -> None:
        super().__init__(_("This workspace was erased."))


class LengthRequired(Refusal):
    status = 411
    code = "length_required"


class TooLarge(Refusal):
    status = 413
    code = "too_large"


class BodyTooLarge(TooLarge):
    def __init__(self) -> None:
        super().__init__(f"A request body may be {limits.BODY_BYTES:,} bytes at most.")


class Mismatch(Refusal):
    """A name that stands for one request came with another."""

    status = 422
    code = "mismatch"


class Throttled(Refusal):
    status = 429
    code = "throttled"

    def __init__(self, detail: str, *, retry_after: int) -> None:
        super().__init__(detail)
        self.retry_after = retry_after


class Broken(Refusal):
    """What the caller is told of a bug. The request's id leads to the log's lines about it."""

    status = 500
    code = "server_error"

    def __init__(self) -> None:
        detail = _("Something broke on the server. Its log says where.")
        if request_id := logs.request_id():
            detail += " " + _("Request id: %(id)s") % {"id": request_id}
        super().__init__(detail)


class Unavailable(Refusal):
    status = 503
    code = "unavailable"
    retry_after = 2


class DatabaseUnavailable(Unavailable):
    CAUSES = (OperationalError, InterfaceError)

    def __init__(self) -> None:
        super().__init__(_("The database can't be reached. Try again in a moment."))

"""How a guard behaves. Mistakes are refused here, before there is an attempt to lose."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from typing_extensions import TypedDict

from memoryadmin_client.errors import NoEffect, OperationUnresolved
from memoryadmin_client.models import Operation

Verify = Callable[[Operation], Any]
Definite = type[Exception] | tuple[type[Exception], ...]


class GuardOptions(TypedDict, total=False):
    verify: Verify | None
    """Looks for the effect at the receiver. Gives its receipt, or None if it is not there."""
    in_flight_seconds: int | None
    """The longest that a request can take to show there. Without it, None settles nothing."""
    definite: Definite
    """The exceptions which, like `NoEffect`, prove that the effect did not happen."""
    retry_failed: bool
    """Run again if an earlier call ended in such an exception."""
    wait: float
    """Seconds to wait for an earlier attempt to end, or for a check or an operator. Default: 0."""
    lease_seconds: float
    """How long after the last heartbeat the outcome becomes unknown. Default: 60."""
    receipt_timeout: float
    """Seconds to keep trying to deliver the receipt. Default: 300."""
    refuse_similar: bool
    """Don't start while another operation with this action and arguments is unresolved."""


@dataclass(frozen=True)
class Options:
    verify: Verify | None = None
    in_flight_seconds: int | None = None
    definite: Definite = ()
    retry_failed: bool = False
    wait: float = 0
    lease_seconds: float = 60
    receipt_timeout: float = 300
    refuse_similar: bool = False

    def __post_init__(self) -> None:
        kinds = self.definite if isinstance(self.definite, tuple) else (self.definite,)
        if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
            raise TypeError("`definite` is a subclass of Exception, or a tuple of them.")
        if self.verify is not None and not callable(self.verify):
            raise TypeError("`verify` is a function that takes the operation.")
        for name in ("wait", "lease_seconds", "receipt_timeout"):
            if not getattr(self, name) >= 0:
                raise ValueError(f"`{name}` is a number of seconds, and not negative.")
        in_flight = self.in_flight_seconds
        if in_flight is not None and not (isinstance(in_flight, int) and in_flight >= 0):
            raise ValueError("`in_flight_seconds` is a whole number, and not negative.")

    def is_definite(self, error: BaseException) -> bool:
        if isinstance(error, OperationUnresolved):  # A guard within this one is in doubt.
            return False
        return isinstance(error, (NoEffect, self.definite))

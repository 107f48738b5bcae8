"""The typed Python client of memoryadmin.

Results are described in `memoryadmin_client.models`, and arguments in `memoryadmin_client.inputs`.
"""

from memoryadmin_client._client import AsyncClient, Client
from memoryadmin_client._guard.blocks import AsyncGuard, Effect, Guard
from memoryadmin_client._guard.options import GuardOptions
from memoryadmin_client._paging import AsyncListing, Listing
from memoryadmin_client.errors import (
    APIError,
    AuthenticationError,
    ConfigurationError,
    ConflictError,
    ErasedError,
    ForbiddenError,
    IntegrityError,
    InvalidError,
    LeaseExpired,
    MemoryAdminError,
    MismatchError,
    NetworkError,
    NoEffect,
    NotFoundError,
    OperationConflict,
    OperationError,
    OperationFailed,
    OperationPending,
    OperationUnresolved,
    OutcomeUnknown,
    ReceiptNotRecorded,
    ServerError,
    StaleVersionError,
    ThrottledError,
    TooLargeError,
    UnexpectedResponseError,
)

__all__ = [
    "APIError",
    "AsyncClient",
    "AsyncGuard",
    "AsyncListing",
    "AuthenticationError",
    "Client",
    "ConfigurationError",
    "ConflictError",
    "Effect",
    "ErasedError",
    "ForbiddenError",
    "Guard",
    "GuardOptions",
    "IntegrityError",
    "InvalidError",
    "LeaseExpired",
    "Listing",
    "MemoryAdminError",
    "MismatchError",
    "NetworkError",
    "NoEffect",
    "NotFoundError",
    "OperationConflict",
    "OperationError",
    "OperationFailed",
    "OperationPending",
    "OperationUnresolved",
    "OutcomeUnknown",
    "ReceiptNotRecorded",
    "ServerError",
    "StaleVersionError",
    "ThrottledError",
    "TooLargeError",
    "UnexpectedResponseError",
]

"""The typed Python client of memoryadmin.

Results are described in `memoryadmin_client.models`, and arguments in `memoryadmin_client.inputs`.
"""

from memoryadmin_client._client import AsyncClient, Client
from memoryadmin_client._paging import AsyncListing, Listing
from memoryadmin_client.errors import (
    APIError,
    AuthenticationError,
    ConfigurationError,
    ConflictError,
    ErasedError,
    ForbiddenError,
    InvalidError,
    MemoryAdminError,
    MismatchError,
    NetworkError,
    NotFoundError,
    ServerError,
    StaleVersionError,
    ThrottledError,
    TooLargeError,
    UnexpectedResponseError,
)

__all__ = [
    "APIError",
    "AsyncClient",
    "AsyncListing",
    "AuthenticationError",
    "Client",
    "ConfigurationError",
    "ConflictError",
    "ErasedError",
    "ForbiddenError",
    "InvalidError",
    "Listing",
    "MemoryAdminError",
    "MismatchError",
    "NetworkError",
    "NotFoundError",
    "ServerError",
    "StaleVersionError",
    "ThrottledError",
    "TooLargeError",
    "UnexpectedResponseError",
]

"""Outside Django's middleware, an exception still gets the answer that the REST API gives."""

import logging

from django.http import HttpResponse

from agents.core.errors import Broken, DatabaseUnavailable, Refusal
from agents.core.responses import api_exception_handler, as_json

logger = logging.getLogger(__name__)


def refusal_for(error: Exception) -> HttpResponse:
    if isinstance(error, Refusal):
        return as_json(error)
    if response := api_exception_handler(error, {}):
        if response.status_code == 401:
            response["WWW-Authenticate"] = "Bearer"
        return response
    # The SDK would send the exception's own words, which often quote data.
    logger.error("An MCP request failed.", exc_info=error)
    is_outage = isinstance(error, DatabaseUnavailable.CAUSES)
    return as_json(DatabaseUnavailable() if is_outage else Broken())

"""docs/openapi.json is the API's contract: current, in the manual, and only ever added to."""

import re

import pytest
from django.core.management import CommandError
from django.urls import path
from rest_framework.views import APIView

from agents.core import limits
from tests import write_schema
from tests.openapi import COMMITTED, breaking_changes, committed, operations

MANUAL = COMMITTED.with_name("api.md")


def test_nothing_that_callers_rely_on_is_lost(served):
    assert breaking_changes(committed(), served) == []


def test_the_committed_schema_is_the_served_one(served):
    is_current = committed() == served  # Kept from pytest, which would diff thousands of lines.

    assert is_current, f"Run `{write_schema.COMMAND}`."


def test_the_schema_is_valid_and_has_no_warnings(served):
    assert write_schema.generate()["paths"].keys() == served["paths"].keys()


def test_a_route_that_the_schema_cannot_describe_is_refused(settings):
    class Undescribed(APIView):
        def get(self, request): ...

    class Routes:
        urlpatterns = [path("undescribed/", Undescribed.as_view())]

    settings.ROOT_URLCONF = Routes

    with pytest.raises(CommandError, match="warnings"):
        write_schema.generate()


def test_the_manual_has_every_route(served):
    listed = set(re.findall(r"^\| `([A-Z]+ \S+)`", MANUAL.read_text(), re.MULTILINE))

    assert listed == {name.replace("/api/v1/", "") for name in operations(served)}


def test_the_manual_has_every_limit():
    listed = set(re.findall(r"`([A-Z0-9_]+)` \|$", MANUAL.read_text(), re.MULTILINE))

    assert listed == {name for name in vars(limits) if name.isupper()}

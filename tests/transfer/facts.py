"""Short ways to say what a fact file was read as."""

from datetime import UTC, datetime

import msgspec
import pytest

from agents.transfer.notes import Unreadable
from tests.transfer.importing import read


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def facts(content, name="file", **options):
    return read(content, name, **options)[1]


def said(content, name="file", **options):
    """All that the facts say, without where they stand in the file."""
    return [msgspec.to_builtins(fact) | {"place": None} for fact in facts(content, name, **options)]


def statements(content, name="file", **options):
    return [fact.statement for fact in facts(content, name, **options)]


def noted(content, name="file", **options):
    return [(n.code, n.place and n.place.number) for n in read(content, name, **options)[2]]


def refused(content, name="file", **options):
    with pytest.raises(Unreadable) as caught:
        read(content, name, **options)
    return caught.value

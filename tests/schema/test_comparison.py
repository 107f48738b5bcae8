"""Comparing two schemas tells a change that would break a caller from an addition."""

import json
import re

import pytest

from tests import write_schema
from tests.openapi import breaking_changes, committed
from tests.schema.editing import changed, field, shape


def memories(document):
    return document["paths"]["/api/v1/memories/"]


def retry(document):
    return document["paths"]["/api/v1/jobs/{id}/retry/"]["post"]


def parameter(document, name):
    return next(p for p in memories(document)["get"]["parameters"] if p["name"] == name)


BREAKING = {
    "GET /api/v1/status/ is gone": lambda d: d["paths"].pop("/api/v1/status/"),
    "POST /api/v1/memories/ is gone": lambda d: memories(d).pop("post"),
    "another operationId": lambda d: memories(d)["get"].update(operationId="other"),
    "answer 200 is gone": lambda d: memories(d)["post"]["responses"].pop("200"),
    "query key is gone": lambda d: memories(d)["get"]["parameters"].remove(parameter(d, "key")),
    "query key is now required": lambda d: parameter(d, "key").update(required=True),
    "query kind lost the value semantic": lambda d: parameter(d, "kind")["schema"]["enum"].pop(0),
    "body: messages: name is gone": lambda d: shape(d, "NewMessage")["properties"].pop("name"),
    "body: scope is now required": lambda d: shape(d, "NewMemory")["required"].append("scope"),
    "key no longer takes null": lambda d: field(d, "NewMemory.key").pop("nullable"),
    "key has a tighter maxLength": lambda d: field(d, "NewMemory.key").update(maxLength=8),
    "key has a tighter minLength": lambda d: field(d, "NewMemory.key").update(minLength=8),
    "key now takes only listed values": lambda d: field(d, "NewMemory.key").update(enum=["a"]),
    "content lost its form 2": lambda d: field(d, "NewMessage.content")["oneOf"].pop(),
    "memory: evidence: quote is gone": lambda d: shape(d, "Evidence")["properties"].pop("quote"),
    "values: scope is gone": lambda d: shape(d, "ProfileValue")["properties"].pop("scope"),
    "worker lost the value down": lambda d: field(d, "Status.worker")["enum"].remove("down"),
    "text may now be missing": lambda d: shape(d, "Hit")["required"].remove("text"),
    "text may now be null": lambda d: field(d, "Hit.text").update(nullable=True),
    "score has another type": lambda d: field(d, "Hit.score").update(type="string"),
    "retry/ body: statement is now required": lambda d: retry(d).update(
        requestBody=memories(d)["post"]["requestBody"]
    ),
}
HARMLESS = {
    "a route": lambda d: d["paths"].update({"/api/v1/more/": memories(d)}),
    "an optional input": lambda d: shape(d, "NewMemory")["properties"].update(more={}),
    "an input made optional": lambda d: shape(d, "NewMemory")["required"].remove("statement"),
    "an input that takes null": lambda d: field(d, "NewMemory.pinned").update(nullable=True),
    "a looser limit": lambda d: field(d, "NewMemory.key").update(maxLength=9_999),
    "a value": lambda d: field(d, "Status.worker")["enum"].append("draining"),
    "a description": lambda d: field(d, "Hit.text").update(description="Other words."),
    "a field in an answer": lambda d: (
        shape(d, "Hit")["properties"].update(more={}),
        shape(d, "Hit")["required"].append("more"),
    ),
    "a renamed component": lambda d: d.update(
        json.loads(re.sub(r'(["/])Hit"', r'\1Match"', json.dumps(d)))
    ),
}


@pytest.mark.parametrize("report", BREAKING)
def test_a_breaking_change_is_named(report):
    assert report in "\n".join(breaking_changes(committed(), changed(BREAKING[report])))


@pytest.mark.parametrize("name", HARMLESS)
def test_an_addition_is_allowed(name):
    assert breaking_changes(committed(), changed(HARMLESS[name])) == []


def test_regenerating_writes_an_addition_and_refuses_a_loss(tmp_path):
    target, grown = tmp_path / "openapi.json", changed(HARMLESS["a route"])
    write_schema.write(committed(), target)

    write_schema.write(grown, target)
    with pytest.raises(SystemExit, match="GET /api/v1/more/ is gone"):
        write_schema.write(committed(), target)

    assert json.loads(target.read_text()) == grown

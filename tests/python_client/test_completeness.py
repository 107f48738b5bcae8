"""The client keeps up with the API: every operation, every input and every field of an answer."""

import inspect
import re
from collections import defaultdict
from typing import get_args, get_type_hints
from uuid import UUID

import pytest
from memoryadmin_client import Client, inputs, models
from memoryadmin_client._binding import Resource, endpoint, listing

from tests.openapi import CONTAINER_KEYWORDS, committed, operations, resolved

ID = UUID(int=0)
SCHEMA = committed()
# The packed routes are MemoryAdminSaver's, which has tests of its own.
OPERATIONS = {name: op for name, op in operations(SCHEMA).items() if "/packed/" not in name}


@pytest.fixture(scope="module")
def calls():
    """By operation, what each of the client's methods sends when it is given every argument."""
    with Client("http://memory.test", "ma_key") as client:
        resources = [
            client,
            *(part for part in vars(client).values() if isinstance(part, Resource)),
        ]
    found = defaultdict(list)
    for resource in resources:
        for _, method in inspect.getmembers_static(type(resource)):
            if isinstance(method, endpoint | listing):
                call = method.describe(resource, **every_argument(method.describe))
                route = call.path.replace(str(ID), "{id}", 1).replace(str(ID), "{trial_id}")
                found[f"{call.method} /api/v1/{route}"].append(call)
    return found


def every_argument(function):
    hints = get_type_hints(function)
    names = []
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        if parameter.kind is parameter.VAR_KEYWORD:
            names += get_type_hints(get_args(hints[parameter.name])[0])
        else:
            names.append(parameter.name)
    return dict.fromkeys(names, str(ID))


def test_the_client_has_every_operation_and_no_other(calls):
    assert set(calls) == set(OPERATIONS)


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_client_can_send_every_input(calls, name):
    operation = OPERATIONS[name]
    taken = {p["name"] for p in operation.parameters.values() if p["in"] == "query"} - {"cursor"}
    taken |= set(resolved(SCHEMA, operation.body).get("properties", {}))

    assert {field for call in calls[name] for field in [*call.query, *(call.body or {})]} == taken


@pytest.mark.parametrize("shape", [inputs.NewMessage, inputs.NewEvidence, inputs.NewSource])
def test_nested_inputs_have_every_field(shape):
    described = SCHEMA["components"]["schemas"][shape.__name__]

    assert set(get_type_hints(shape)) == set(described["properties"])


@pytest.mark.parametrize("name", OPERATIONS)
def test_results_have_every_field_of_the_answer(calls, name):
    for status, answer in OPERATIONS[name].answers.items():
        shapes = [models.Problem] if status == "default" else [call.gives for call in calls[name]]
        for shape in shapes:
            assert fields_of(shape.model_json_schema()) == fields_of(SCHEMA, answer)


def fields_of(document, shape=None, path=""):
    """The paths of all fields at any depth, such as `results.evidence.quote`."""
    shape = resolved(document, document if shape is None else shape)
    found = set()
    for name, field in shape.get("properties", {}).items():
        found |= {f"{path}.{name}"} | fields_of(document, field, f"{path}.{name}")
    inner = [shape.get(keyword) for keyword in CONTAINER_KEYWORDS]
    for part in [*inner, *shape.get("anyOf", []), *shape.get("oneOf", [])]:
        if isinstance(part, dict):
            found |= fields_of(document, part, path)
    return found


def test_nested_fields_are_really_compared():
    assert ".memory.disputes.rival.statement" in fields_of(models.Hit.model_json_schema())


def test_the_manual_lists_every_call(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/client.md").read_text()
    with Client("http://memory.test", "ma_key") as client:
        resources = {"": client} | {f"{name}.": part for name, part in vars(client).items()}
    names = {
        prefix + name
        for prefix, resource in resources.items()
        for name, method in inspect.getmembers_static(type(resource))
        if isinstance(method, endpoint | listing)
    }

    assert names - set(re.findall(r"`([a-z_.]+)\(", manual)) == set()

"""An imported fact has the place that its file gives it, whenever it arrives."""

from itertools import permutations

import pytest

from agents.memory.models import Record
from tests.transfer.importing import facts, imported, undone

VAN = {"id": "a", "statement": "Drives a van"}
BIKE = {"id": "b", "statement": "Rides a bike", "supersedes": "a"}
BUS = {"id": "c", "statement": "Takes the bus", "supersedes": "b"}
KEY = {"key": "transport"}


def successors():
    names = dict(Record.objects.values_list("id", "external_id"))
    return {record.external_id: names.get(record.superseded_by) for record in Record.objects.all()}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {}),
        (KEY, KEY),
        (KEY, {}),
        ({"status": "superseded"}, {}),
        ({"recorded_at": "2020-01-01"}, {"recorded_at": "2024-01-01"}),
        ({"valid_from": "2025-01-01"}, {"valid_from": "2024-01-01"}),
    ],
)
def test_a_fact_that_comes_after_its_successor_is_superseded(acme, operator, old, new):
    imported(acme.id, facts(BIKE | new))

    late = imported(acme.id, facts(VAN | old))

    assert (operator.statements(), successors()) == (["Rides a bike"], {"a": "b", "b": None})
    undone(late)
    assert (operator.statements(), successors()) == (["Rides a bike"], {"b": None})


@pytest.mark.parametrize("order", list(permutations([VAN, BIKE, BUS])))
def test_a_chain_ends_up_the_same_in_any_order(acme, operator, order):
    for row in order:
        imported(acme.id, facts(row))

    assert operator.statements() == ["Takes the bus"]
    assert successors() == {"a": "b", "b": "c", "c": None}


def test_it_holds_again_when_its_successor_is_undone(acme, operator):
    first = imported(acme.id, facts(BIKE))
    imported(acme.id, facts(VAN))

    undone(first)

    assert operator.statements() == ["Drives a van"]


def test_another_subjects_fact_with_the_awaited_id_is_left_alone(acme):
    imported(acme.id, facts(BIKE))
    imported(acme.id, facts(VAN | {"subject_id": "bob"}))

    assert successors() == {"a": None, "b": None}

"""A reply that breaks the form is refused with the cause, and is never quoted."""

import json

import pytest

from agents.consolidation.model import prompt

FACT = {"message": 1, "quote": "private", "statement": "private"}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("Sure! private", "was not JSON."),
        ("1. private", "was not JSON."),
        ("", "was not JSON."),
        (["private"], "was not a JSON object."),
        ({}, "lacks the field $.facts."),
        ({"private": []}, 'has a field other than "facts".'),
        ({"x` - at `$.facts[0].private": 1}, 'has a field other than "facts".'),
        ({"facts": "private"}, "has a wrong value at $.facts."),
        ({"facts": [FACT, {"message": 1}]}, "lacks the field $.facts[1].quote."),
        ({"facts": [FACT | {"private": 1}]}, "has an unknown field in $.facts[0]."),
        ({"facts": [FACT | {"kind": "private"}]}, "has a wrong value at $.facts[0].kind."),
        ({"facts": [FACT | {"message": 2}]}, "has a wrong value at $.facts[0].message."),
        ({"facts": [FACT | {"quote": "\0"}]}, "has characters that can't be stored."),
    ],
)
def test_the_error_names_the_cause_in_the_schemas_words(reply, cause):
    with pytest.raises(prompt.Malformed) as raised:
        prompt.candidates(reply if isinstance(reply, str) else json.dumps(reply), 1)

    assert str(raised.value) == f"The LLM's reply {cause}"

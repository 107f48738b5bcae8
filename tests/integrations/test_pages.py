"""A store item on the screens."""

import re
from html.parser import HTMLParser

import pytest

from agents.memory.documents import statement_of
from tests.integrations.items import ANN, exactly, read, record
from tests.visitors import through_review_link

VALUE = {
    "name": "Ann",
    "zip": "007",
    "age": 30,
    "height": 1e16,
    "vegan": False,
    "pets": ["cat", "dog"],
    "home": {"city": "Omsk", "note": "\nTwo\rlines "},
    "trips": [{"to": "Perm", "days": 2.0}],
    "nickname": None,
}


class FormOn(HTMLParser):
    """What a browser would send from a page's fields, which tests name by their labels."""

    def __init__(self, html):
        super().__init__()
        self.values, self.names, self.open = {}, {}, None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.open = (tag, attrs.get("name") or attrs.get("for", "").removeprefix("id_"))
        if tag == "input" and attrs["type"] in ("text", "hidden"):
            self.values[attrs.get("name")] = attrs.get("value", "")
        elif tag == "select":
            self.select = attrs["name"]
        elif tag == "option" and "selected" in attrs:
            self.values[self.select] = attrs["value"]

    def handle_data(self, data):
        tag, name = self.open or (None, None)
        if tag == "label" and name:
            self.names[data] = name
        elif tag == "textarea":
            self.values[name] = re.sub(r"\r\n?|\n", "\r\n", data[1:])
        self.open = None

    def filled(self, typed, remove=()):
        removed = {"remove": [self.names[label] for label in remove]}
        return self.values | {self.names[label]: text for label, text in typed.items()} | removed


@pytest.fixture
def ann(acme, store):
    store.put(ANN, "k", VALUE)
    return through_review_link(acme, "ann")


@pytest.mark.parametrize(
    ("value", "statement"),
    [
        ({"text": "Likes tea"}, "Likes tea"),
        ({"kind": "Memory", "content": {"content": "Likes tea"}}, "Likes tea; kind: Memory"),
        (
            {"home_town": {"name": "Omsk"}, "pets": ["cat", 2]},
            "home town › name: Omsk; pets: cat, 2",
        ),
        ({"text": " ", "": None}, 'text:  ; "": —'),
        ({}, "—"),
        ({"text": "x" * 3_000}, "x" * 1_999 + "…"),
    ],
)
def test_any_value_has_a_readable_statement(value, statement):
    assert statement_of(value) == statement


def test_the_form_changes_what_was_edited_and_keeps_every_type(ann, store, agent):
    path = f"/memories/{record(agent)['id']}/correct/"
    form = FormOn(ann.read(path))
    ann.submit(path, **form.filled({}))
    assert (exactly(read(store)), record(agent)["version"]) == (exactly(VALUE), 1)

    wrong = ann.submit(path, **form.filled({"Age": "thirty", "Trips": "{}", "Name": "Typed"}))
    assert wrong.status_code == 400
    assert all(text in wrong.text for text in ("Enter a number", "outer brackets", "Typed"))

    typed = {"Zip": "008", "Age": "31", "Height": "2", "Vegan": "True", "Pets": "cat\r\nowl\r\n"}
    ann.submit(path, **form.filled(typed | {"Home › city": "Perm"}, remove=["Name"]))
    expected = VALUE | {"zip": "008", "age": 31, "height": 2.0, "vegan": True}
    expected |= {"pets": ["cat", "owl"], "home": VALUE["home"] | {"city": "Perm"}}
    del expected["name"]
    assert exactly(read(store)) == exactly(expected)

    ann.act("undo", record(agent))
    assert exactly(read(store)) == exactly(VALUE)
    store.put(ANN, "k", {"age": 32})
    assert (read(store), agent.disputes()) == ({"age": 32}, [])


def test_an_edit_conflict_does_not_turn_old_values_into_corrections(ann, store, agent):
    path = f"/memories/{record(agent)['id']}/correct/"
    form = FormOn(ann.read(path))
    store.put(ANN, "k", VALUE | {"age": 31})

    conflict = ann.submit(path, **form.filled({"Name": "Anna"}))
    assert conflict.status_code == 409
    ann.submit(path, **FormOn(conflict.text).filled({}))

    assert read(store) == VALUE | {"age": 31, "name": "Anna"}
    assert record(agent)["corrected_fields"] == [["name"]]


def test_the_page_shows_the_source_and_the_dispute_whose_decision_can_be_undone(ann, store, agent):
    path = f"/memories/{record(agent)['id']}/supersede/"
    ann.submit(path, **FormOn(ann.read(path)).filled({"Name": "Anna"}))
    store.put(ANN, "k", VALUE)
    item, (dispute,) = record(agent), agent.disputes()

    page = ann.read(f"/memories/{item['id']}/")
    assert "<code>users</code> / <code>ann</code>" in page
    assert 'The agent wants: <span class="prose">Ann</span>' in page
    assert "Open the item" in ann.read(f"/memories/{dispute['challenger']['id']}/")

    ann.submit(f"/disputes/{dispute['id']}/resolve/", decision="accept", version=dispute["version"])
    assert exactly(read(store)) == exactly(VALUE)
    ann.act("undo", agent.read(item))
    assert (read(store)["name"], len(agent.disputes())) == ("Anna", 1)


def test_an_undone_successor_does_not_let_a_put_past_a_later_expiry(ann, store, agent):
    item = record(agent)
    path = f"/memories/{item['id']}/supersede/"
    ann.submit(path, **FormOn(ann.read(path)).filled({"Name": "Anna"}))
    ann.act("undo", record(agent))
    ann.act("expire", agent.read(item))

    store.put(ANN, "k", VALUE)

    assert (read(store), agent.disputes()[0]["held"]["id"]) == (None, item["id"])


def test_a_value_with_too_many_fields_is_edited_as_json(ann, store, agent):
    store.put(ANN, "k", dict.fromkeys(map(str, range(101)), 0))
    path = f"/memories/{record(agent)['id']}/correct/"

    ann.submit(path, **FormOn(ann.read(path)).filled({"Value": '{"b": 1.0, "a": 1}'}))

    assert exactly(read(store)) == '{"b": 1.0, "a": 1}'

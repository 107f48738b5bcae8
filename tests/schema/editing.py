"""Changing a copy of the schema, to see that a change is noticed."""

from tests.openapi import committed


def shape(document, name):
    return document["components"]["schemas"][name]


def field(document, name):
    component, _, field_name = name.partition(".")
    return shape(document, component)["properties"][field_name]


def changed(change):
    document = committed()
    change(document)
    assert document != committed()
    return document

"""Each promise on the guarantees page links to its tests, by their names in plain words."""

import re


def test_every_promise_names_a_test_that_exists(pytestconfig):
    docs = pytestconfig.rootpath / "docs"
    rows = re.findall(r"^\| (?!Promise ).*", (docs / "guarantees.md").read_text(), re.MULTILINE)

    assert rows
    for row in rows:
        links = re.findall(r"\[([^]]+)\]\((\.\./tests/\S+\.py)\)", row)
        assert links, row
        for words, path in links:
            assert f"def test_{words.replace(' ', '_')}(" in (docs / path).read_text(), words

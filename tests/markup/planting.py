"""Puts a mark of its own into each text field of each way in."""

import csv
import io
import json
import re
from dataclasses import replace

from django.db import transaction

from tests.access.routes import ANNS_THREAD, API
from tests.cast import run_jobs
from tests.markup.marks import mark
from tests.openapi import committed, operations, resolved
from tests.transfer import uploading

_NOT_SENT = {
    # These would take away, or rename, what the pages are to show. Their fields only name things.
    "POST erasures/",
    "POST subjects/<uuid:id>/merge/",
    "POST checkpoints/prune/",
    "POST checkpoints/delete-runs/",
    # These store nothing.
    "POST search/",
    "POST store/read/",
    *(f"POST checkpoints/packed/{read}/" for read in ("read", "list", "pieces", "histories")),
}
_SENT_LATE = {"POST memories/<uuid:id>/supersede/", "POST operations/<uuid:id>/resolve/"}
# What lets a route take more marks than its entry in `API` does, or puts them where they are shown.
_FIXED = {
    "POST memories/": {"kind": "procedural", "evidence_ref": None},
    "POST operations/<uuid:id>/receipts/": {"outcome": "unknown", "attempt_token": "{token}"},
    "POST tasks/<uuid:id>/transition/": {"status": "waiting"},
    "POST checkpoints/writes/": {
        **ANNS_THREAD,
        "checkpoint_id": "{latest}",
        "namespace": "",
        "subject_id": None,
    },
}


class Marks:
    """`places` has where each mark was tried, by its name."""

    def __init__(self):
        self.places = {}

    def new(self, place):
        name = str(len(self.places))
        self.places[name] = place
        return mark(name)


def most_that_is_accepted(is_accepted, base, choices):
    """`base` with as many fields as are accepted together. Each has values to try in turn."""
    if is_accepted(everything := base | {name: values[0] for name, values in choices.items()}):
        return everything
    for name, values in choices.items():
        tries = (base | {name: value} for value in values)
        base = next(filter(is_accepted, tries), base)
    return base


def through_the_api(marks, admin, ids):
    """Every text field that the schema has for a write, including the keys of JSON objects."""
    document = committed()
    described = operations(document)
    for name in sorted(API.keys() - _NOT_SENT, key=lambda name: (name in _SENT_LATE, name)):
        (method, pattern), fixed = name.split(" "), _FIXED.get(name, {})
        entry = replace(API[name], send=API[name].send | fixed)
        operation = described[f"{method} /api/v1/" + re.sub(r"<\w+:(\w+)>", r"{\1}", pattern)]
        choices = {}
        for field, shape in resolved(document, operation.body).get("properties", {}).items():
            place = f"{pattern.partition('/')[0]} {field}"
            values = [_sample(document, shape, place, marks, whole) for whole in (True, False)]
            if field not in fixed and "zq" in json.dumps(values[0]):
                choices[field] = values
        path, base = next(entry.paths(pattern, ids)), entry.sent(ids)
        while choices and (sent := _plant(admin, method, path, base, choices)):
            left = {
                field: values for field, values in choices.items() if sent.get(field) not in values
            }
            choices = left if left != choices else {}  # Some fields exclude each other.


def _plant(admin, method, path, base, choices):
    def is_accepted(sent):
        with transaction.atomic():
            response = admin.send(method, path, sent)
            transaction.set_rollback(True)
        return response.status_code < 300

    for version in base.keys() & {"version", "state_version"}:
        current = admin.send("GET", re.match(r"[\w-]+/[^/]+/", path)[0]).json()
        base = base | {version: current.get(version, base[version])}
    sent = most_that_is_accepted(is_accepted, base, choices)
    return sent != base and admin.send(method, path, sent).status_code < 300 and sent


def _sample(document, shape, place, marks, whole):
    """With `whole`, an object's optional texts are filled in too."""
    shape = resolved(document, shape)
    shape = shape.get("oneOf", [shape])[0]
    kind = shape.get("type", "object")
    if "enum" in resolved(document, shape):
        return resolved(document, shape)["enum"][0]
    if kind == "array":
        return [_sample(document, shape["items"], place, marks, whole)]
    if "properties" in shape:
        values = {
            name: _sample(document, inner, f"{place}.{name}", marks, whole)
            for name, inner in shape["properties"].items()
        }
        is_wanted = lambda name: whole and "zq" in json.dumps(values[name])  # noqa: E731
        return {n: v for n, v in values.items() if n in shape.get("required", ()) or is_wanted(n)}
    if kind == "object":
        text = marks.new(place)
        return {text: text}
    if kind == "string" and "format" in shape:
        return "gA==" if shape["format"] == "byte" else None
    if kind == "string":
        return marks.new(place)
    return shape.get("minimum", 0)


def through_files(marks, admin):
    """Their names, their options and their content. A header that is not known is quoted back."""
    columns = ["statement", "subject", "key", "value", "scope", "id", "evidence"]
    table = io.StringIO()
    rows = [[*columns, marks.new("table header"), "valid_from"]]
    rows.append([*(marks.new(f"table {column}") for column in [*columns, "other"]), ""])
    rows.append(["Has a bad date", *[""] * len(columns), marks.new("table bad date")])
    csv.writer(table).writerows(rows)
    for start in (False, True):
        options = {name: marks.new(f"import {name}") for name in ("name", "subject_id", "scope")}
        uploading.upload(admin, table.getvalue().encode(), format="csv", start=start, **options)
    artifact = {name: marks.new(f"artifact {name}") for name in ("name", "subject_id", "task_id")}
    line = marks.new("artifact content")
    uploading.upload(admin, line.encode(), to="artifacts/", type="text/html", **artifact)
    run_jobs()


def through_mem0(marks, admin):
    names = {
        name: marks.new(f"mem0 {name}") for name in ("user_id", "agent_id", "app_id", "run_id")
    }
    said = [{"role": "user", "content": marks.new("mem0 content")}]
    sent = {**names, "messages": said, "metadata": {"note": marks.new("mem0 metadata")}}
    admin.post("http://testserver/mem0/v3/memories/add/", infer=False, **sent)

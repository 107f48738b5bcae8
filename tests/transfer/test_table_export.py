"""Records as CSV."""

import csv
import io

import pytest

from agents.transfer.exporting import table
from tests.execution.files import own_folder  # noqa: F401
from tests.transfer.exporting import exported
from tests.transfer.importing import imported

pytestmark = pytest.mark.usefixtures("folder")
RISKY = ["=1+1", "+7 900", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", "'=1", "''-1"]


def rows(body, delimiter=","):
    assert body.startswith(b"\xef\xbb\xbf")
    text = io.StringIO(body.decode("utf-8-sig"), newline="")
    return list(csv.DictReader(text, delimiter=delimiter))


def test_every_record_is_a_row_under_the_names_of_the_api(admin, monkeypatch):
    monkeypatch.setattr(table, "_BATCH", 2)
    old = admin.home("Казань", valid_from="2020-01-01")
    new = admin.home("Пермь", confidence=0.5, metadata={"тема": "дом"}, evidence_ref="crm:7")
    admin.remember('Say "no";\nthen, go', subject_id=None, kind="procedural", pitfalls=["a", "b"])

    first, second, third = rows(exported(admin, format="csv"))

    assert set(first) - set(new) == {"shared"}
    assert (first["status"], first["valid_to"]) == ("superseded", new["valid_from"])
    assert (second["supersedes"], second["evidence_ref"]) == (old["id"], "crm:7")
    assert (second["value"], second["metadata"]) == ("Пермь", '{"тема": "дом"}')
    assert (second["subject_id"], second["shared"], second["confidence"]) == ("ann", "false", "0.5")
    assert (third["subject_id"], third["shared"], third["pitfalls"]) == ("", "true", '["a", "b"]')
    assert third["statement"] == 'Say "no";\nthen, go'
    in_russian = rows(exported(admin, format="csv", delimiter=";"), ";")
    assert in_russian == [first, second | {"confidence": "0,5"}, third]


def test_no_cell_becomes_a_formula(admin):
    for number, text in enumerate([*RISKY, "'tis so"]):
        admin.remember(text, subject_id=f"={number}", key="@key", value=-1, external_id="+id")

    found = rows(exported(admin, format="csv"))

    assert [row["statement"] for row in found] == [*(f"'{text}" for text in RISKY), "'tis so"]
    starts = {cell.lstrip()[:1] for row in found for cell in row.values()}
    assert starts.isdisjoint("=+-@＝")


def test_a_table_imports_back_as_it_was(acme, admin, outsider):
    values = ["30", 30, -1.5, "1,5", True, "true", " a ", "=1", {"a": [None]}, "'x", "да"]
    for number, (text, value) in enumerate(zip([*RISKY, "Я;\n"], values, strict=True)):
        admin.remember(f"{text}x{number}", key=f"k{number}", value=value, confidence=0.25)
    admin.remember("Shared", subject_id=None, kind="procedural", pitfalls=["a"], verification="-b")
    body = exported(admin, format="csv", delimiter=";")

    def held(api):
        names = (
            "subject_id",
            "key",
            "value",
            "confidence",
            "valid_from",
            "pitfalls",
            "verification",
        )
        found = api.get("memories/")["results"]
        return {each["statement"].strip(): [each[name] for name in names] for each in found}

    imported(outsider.actor.workspace_id, body, "memories.csv")

    assert held(outsider) == held(admin)
    assert imported(acme.id, body, "memories.csv").counts["memories"]["repeated"] == 12

"""Tables and lists give the same facts however they were saved, and never a guess."""

import csv
import io
from datetime import date, datetime, time
from random import Random

import pytest

from agents.core import limits
from tests.transfer.facts import facts, noted, refused, said, statements, utc
from tests.transfer.importing import read, zipped
from tests.transfer.mutating import assert_mutants_are_survived
from tests.transfer.workbooks import edited, with_shared_texts, workbook

CLEAN = """subject_id,statement,value,confidence,valid_from,pinned
борис,"Пьёт чай, без сахара",12.5,0.9,2026-01-25,true
ann,Lives in Kazan,,0.75,2026-03-04,false
"""
RUSSIAN = """Клиент;Факт;Значение;Уверенность;Дата начала;Закреплено
борис;Пьёт чай, без сахара;12,5;0,9;25.01.2026;да
ann;Lives in Kazan;;75%;4 марта 2026 г.;нет
"""
ROWS = [
    ["Subject", "Statement", "Value", "Confidence", "Valid from", "Pinned"],
    ["борис", "Пьёт чай, без сахара", 12.5, 0.9, date(2026, 1, 25), True],
    ["ann", "Lives in Kazan", None, 0.75, 46085, "no"],
]
SHEET = "xl/worksheets/sheet1.xml"
SAVED = {
    "mark": CLEAN.encode("utf-8-sig"),
    "windows": RUSSIAN.replace("\n", "\r\n").encode("cp1251"),
    "unicode text": RUSSIAN.replace(";", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "sep": "sep=;\n" + RUSSIAN,
    "title": "Notes\nExported:;2026-03-05\n;;;\n\n" + RUSSIAN,
    "footer": RUSSIAN + "\nИтого;;;1,65;;\nВыгружено 5 марта\n",
    "header case": CLEAN.replace("subject_id,statement", "User ID ,STATEMENT (required)"),
    "spaced": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "trailing": RUSSIAN.replace("\n", ";;\n"),
    "twice": RUSSIAN + RUSSIAN.splitlines()[0],
    "fenced": f"Here it is:\n```csv\n{CLEAN}```\nEnjoy!",
    "markdown": "| {} |\n|---|:-:|\n| {} |\n| {} |".format(
        *RUSSIAN.replace(";", " | ").splitlines()
    ),
}


@pytest.mark.parametrize("name", ["facts.csv", "pasted"])
@pytest.mark.parametrize("way", SAVED)
def test_a_table_gives_the_same_facts_however_it_was_saved(way, name):
    assert said(SAVED[way], name) == said(CLEAN)


def test_a_row_becomes_a_fact():
    format, (fact, _), notes = read(CLEAN)
    assert (format, notes, fact.place.number) == ("csv", [], 2)
    assert (fact.subject, fact.statement, fact.value) == ("борис", "Пьёт чай, без сахара", 12.5)
    assert (fact.confidence, fact.valid_from, fact.pinned) == (0.9, utc(2026, 1, 25), True)


def test_rows_that_are_not_facts_are_accounted_for():
    assert noted("Report\n\n" + RUSSIAN + "Итого;;;1,65\n") == [
        ("not_a_fact", 1),
        ("not_a_fact", 6),
    ]


def test_any_text_in_a_cell_comes_back():
    pieces = ["a", "Я", ",", ";", "\t", "|", '"', "\n", " ", "'", "sep=", "fact", "`", "#"]
    for seed in range(60):
        random = Random(seed)
        texts = [f"x{''.join(random.choices(pieces, k=8))}y" for _ in range(4)]
        out = io.StringIO()
        table = csv.writer(out, delimiter=random.choice(",;\t"))
        table.writerows([["subject", "statement"], *(["ann", text] for text in texts)])
        assert statements(out.getvalue(), "a.csv") == texts


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        *((each, utc(2026, 3, 4)) for each in ("2026/3/4", "20260304", "46085", "04-Mar-26")),
        *((each, utc(2026, 3, 4)) for each in ("March 4th, 2026", "ср, 4 мар. 2026", "04.03.26")),
        ("4 марта 2026 года в 10:30 МСК", utc(2026, 3, 4, 7, 30)),
        ("Wed, 04 Mar 2026 10:30:00 GMT", utc(2026, 3, 4, 10, 30)),
        ("3/25/2026 12:05 AM", utc(2026, 3, 25, 0, 5)),
        ("2026-03-04 10:30:00.25+0530", utc(2026, 3, 4, 5, 0, 0, 250_000)),
        ("46085,5", utc(2026, 3, 4, 12)),
        ("1772582400", utc(2026, 3, 4)),
        ("05/05/2026", utc(2026, 5, 5)),
        ("май 2019", utc(2019, 5, 1)),
        ("03.2019", utc(2019, 3, 1)),
        ("2019", utc(2019, 1, 1)),
    ],
)
def test_a_date_is_read_in_its_usual_spellings(written, expected):
    assert facts(f"fact;since\nTea;{written}")[0].valid_from == expected


@pytest.mark.parametrize("written", ["31.02.2026", "soon", "4 March", "12", "2026-03-04 9:00 EST"])
def test_a_row_with_a_bad_date_is_left_out_and_named(written):
    _, found, (note,) = read(f"fact;since\nTea;{written}\nCats;2026-03-04")
    assert [fact.statement for fact in found] == ["Cats"]
    assert (note.code, note.place.number, note.value) == ("bad_date", 2, written)


def test_a_time_without_a_zone_is_in_the_chosen_one():
    (fact,) = facts("fact;since\nTea;25.01.2026 10:00", timezone="Europe/Moscow")
    assert fact.valid_from == utc(2026, 1, 25, 7)


@pytest.mark.parametrize(("other", "month"), [("25/01/2026", 4), ("01/25/2026", 3)])
def test_a_later_date_settles_the_order_of_an_earlier_one(other, month):
    table = f"fact,since,until\nTea,03/04/2025,\nCats,,{other}"
    assert facts(table)[0].valid_from.month == month


@pytest.mark.parametrize("others", ["", "Cats,25/01/2026\nDogs,01/25/2026", "Cats,25.01.2026"])
def test_a_date_that_nothing_settles_asks_for_the_order(others):
    table = f"fact,since\nTea,03/04/2026\n{others}"
    refusal = refused(table)
    assert (refusal.option, refusal.note.place.number) == ("date_order", 2)
    assert refusal.note.value == "03/04/2026"
    assert facts(table, date_order="mdy")[0].valid_from == utc(2026, 3, 4)
    assert facts(table, date_order="dmy")[0].valid_from == utc(2026, 4, 3)


def test_dots_mean_day_first_and_the_preview_says_so():
    table = "fact,since\nTea,03.04.2026"
    assert (facts(table)[0].valid_from, noted(table)) == (utc(2026, 4, 3), [("day_first", 2)])


@pytest.mark.parametrize(
    ("written", "confidence", "expected"),
    [
        ("1.234", "", "1.234"),
        ("1,234", "", "1,234"),
        ("1.234", "0,5", "1.234"),
        ("1.234", "0.5", 1.234),
        ("1,234", "0,5", 1.234),
        ("1,5", "0.5", "1,5"),
        ("1.10", "0.5", "1.10"),
        ("010", "", "010"),
        ("+79001234567", "", "+79001234567"),
        ("NaN", "", "NaN"),
        ("42", "", 42),
        ('["a", 1]', "", ["a", 1]),
    ],
)
def test_a_value_is_a_number_only_where_that_is_certain(written, confidence, expected):
    table = f"fact;value;confidence\nIt;{written};{confidence}"
    assert facts(table)[0].value == expected
    is_unclear = written[2:] == "234" and isinstance(expected, str)
    assert noted(table) == [("unclear_number", 2)] * is_unclear


def test_what_has_no_field_or_does_not_fit_one_is_kept_in_the_metadata():
    table = "text,fact,Type,confidence,Team,Team,\nold,Tea,preference,high,red,blue,x"
    _, (fact,), notes = read(table)
    assert (fact.statement, fact.kind, fact.confidence) == ("Tea", "semantic", None)
    assert fact.metadata == {
        **{"text": "old", "Type": "preference", "confidence": "high"},
        **{"Team": "red", "Team 6": "blue", "column 7": "x"},
    }
    assert {note.params["field"] for note in notes} == fact.metadata.keys()


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ("ann,,,", "no_statement"),
        ("ann,#REF!,,", "no_result"),
        ("ann,Tea,deleted,", "unknown_status"),
        ("ann,Tea,,yes", "shared_with_subject"),
        (",Tea,,maybe", "bad_answer"),
        ("ann,Tea,active,no,extra", "too_many_cells"),
    ],
)
def test_a_row_that_would_be_stored_wrongly_is_left_out(row, code):
    table = f"subject,fact,status,shared\n{row}\nbob,Cats"
    assert (statements(table), noted(table)) == (["Cats"], [(code, 2)])


def test_a_fact_is_shared_only_if_the_table_says_so():
    assert [f.shared for f in facts("subject,fact,shared\n,Tea,\n,Cats,да")] == [False, True]


def test_the_apostrophe_that_guards_a_formula_is_removed():
    table = "subject,fact\na,'=1+1\na,''@home\na,'Tis so"
    assert statements(table) == ["=1+1", "'@home", "'Tis so"]


def test_a_key_and_a_value_make_a_statement():
    (fact,) = facts("key,value\nhome_city,Kazan")
    assert (fact.statement, fact.key, fact.value) == ("home_city: Kazan", "home_city", "Kazan")


def test_a_quote_typed_at_the_start_of_a_cell_is_kept():
    table = 'fact,subject\n"Dune" is her favourite,"Lee, Ann"\nTea,bob'
    assert [(f.statement, f.subject) for f in facts(table)][:1] == [
        ('"Dune" is her favourite', "Lee, Ann")
    ]


@pytest.mark.parametrize("rest", ["", "\nbob,Cats\n", '\nbob,"Cats"\n'])
def test_an_open_quote_does_not_swallow_the_next_rows(rest):
    note = refused(f'subject,fact\nann,"Tea{rest}', "a.csv").note
    assert (note.code, note.place.number) == ("open_quote", 2)


def test_a_single_column_keeps_its_commas():
    assert statements("fact\nTea, not coffee\nCats", "a.csv") == ["Tea, not coffee", "Cats"]
    assert statements('"Tea, not coffee"\nCats', "a.csv") == ["Tea, not coffee", "Cats"]


@pytest.mark.parametrize("table", ["ann,Tea\nbob,Cats", "ann\tTea\tx\nbob\tCats\tnote"])
def test_a_table_without_a_header_asks_for_one(table):
    assert refused(table, "a.csv").note.code == "no_header"


@pytest.mark.parametrize(
    ("limit", "content", "code"),
    [
        ("IMPORT_ROW_CHARS", "fact,user\n" + "x" * 200, "item_too_large"),
        ("IMPORT_ROW_CHARS", 'fact,user\n"' + "x\n" * 200, "item_too_large"),
        ("IMPORT_LINES", "fact,user" + "\n" * 200, "too_many_lines"),
        ("IMPORT_COLUMNS", "fact,user\n" + "x," * 200, "too_many_columns"),
    ],
)
def test_a_table_past_a_limit_is_refused(monkeypatch, limit, content, code):
    monkeypatch.setattr(limits, limit, 100)
    assert refused(content, "a.csv").note.code == code


@pytest.mark.parametrize("since_1904", [False, True])
def test_a_workbook_gives_the_same_facts_as_a_clean_table(since_1904):
    content = workbook({"Facts": [["Our customers"], [], *ROWS]}, since_1904=since_1904)
    assert read(content)[0] == "xlsx"
    assert said(content) == said(zipped({"a/facts.xlsx": content})) == said(CLEAN)


def test_texts_are_read_from_the_shared_list_where_excel_keeps_them():
    content = with_shared_texts(workbook({"Facts": ROWS}))
    formatted = "<r><t>Lives</t></r><r><rPr/><t>_x0020_in Kazan</t></r><rPh><t>カ</t></rPh>"
    content = edited(content, "xl/sharedStrings.xml", "<t>Lives in Kazan</t>", formatted)
    assert said(content) == said(CLEAN)


def test_cells_are_read_as_the_spreadsheet_shows_them():
    values = [0.1 + 0.2, 12345678901234, time(9, 30), datetime(2026, 3, 4, 9, 30), "010"]  # noqa: DTZ001
    content = workbook({"A": [["fact", "value"], *(["It", value] for value in values)]})
    expected = [0.3, 12345678901234, "09:30:00", "2026-03-04T09:30:00", "010"]
    assert [fact.value for fact in facts(content)] == expected


def test_a_formula_gives_its_saved_result_and_is_never_calculated():
    content = workbook({"A": [["fact", "user"], ["=1+1", "ann"], ["=2+2", "bob"]]})
    saved = '<c r="A2" t="str"><f>1+1</f><v>Saved</v></c>'
    content = edited(content, SHEET, r'<c r="A2">.*?</c>', saved)
    assert (statements(content), noted(content)) == (["Saved"], [("no_result", 3)])


def test_a_subject_merged_over_rows_is_each_ones():
    rows = [["user", "fact"], ["ann", "Tea"], [None, "Cats"], [None, "Dogs"]]
    content = workbook({"A": rows}, merged="A2:A3")
    assert [fact.subject for fact in facts(content)] == ["ann", "ann", None]


def test_a_remark_beside_a_sheets_table_is_kept():
    (fact,) = facts(workbook({"A": [["user", "fact"], ["ann", "Tea", None, "ask again"]]}))
    assert fact.metadata == {"column 4": "ask again"}


def test_every_visible_sheet_with_a_header_is_read():
    sheets = {"Help": [["a", "b"]], **{name: [["fact"], [name]] for name in ("A", "Old", "B")}}
    _, found, notes = read(workbook(sheets, hidden="Old"))
    assert [fact.statement for fact in found] == ["A", "B"]
    assert [note.value for note in notes] == ["Help", "Old"]


@pytest.mark.parametrize(
    ("pattern", "replacement", "code"),
    [
        (
            "<worksheet",
            '<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><worksheet',
            "xml_entities",
        ),
        ("<sheetData>", "<a>" * 300, "too_deep"),
        ("<sheetData>", "<sheetData>" + " " * 5_000_000, "item_too_large"),
        ('<row r="2"', '<row r="99999999999"', "too_many_lines"),
        ('r="B2"', 'r="XFD2"', "too_many_columns"),
        ("</sheetData>.*", "", "damaged"),
    ],
    ids=["entities", "depth", "padding", "rows", "columns", "cut"],
)
def test_a_hostile_workbook_is_refused(pattern, replacement, code):
    assert refused(edited(workbook({"A": ROWS}), SHEET, pattern, replacement)).note.code == code


def test_an_old_workbook_is_told_how_to_be_saved():
    content = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
    assert refused(content, "a.xls").note.code == "old_workbook"


def test_a_pasted_list_loses_its_markers_and_headings():
    pasted = (
        "About Ann\n- Likes tea, strong\n  and hot\n* [x] Note: has a cat\n\n---\nРабота:\n"
        "•\tЖивёт в Казани\n1. Runs\n2) Swims\n-5 degrees is her limit\n2019. Moved to Perm\n"
    )
    assert statements(pasted) == [
        *("Likes tea, strong and hot", "Note: has a cat", "Живёт в Казани", "Runs", "Swims"),
        *("-5 degrees is her limit", "2019. Moved to Perm"),
    ]
    assert (read(pasted)[0], noted(pasted)) == ("list", [("not_a_fact", 1), ("not_a_fact", 7)])


@pytest.mark.parametrize(
    "pasted",
    [
        "Likes tea",
        "Tea, not coffee\nCats, not dogs",
        "Fact: tea\nFact: cats",
        "Рост 1,80\nВес 75,5",
        "Tea;\nCats;",
        "Tea\nNote",
    ],
)
def test_plain_lines_are_not_taken_for_another_format(pasted):
    assert statements(pasted) == pasted.splitlines()


@pytest.mark.parametrize("name", ["file", "a.txt", "a.csv"])
def test_binary_data_and_markup_are_not_a_list(name):
    junk = [Random(seed).randbytes(size) for seed in range(10) for size in (64, 3000)]
    for content in [*junk, bytes(100), b"%PDF-1.7\n1 0 obj", b"<!DOCTYPE html><p>Hi"]:
        assert refused(content, name).note.code in ("unknown_format", "undecodable")


def test_a_long_line_that_only_begins_like_a_fence_is_not_pored_over():
    assert statements("```\nTea\n```" + " " * 500_000 + "x y")[0] == "Tea"


def test_a_table_in_a_rare_encoding_asks_for_it():
    assert refused(RUSSIAN.encode("cp866"), "a.csv").option == "encoding"
    assert said(RUSSIAN.encode("cp866"), "a.csv", encoding="cp866") == said(CLEAN)


@pytest.mark.parametrize("format", ["csv", "xlsx", "list"])
def test_a_damaged_file_is_read_or_refused(format):
    assert_mutants_are_survived(format)

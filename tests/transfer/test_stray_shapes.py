"""Files in the shapes that people and their programs really give them."""

import gzip
import json

import pytest

from agents.core import limits
from agents.transfer.files.bundle import open_bundle
from agents.transfer.notes import Unreadable
from tests.transfer.chats.made_up import Reading, agent_file, chat, gpt, gpt_chat, lines
from tests.transfer.facts import facts, noted, refused, statements, utc
from tests.transfer.importing import read, zipped
from tests.transfer.workbooks import edited, workbook

HELLO = chat("Hi", "Hello")
SAID = [("user", "Hi"), ("assistant", "Hello")]
EXPORT = {"conversations.json": json.dumps([gpt_chat(gpt("u", "user", "Hi", 1))])}


def about(content, name="file"):
    return [(fact.subject, fact.statement) for fact in facts(content, name)]


def test_an_export_is_found_in_a_zip_inside_a_zip():
    bills = "date,description\n2026-01-01,Subscription"
    found = Reading(zipped({"Activity/chats.zip": zipped(EXPORT), "Financial/bills.csv": bills}))

    assert (found.format, found.said, found.notes) == ("chatgpt", SAID[:1], {"other_file": 1})


def test_a_zip_that_was_attached_to_a_conversation_stays_shut():
    found = Reading(zipped(EXPORT | {"file-1.zip": zipped(EXPORT)}))

    assert (len(found.conversations), found.notes) == (1, {"other_file": 1})


@pytest.mark.parametrize(
    ("limit", "most", "code"),
    [
        ("IMPORT_UNPACKED_BYTES", 15_000, "too_large_unpacked"),
        ("IMPORT_FILES", 3, "too_many_files"),
        ("IMPORT_INNER_ZIPS", 1, "too_many_files"),
    ],
)
def test_inner_zips_share_the_uploads_limits(monkeypatch, limit, most, code):
    inner = zipped({"a.csv": "fact\n" + "a" * 9_000, "b.csv": "fact\nTea"})
    monkeypatch.setattr(limits, limit, most)

    assert len(facts(zipped({"1.zip": inner}))) == 2
    assert refused(zipped({"1.zip": inner, "2.zip": inner})).note.code == code


def test_a_gzip_past_the_limit_is_refused_before_it_is_parsed(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "IMPORT_UNPACKED_BYTES", 200_000)
    (path := tmp_path / "upload").write_bytes(gzip.compress(b"Likes tea\n" * 30_000))

    with pytest.raises(Unreadable, match="too_large_unpacked"), open_bundle(path, "a.txt.gz"):
        pass


def test_a_record_of_too_many_values_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_ITEM_VALUES", 100_000)
    content = '[{"fact": "Tea"}, {"fact": "Cat", "more": [' + "{}," * 300_000 + "{}]}]"

    assert refused(content).note.code == "item_too_large"


@pytest.mark.parametrize("broken", [0, 1, 2])
@pytest.mark.parametrize(
    ("record", "thing"),
    [
        ({"messages": HELLO}, "threads"),
        (HELLO, "threads"),
        (gpt_chat(gpt("u", "user", "Hi", 1)), "threads"),
        ({"fact": "Likes tea"}, "memories"),
    ],
)
def test_a_broken_line_costs_only_itself(record, thing, broken):
    written = [json.dumps(record)] * 3
    written.insert(broken, written[0][:-9])

    _, items, notes = read("\n".join(written))

    assert len(items) == 3
    assert [(n.code, n.place.number, n.thing) for n in notes] == [("malformed", broken + 1, thing)]


def test_a_document_with_a_record_on_each_line_is_not_json_lines():
    assert statements('{"facts": [\n{"fact": "Tea"},\n{"fact": "Cat"}\n]}') == ["Tea", "Cat"]


@pytest.mark.parametrize(
    "content",
    [
        [{"type": "human", "content": "Hi"}, {"type": "ai", "data": {"content": "Hello"}}],
        [{"sender": "User", "text": "Hi"}, {"sender": "bot", "text": "Hello"}],
        [{"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]}],
        {"conversations": [{"history": HELLO}]},
        {"messages": HELLO[:1], "response": "Hello"},
        {"input": {"messages": HELLO[:1]}, "preferred_output": HELLO[1:]},
        {"data": [HELLO[1] | {"created_at": 1700000009}, HELLO[0] | {"created_at": 1700000001}]},
    ],
)
def test_a_log_in_a_like_shape_is_a_conversation_and_not_facts(content):
    assert Reading(content).said == SAID


@pytest.mark.parametrize("key", ["user_id", "userId"])
def test_people_with_numbers_for_ids_are_kept_apart(key):
    found = Reading(lines(HELLO[0] | {key: 1}, HELLO[0] | {key: 2}))

    assert [each.subject for each in found.conversations] == ["1", "2"]


def test_a_name_that_chatgpt_marked_stays_in_its_sentence():
    marked = 'See \ue200entity\ue202["city","Kazan",0]\ue201. \ue200navlist\ue202turn0\ue201'

    assert Reading([gpt_chat(gpt("a", "assistant", marked, 1))]).said == [
        ("assistant", "See Kazan.")
    ]


def test_an_agent_that_never_spoke_is_no_empty_conversation():
    file = agent_file()
    file["agents"][0]["messages"] = [{"role": "system", "content": "You are Sam."}]

    assert set(Reading(file).notes) == {"agent_setup"}


@pytest.mark.parametrize(
    "entries",
    [
        ["- Status: married", "- Description: tall", "- Note: no nuts: allergic"],
        ["User: Ann", "Note: likes tea", "Lives in Oslo"],
        ["Likes tea", "Works with customer, user, content", "Has a cat"],
        ["Клиент: Иван", "Предпочтения: чай", "Город: Казань"],
        ["-Любит чай", "-Has a cat"],
    ],
)
def test_a_list_that_looks_like_something_else_loses_no_line(entries):
    assert statements("\n".join(entries)) == [entry.lstrip("- ") for entry in entries]


def test_the_memories_that_a_chat_listed_keep_their_dates():
    pasted = "Here they are:\n```\n[2026-03-04] - Tea\n[unknown] - Cat\n```"

    found = [(fact.statement, fact.recorded_at) for fact in facts(pasted + "\nThat is all.")]

    assert found == [("Tea", utc(2026, 3, 4)), ("Cat", None)]


@pytest.mark.parametrize(
    "content",
    [
        '"subject,statement"\n"ann,Tea"\n"bob,""Cat, grey"""',
        'subject,statement\nann,Tea\n"bob,""Cat, grey"""',
        "subject;statement\nann;Tea\n\nstatement;subject\nCat, grey;bob",
        '{"ok": 1, "data": {"facts": [{"user": "ann", "fact": "Tea", "role": "user", "value": 1},'
        '{"user": "bob", "fact": "Cat, grey"}]}}',
        "ФИО;Комментарий\nann;Tea\nbob;Cat, grey",
        '[{"user_id": "ann", "facts": ["Tea"]}, {"user_id": "bob", "facts": ["Cat, grey"]}]',
        "- user: ann\n  notes: vip\n  facts: [Tea]\n- user: bob\n  facts:\n    - Cat, grey",
    ],
)
def test_each_fact_stays_with_its_subject(content):
    assert about(content, "a.csv" if content[0] == '"' else "a") == [
        ("ann", "Tea"),
        ("bob", "Cat, grey"),
    ]


def test_an_escaped_bar_stays_in_its_cell():
    assert about("| User | Fact |\n|---|---|\n| ann | a \\| b |") == [("ann", "a | b")]


def test_a_comment_does_not_stand_for_a_key_and_its_value():
    assert statements("key,value,comment\ncity,Kazan,checked", "a.csv") == ["city: Kazan"]


def test_a_row_that_is_not_active_is_not_in_use():
    found = facts("fact,active\nTea,нет\nCat,TRUE", "a.csv")

    assert [fact.status for fact in found] == ["expired", "active"]


def test_an_id_that_a_spreadsheet_rounded_is_nobodys():
    assert noted("user;fact\n7,91612E+10;Tea", "a.csv") == [("rounded_id", 2)]


def test_a_sheet_that_describes_the_workbook_gives_no_facts():
    content = workbook({"About": [["Description"], ["Our clients"]], "Data": [["Fact"], ["Tea"]]})

    assert (statements(content), noted(content)) == (["Tea"], [("other_sheet", None)])


def test_the_zero_that_a_library_saves_for_a_formula_is_no_result():
    content = workbook({"Data": [["Fact"], ["=B1"]]})
    content = edited(content, "xl/worksheets/sheet1.xml", r"<v ?/>|<v></v>", "<v>0</v>")

    assert noted(content) == [("no_result", 2)]

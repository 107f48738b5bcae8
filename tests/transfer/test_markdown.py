"""A Markdown folder: exported, edited by hand, and imported back."""

import io
import json
import textwrap
from random import Random
from uuid import UUID

import pytest

from agents.access.models import User
from agents.access.workspaces import actor_for
from agents.memory.models import Record, Version
from agents.transfer.importing import directing, foreground
from agents.transfer.markdown import entries
from agents.transfer.markdown.writing import _free_name
from agents.transfer.notes import Unreadable
from agents.transfer.options import Options
from tests.cast import run_jobs
from tests.execution.files import own_folder  # noqa: F401
from tests.transfer.exporting import exported, unzipped
from tests.transfer.importing import imported, previewed, read, undone, zipped
from tests.transfer.mutating import assert_mutants_are_survived

pytestmark = pytest.mark.usefixtures("folder")
ANN = "subjects/ann.md"


@pytest.fixture
def records(agent):
    return {
        "home": agent.home("Kazan", metadata={"topic": "home"}),
        "tea": agent.remember("Likes tea", pinned=True, scope="acme/kitchen"),
        "trip": agent.remember("Went to Омск", kind="episodic", valid_from="2024-05-01"),
        "report": agent.remember("Send reports", kind="procedural", pitfalls=["Late", "Long"]),
        "shared": agent.remember("The office is in Perm", subject_id=None),
    }


@pytest.fixture
def files(records, operator):
    return unzipped(exported(operator, format="markdown"))


def edited(files, old, new, page=ANN):
    assert old in files[page]
    return files | {page: files[page].replace(old, new)}


def outcomes(job):
    return {name: count for name, count in job.counts["memories"].items() if name != "found"}


def remarks(job):
    return {remark.code: remark.count for remark in job.remarks.all()}


def test_a_page_reads_as_a_list(files):
    assert set(files) == {"README.md", "memoryadmin.json", "shared.md", ANN}
    assert json.loads(files["memoryadmin.json"])["format"] == "markdown"
    assert entries.MARKER.sub("", files[ANN]).replace(" \n", "\n") == textwrap.dedent("""\
        # ann

        ## Facts

        - Lives in Kazan
          - key: home
          - value: Kazan
        - Likes tea
          - scope: acme/kitchen
          - pinned: yes

        ## Events

        - Went to Омск
          - valid_from: 2024-05-01

        ## Procedures

        - Send reports
          - pitfalls: Late
          - pitfalls: Long
        """)


def test_every_subject_gets_a_file_name_of_its_own_that_any_system_takes():
    names = [
        "Ann",
        "ann",
        "ann-3",
        "../../etc",
        "CON",
        "a/b\\c:d",
        "...",
        "🙂",
        "Я" * 500,
        "я" * 501,
    ]
    taken = set()

    stems = [_free_name(name, taken) for name in names]

    assert len(set(stems)) == len(names)
    assert all(s.replace("-", "").isalnum() and len(s.encode()) < 200 and s != "con" for s in stems)


def rewrapped(text, width):
    def lines(line):
        if line.startswith("#"):
            return [line]
        start = len(line) - len(line.lstrip(" ")) + 2
        options = {"break_long_words": False, "break_on_hyphens": False}
        indents = {"initial_indent": line[:start], "subsequent_indent": " " * start}
        return textwrap.wrap(line[start:], width, **indents, **options) or [""]

    return "\n".join(part for line in text.split("\n") for part in lines(line))


HABITS = {
    "none": lambda text: text,
    "CRLF and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "trailing spaces and blank lines": lambda text: text.replace("\n", "  \n\n"),
    "wrapping": lambda text: rewrapped(text, 16),
    "stars and tabs": lambda text: text.replace("\n- ", "\n* ").replace("\n  - ", "\n\t+ "),
    "UTF-16": lambda text: text.encode("utf-16"),
}


def test_an_unchanged_folder_changes_nothing_whatever_an_editor_did_to_it(acme, files):
    before = Version.objects.count()
    for name, habit in HABITS.items():
        saved = {f"my/{n}": habit(t) if n.endswith(".md") else t for n, t in files.items()}

        _, items, notes = read(zipped(saved))

        assert ([item.is_edited for item in items], notes) == ([False] * 5, []), name
    job = imported(acme.id, zipped(saved))
    assert (job.format, outcomes(job), remarks(job)) == ("markdown", {"repeated": 5}, {})
    assert Version.objects.count() == before


PIECES = [
    *"\\`*_[]<>&#+-=~|!.)1•\"'я🙂 \t\n\r\x0b\x0c\x1c\x85\xa0\u2028\u3000\ufeff\u0301",
    *("  ", " - ", " + ", " # ", "## ", "1. ", " 2019. ", " 1) ", "---", " --- ", " === ", "~~"),
    *("<br>", "&#32;", "&amp;", "<!--", "-->", "<!-- shared -->", "key: ", "word", "a_b", "```"),
    str(entries.Marker(UUID(int=1), 1, "0" * 12)),
]


def test_any_text_and_any_value_survive_the_round_trip():
    random = Random(7)

    def text():
        return "".join(random.choices(PIECES, k=random.randint(1, 9)))

    def value():
        return random.choice([text(), "", 0, -1.5, False, [], [text()], {text(): [text(), None]}])

    made = [
        Record(
            statement=said, key=text(), value=value(), pitfalls=value(), verification=[text()] * 2
        )
        for said in (text() for _ in range(300))
        if said.strip()
    ]
    page = "# ann\n\n" + "".join(map(entries.entry_of, made))

    for saved in (
        page,
        *(rewrapped(page, width) for width in (1, 9, 30)),
        page.replace("\n", "\r"),
    ):
        _, items, notes = read(saved, "ann.md")

        for item, record in zip(items, made, strict=True):
            assert item.fields == entries.fields_of(record)
        assert notes == []
        assert not any(item.is_edited or item.is_struck for item in items)


def changed_by_hand(files):
    files = edited(files, "Kazan", "Perm")
    files = edited(files, "  - pinned: yes\n", "- Has a **cat**\n  called Tom\n")
    files = edited(files, "Went to Омск", "~~Went to Омск~~")
    files = edited(files, "## Procedures", "- Ran a marathon\n\n## Procedures")
    return zipped(edited(files, "- pitfalls: Long", "- pitfalls: Long\n  - pitfalls: Dull"))


def test_edits_are_previewed_become_corrections_and_are_not_made_twice(acme, agent, records, files):
    body = changed_by_hand(files)
    preview = previewed(acme.id, body)
    assert remarks(preview) == {"entry_edited": 3, "entry_new": 2, "entry_struck": 1}
    assert f"{ANN}: Lives in Perm" in preview.remarks.get(code="entry_edited").values
    assert agent.profile() == {"home": "Kazan"}

    job = imported(acme.id, body)

    assert outcomes(job) == {"changed": 4, "created": 2, "repeated": 1}
    home, tea, trip, report, _shared = map(agent.read, records.values())
    assert (home["value"], home["version"], home["evidence_kind"]) == ("Perm", 2, "human_edit")
    assert (home["metadata"], home["valid_from"]) == (
        {"topic": "home"},
        records["home"]["valid_from"],
    )
    assert (tea["pinned"], tea["scope"], trip["status"]) == (False, "acme/kitchen", "expired")
    assert report["pitfalls"] == ["Late", "Long", "Dull"]
    assert "Has a **cat** called Tom" in agent.statements(kind="semantic")
    assert agent.statements(kind="episodic") == ["Ran a marathon"]
    before = Version.objects.count()
    assert (outcomes(imported(acme.id, body)), Version.objects.count()) == ({"repeated": 7}, before)


@pytest.mark.parametrize("who", ["a person", "a key"])
def test_corrections_are_the_importers_and_an_undo_takes_them_back(
    acme, agent, operator, records, files, who
):
    owner = User.objects.create(email="owner@example.com", is_owner=True)
    actor = actor_for(owner, acme.id) if who == "a person" else operator.actor
    body, before = changed_by_hand(files), agent.statements()
    job = directing.upload(actor, io.BytesIO(body), size=len(body), name="f", options=Options())
    job = foreground.see_through(directing.start(actor, foreground.see_through(job).id))
    history = agent.get(f"memories/{records['home']['id']}/history/")["results"]
    assert history[-1]["actor"]["id"] == str(actor.party.id)
    operator.act("correct", records["report"], statement="Send short reports")

    assert remarks(undone(job))["kept"] == 1

    assert set(agent.statements()) ^ set(before) == {"Send reports", "Send short reports"}
    home, tea = agent.read(records["home"]), agent.read(records["tea"])
    assert (home["value"], home["decided_at"], tea["pinned"]) == ("Kazan", None, True)
    again = imported(acme.id, body)
    assert outcomes(again) == {"changed": 3, "created": 2, "repeated": 2}


def test_what_has_changed_or_was_erased_since_the_export_is_left_and_reported(
    acme, agent, records, files
):
    agent.act("correct", records["tea"], statement="Likes green tea")
    agent.act("supersede", records["home"], statement="Lives in Omsk", value="Omsk")
    agent.act("correct", records["report"], statement="Send short reports")
    agent.post("erasures/", memory_id=records["trip"]["id"])
    run_jobs()
    before = agent.statements(status="all")

    job = imported(acme.id, zipped(edited(edited(files, "Kazan", "Perm"), "tea", "coffee")))

    assert remarks(job) == {"entry_edited": 2, "stale_version": 2, "erased": 1}
    assert (agent.statements(status="all"), outcomes(job)) == (
        before,
        {"repeated": 2, "skipped": 3},
    )


def test_a_deleted_entry_or_page_is_reported_and_its_memory_stays(acme, agent, files):
    before = agent.statements()

    job = imported(acme.id, zipped({name: text for name, text in files.items() if name != ANN}))

    assert (remarks(job), agent.statements()) == ({"entry_missing": 4}, before)


def test_a_page_alone_is_enough_and_a_stale_value_is_pointed_out(acme, agent, files):
    job = imported(acme.id, files[ANN].replace("in Kazan", "in old Kazan"), "ann.md")

    assert remarks(job) == {"entry_edited": 1, "value_stays": 1}
    assert "Lives in old Kazan" in agent.statements()


def test_a_disputed_entry_says_so_and_correcting_it_decides_the_dispute(acme, agent, operator):
    agent.home("Kazan", evidence_kind="explicit_user_statement")
    agent.home("Omsk")
    files = unzipped(exported(operator, format="markdown"))
    assert files[ANN].count("<!-- Disputed -->") == 2

    job = imported(acme.id, zipped(edited(files, "Omsk", "Tomsk")))

    assert outcomes(job) == {"changed": 1, "repeated": 1}
    assert (agent.profile(), agent.disputes()) == ({"home": "Tomsk"}, [])
    undone(job)
    assert (agent.profile(), len(agent.disputes())) == ({"home": "Kazan"}, 1)


def test_a_store_item_is_corrected_by_its_text(acme, agent, operator):
    name = {"namespace": ["users", "ann"], "key": "note"}
    agent.post("store/write/", puts=[name | {"value": {"text": "Likes tea"}, "subject_id": "ann"}])
    files = unzipped(exported(operator, format="markdown"))
    body = zipped(edited(files, "- Likes tea", "- Likes coffee"))

    assert outcomes(imported(acme.id, body)) == {"changed": 1}

    assert agent.post("store/read/", gets=[name])["gets"][0]["value"] == {"text": "Likes coffee"}
    assert outcomes(imported(acme.id, body)) == {"repeated": 1}


def test_in_another_workspace_the_entries_become_records(agent, outsider, files):
    elsewhere, body = outsider.actor.workspace_id, zipped(edited(files, "Kazan", "Perm"))

    assert outcomes(imported(elsewhere, body)) == {"created": 5}

    assert (outsider.profile(), agent.profile()) == ({"home": "Perm"}, {"home": "Kazan"})
    assert len(outsider.get("memories/", shared=True)["results"]) == 1
    assert outcomes(imported(elsewhere, body)) == {"repeated": 5}


MARKER = entries.Marker(UUID(int=2), 1, entries.digest_of({"statement": "Old"}))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Just a sentence.", "not_an_entry"),
        (f"- A copy {MARKER}", "entry_copied"),
        (f"- Cut {str(MARKER)[:-9]}", "marker_damaged"),
        ("- New\n  - colour: red", "bad_detail"),
        ("- New\n  - value: `{`", "bad_detail"),
        ("- New\n  - key: a\n  - key: b", "bad_detail"),
        ("- New\n  - valid_to: soon", "bad_detail"),
        ("- New\n  - pinned: perhaps", "bad_detail"),
        ("- ~~New~~", "struck"),
    ],
)
def test_what_is_unclear_is_left_out_with_its_line_and_the_rest_is_read(text, code):
    _, items, notes = read(f"# ann\n\n{text}\n\n- Old {MARKER}\n", "ann.md")

    assert [(note.code, str(note.place)) for note in notes] == [(code, "line 3")]
    assert [(item.fields, item.is_edited) for item in items] == [({"statement": "Old"}, False)]


def test_a_folder_from_a_later_version_is_refused():
    with pytest.raises(Unreadable, match="newer_version"):
        read(zipped({"memoryadmin.json": '{"format": "markdown", "version": 2}'}))


def test_a_damaged_folder_is_read_or_refused():
    assert_mutants_are_survived("markdown")

"""An archive that was damaged or edited by hand."""

import json
import re
from uuid import uuid4

import pytest

from agents.transfer.notes import Unreadable, worded
from tests.cast import Api
from tests.transfer import mutating
from tests.transfer.archive.packing import (
    content_of,
    edited,
    exported,
    files_of,
    kept_archive,
    moved,
    rows_of,
)
from tests.transfer.importing import previewed, read, zipped

ELSEWHERE = str(uuid4())


def refusal(archive):
    with pytest.raises(Unreadable) as raised:
        read(archive)
    note = raised.value.note
    return note.code, worded(note.message, note.params), note.value


def test_a_newer_version_and_a_missing_or_changed_file_are_named():
    files = files_of(kept_archive())
    (artifact,) = (name for name in files if name.startswith("artifacts/"))
    newer = json.dumps({"format": "archive", "version": 2})

    code, message, _value = refusal(zipped(files | {"memoryadmin.json": newer}))
    assert (code, "version 2" in message) == ("newer_version", True)
    for name in ("messages.jsonl", artifact):
        without = {other: body for other, body in files.items() if other != name}
        assert refusal(zipped(without))[::2] == ("file_not_in_archive", name)
        assert refusal(zipped(files | {name: files[name][:-1]}))[::2] == ("checksum_differs", name)


def test_it_may_be_packed_again_in_a_folder_with_fields_and_files_from_a_later_release(other):
    later = edited(kept_archive(), lambda rows: rows["memories"][0].update(colour="red"))
    files = files_of(later) | {"dreams.jsonl": b"{}\n"}

    job = moved(zipped({f"unpacked/{name}": body for name, body in files.items()}), other)

    assert [remark.code for remark in job.remarks.all()] == ["other_file"]
    assert job.counts["artifacts"]["created"] == 1


def change(part, **fields):
    def edit(rows):
        rows[part][0].update(fields)

    return edit


def two_homes(rows):
    next(row for row in rows["memories"] if row["superseded_by"]).update(valid_to=None)


def foreign_evidence(rows):
    rows["memories"][0]["evidence"][0].update(message=ELSEWHERE)


def first_event(**assigned):
    """Later events assign these again, so the task's state still follows from its journal."""

    def edit(rows):
        (task,) = rows["tasks"]
        task["events"][0]["assigned"].update(assigned)
        task["events"][-1]["assigned"].update({name: task[name] for name in assigned})

    return edit


EDITS = {
    "threads.jsonl: this names": change("threads", subject=ELSEWHERE),
    "messages.jsonl: this names": change("messages", thread=ELSEWHERE),
    "pieces.jsonl: this names": change("pieces", body=None, message=ELSEWHERE),
    "checkpoints.jsonl: this names": lambda rows: rows["pieces"].clear(),
    "writes.jsonl: this names": change("writes", checkpoint_id="another"),
    "operations.jsonl: this names": change("operations", task=ELSEWHERE),
    "artifacts.jsonl: this names": change("artifacts", file="../secret"),
    "memories.jsonl: this names": foreign_evidence,
    "disputes.jsonl: this names": change("disputes", held=ELSEWHERE),
    "subjects.jsonl: this has the id": lambda rows: rows["subjects"].append(rows["subjects"][0]),
    "messages.jsonl: a field": change("messages", content="\0"),
    "checkpoints.jsonl: a field": change("checkpoints", state="wQ=="),
    "memories.jsonl: a field": change("memories", confidence=2),
    "memories.jsonl: two values": two_homes,
    "memories.jsonl: this says": change("memories", decided_at="2999-01-01T00:00:00Z"),
    "memories.jsonl: this contradicts": change("memories", statement="Never said"),
    "tasks.jsonl: this contradicts": change("tasks", goal="Never set"),
    "operations.jsonl: this contradicts": change("operations", retry_allowed=True),
    "store_items.jsonl: this contradicts": change("store_items", subject=None, private=True),
}


@pytest.mark.parametrize("start", EDITS)
def test_an_edit_that_breaks_a_rule_is_refused_with_its_file(start):
    code, message, _value = refusal(edited(kept_archive(), EDITS[start]))
    assert code == "invalid_archive"
    assert message.startswith(start)


@pytest.mark.parametrize(
    "edit",
    [
        first_event(status="dreaming"),
        first_event(waits_for=["person"]),
        first_event(external_refs=1),
        lambda rows: rows["tasks"][0]["events"][1].update(outcome="lost"),
        change("threads", created_at="9999-12-31T23:59:59Z"),
    ],
)
def test_an_edit_that_no_page_could_show_is_refused(edit):
    assert refusal(edited(kept_archive(), edit))[0] == "invalid_archive"


def test_the_preview_gives_the_line_and_stores_nothing(other):
    job = previewed(other.id, edited(kept_archive(), lambda rows: rows["messages"][2].clear()))

    (remark,) = job.remarks.all()
    assert (job.state, remark.places) == ("unreadable", [["line", 3]])
    assert not any(rows_of(exported(other)).values())


def test_ids_of_another_workspace_give_no_hold_on_it(acme, other, agent):
    said = agent.post("messages/", thread_id="t", messages=[{"role": "user", "content": "Ours"}])
    ours = agent.remember("Ours")
    file = agent.post("artifacts/?name=ours", text="ours")
    before = content_of(exported(acme))

    def edit(rows):
        rows["messages"][0]["copy_of"] = said["messages"][0]["uid"]
        for row in (rows["memories"][0], *rows["memories"][0]["versions"]):
            row.update(derived_from=[{"id": ours["id"], "version": 1}], copy_of=[ours["id"]])
            row["actor_id"] = str(agent.key.id)

    rows = rows_of(archive := edited(kept_archive(), edit))
    swaps = {rows["subjects"][0]["id"]: str(acme.id), rows["artifacts"][0]["id"]: file["id"]}

    def swapped(text):
        return re.sub("|".join(swaps).encode(), lambda id: swaps[id[0].decode()].encode(), text)

    files = {swapped(n.encode()).decode(): swapped(body) for n, body in files_of(archive).items()}
    moved(zipped(mutating.with_checksums(files)), other)

    text = b"".join(files_of(exported(other)).values())
    for id in (acme.id, agent.key.id, ours["id"], file["id"], said["messages"][0]["uid"]):
        assert str(id).encode() not in text
    Api(other, "admin").post("erasures/", subject_id="ann")
    assert content_of(exported(acme)) == before


def test_a_damaged_archive_is_read_or_refused():
    mutating.assert_mutants_are_survived("archive")

"""Importing a file in a test, with no worker."""

import io
import json
import tempfile
import zipfile
from pathlib import Path

from agents.access.actor import Actor
from agents.transfer.files.bundle import open_bundle
from agents.transfer.formats import known
from agents.transfer.importing import directing, foreground
from agents.transfer.items.base import Item
from agents.transfer.notes import Note
from agents.transfer.options import Options


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def read(content, name="file", **options):
    """With no database: the format's name, the items and the notes."""
    chosen = Options(**options)
    with tempfile.NamedTemporaryFile() as file:
        file.write(_as_bytes(content))
        file.flush()
        with open_bundle(Path(file.name), name, chosen.encoding) as bundle:
            format, sources = known.detect(bundle, chosen)
            found = list(known.read(bundle, format, sources, chosen))
    items = [each for each in found if isinstance(each, Item)]
    return format.name, items, [each for each in found if isinstance(each, Note)]


def uploaded(workspace_id, content, name="file", **options):
    """The `Import`, before anything has read it."""
    body = _as_bytes(content)
    about = {"size": len(body), "name": name, "options": Options(**options)}
    return directing.upload(Actor.command_line(workspace_id), io.BytesIO(body), **about)


def previewed(workspace_id, content, name="file", **options):
    """The `Import`, once it is ready or unreadable."""
    return foreground.see_through(uploaded(workspace_id, content, name, **options))


def imported(workspace_id, content, name="file", **options):
    """The `Import`, once it is done. Its `counts` and `remarks` tell what happened."""
    job = previewed(workspace_id, content, name, **options)
    assert job.state == "ready", [(remark.code, remark.message) for remark in job.remarks.all()]
    return foreground.see_through(directing.start(job.requester, job.id))


def undone(job):
    return foreground.see_through(directing.undo(job.requester, job.id))


def problems(job):
    return {remark.code: remark.count for remark in job.remarks.all()}


def facts(*rows):
    """A JSON file of facts about Ann. Each row is a statement, or a record's fields."""
    records = (row if isinstance(row, dict) else {"statement": row} for row in rows)
    return json.dumps([{"subject_id": "ann"} | record for record in records])


def chat(id, *texts, at="2024-01-01T00:00:00Z"):
    """A Claude export of one conversation, in which the person and the assistant take turns."""
    messages = [
        {"uuid": f"m{n}", "sender": ("assistant", "human")[n % 2], "text": text, "created_at": at}
        for n, text in enumerate(texts, 1)
    ]
    return json.dumps([{"uuid": id, "name": "", "chat_messages": messages}])


def _as_bytes(content):
    return content.encode() if isinstance(content, str) else content

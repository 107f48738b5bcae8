"""Importing a file in a test, with no worker."""

import io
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


def previewed(workspace_id, content, name="file", **options):
    """The `Import`, once it is ready or unreadable."""
    body = _as_bytes(content)
    job = directing.upload(
        Actor.command_line(workspace_id),
        io.BytesIO(body),
        size=len(body),
        name=name,
        options=Options(**options),
    )
    return foreground.see_through(job)


def imported(workspace_id, content, name="file", **options):
    """The `Import`, once it is done. Its `counts` and `remarks` tell what happened."""
    job = previewed(workspace_id, content, name, **options)
    assert job.state == "ready", [(remark.code, remark.message) for remark in job.remarks.all()]
    return foreground.see_through(directing.start(job.requester, job.id))


def undone(job):
    return foreground.see_through(directing.undo(job.requester, job.id))


def _as_bytes(content):
    return content.encode() if isinstance(content, str) else content

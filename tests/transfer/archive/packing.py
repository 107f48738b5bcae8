"""Making archives, looking into them, and editing them by hand."""

import io
import json
import re
import zipfile
from functools import cache

from django.db import connection

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.transfer.archive.manifest import NAME
from agents.transfer.archive.writing import write_archive
from tests.cast import Api
from tests.transfer import mutating
from tests.transfer.importing import imported, zipped

_TAIL_OF_AN_ID = re.compile(r"([0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{4})\w{8}")


def exported(workspace, subject=None, actor=None):
    out = io.BytesIO()
    about = subject and Subject.objects.get(workspace=workspace, name=subject)
    write_archive(actor or Actor.command_line(workspace.id), about, out)
    return out.getvalue()


def files_of(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def rows_of(archive):
    """By the file's name without its ending."""
    return {
        name.removesuffix(".jsonl"): [json.loads(line) for line in body.splitlines()]
        for name, body in files_of(archive).items()
        if name.endswith(".jsonl")
    }


def stems(text):
    """Without the part of each id that an import may change."""
    return _TAIL_OF_AN_ID.sub(r"\1", text)


def content_of(archive):
    return {
        stems(name): sorted(stems(body.decode()).split("\n")) if name.endswith(".jsonl") else body
        for name, body in files_of(archive).items()
        if name != NAME
    }


def edited(archive, edit):
    """`edit` changes what `rows_of` gives. The checksums are then put right."""
    files, rows = files_of(archive), rows_of(archive)
    edit(rows)
    for name, lines in rows.items():
        files[f"{name}.jsonl"] = "".join(json.dumps(line) + "\n" for line in lines).encode()
    return zipped(mutating.with_checksums(files))


def moved(archive, workspace, **options):
    """Imports it, and checks that everything in it is accounted for."""
    job = imported(workspace.id, archive, **options)
    connection.check_constraints()
    assert "not_stored" not in codes_of(job)
    for outcomes in job.counts.values():
        assert sum(outcomes.values()) == 2 * outcomes["found"], job.counts
    return job


def outcomes_of(job):
    return {outcome for outcomes in job.counts.values() for outcome in outcomes} - {"found"}


def codes_of(job):
    return {remark.code for remark in job.remarks.all()}


def shown(workspace):
    """What the REST API tells of a workspace, without the part of each id that may change."""
    reader = Api(workspace, "reader")

    def listed(path, **query):
        return reader.get(path, limit=1_000, **query)["results"]

    told = {name: listed(f"{name}/") for name in ("subjects", "threads", "messages", "artifacts")}
    told["privacy"] = [reader.get(f"subjects/{s['id']}/privacy/") for s in told["subjects"]]
    told["memories"] = listed("memories/", status="all")
    told["histories"] = [listed(f"memories/{m['id']}/history/") for m in told["memories"]]
    told["disputes"] = listed("disputes/", status="all")
    told["tasks"] = listed("tasks/")
    told["events"] = [listed(f"tasks/{task['id']}/events/") for task in told["tasks"]]
    told["operations"] = [reader.get(f"operations/{o['id']}/") for o in listed("operations/")]
    told["store"] = reader.post("store/read/", searches=[{}, {"query": "dark"}])
    told["states"] = [
        reader.get(f"checkpoints/{row['id']}/") | {"id": None}  # It is a hash of the thread's.
        for thread in told["threads"]
        for row in listed("checkpoints/", thread_id=thread["thread_id"])
    ]
    return json.loads(stems(json.dumps(told)))


@cache
def kept_archive(version=1):
    """Made from `living` when that version of the format was new. Never make one again."""
    return mutating.seeds("archive")[f"archive/version-{version}.zip"]

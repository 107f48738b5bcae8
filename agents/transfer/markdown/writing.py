"""The records in force as a zipped folder of Markdown, with a file for each subject."""

import json
import re
import zipfile
from collections.abc import Iterable
from itertools import chain, groupby
from typing import IO

from django.db.models import Case, QuerySet, When
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.memory.models import Record
from agents.memory.reading import Selection, list_records
from agents.memory.status import having_status
from agents.memory.vocabulary import Kind, Status
from agents.transfer.markdown import entries
from agents.transfer.markdown.guide import guide
from agents.transfer.markdown.text import escaped
from agents.transfer.vocabulary import Thing

_BATCH = 200
_NAME_CHARS = 50  # A file's name may be 255 bytes.
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # Windows opens no file with such a name.


def write_folder(actor: Actor, subject: Subject | None, out: IO[bytes]) -> dict[str, int]:
    records = list_records(actor, Selection())
    in_order = _in_order(records.filter(subject=subject) if subject else records)
    count, taken = 0, set[str]()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as folder:
        folder.writestr(entries.GUIDE, guide())
        for (owner, is_shared), own in groupby(in_order, lambda r: (r.subject, r.is_shared)):
            if owner:
                path, title = f"subjects/{_free_name(owner.name, taken)}.md", escaped(owner.name)
            elif is_shared:
                path, title = "shared.md", f"{_('Shared memories')} {entries.SHARED}"
            else:
                path, title = "no-subject.md", f"{_('No subject')} {entries.NO_SUBJECT}"
            count += _write_page(folder, path, title, own)
        if subject and not count:  # so that there is a place to add to
            path = f"subjects/{_free_name(subject.name, taken)}.md"
            _write_page(folder, path, escaped(subject.name), [])
        manifest = {
            "format": entries.FORMAT,
            "version": entries.VERSION,
            "workspace_id": str(actor.workspace_id),
            "exported_at": timezone.now().isoformat(timespec="seconds"),
            "entries": count,
        }
        folder.writestr(entries.MANIFEST, json.dumps(manifest, indent=2) + "\n")
    return {Thing.MEMORIES.value: count}


def _in_order(records: QuerySet[Record]) -> Iterable[Record]:
    section = Case(*(When(kind=kind, then=number) for number, kind in enumerate(entries.HEADINGS)))
    page = Case(When(subject=None, is_document=True, then=1), default=0)
    records = records.annotate(is_disputed=having_status(Status.DISPUTED, timezone.now()))
    return records.order_by("subject_id", page, section, "valid_from", "id").iterator(_BATCH)


def _write_page(folder: zipfile.ZipFile, path: str, title: str, records: Iterable[Record]) -> int:
    member = zipfile.ZipInfo(path, timezone.now().timetuple()[:6])
    member.compress_type, member.external_attr = folder.compression, 0o600 << 16
    count = 0
    with folder.open(member, "w", force_zip64=True) as page:
        page.write(f"# {title}\n".encode())
        for kind, section in groupby(records, lambda record: record.kind):
            page.write(f"\n## {_(entries.HEADINGS[Kind(kind)])}\n\n".encode())
            for record in section:
                page.write(entries.entry_of(record, vars(record)["is_disputed"]).encode())
                count += 1
    return count


def file_stem(name: str) -> str:
    """In lower case, since some file systems take `Ann` and `ann` for one name. It may be empty."""
    return slugify(re.sub(r"\W+", " ", name.casefold()), allow_unicode=True)[:_NAME_CHARS]


def _free_name(subject: str, taken: set[str]) -> str:
    stem = file_stem(subject) or "subject"
    # Numbered from how many there are, so that many of a kind don't each try every number.
    numbered = (f"{stem}-{number}" for number in range(len(taken) + 1, 2 * len(taken) + 2))
    names = chain([] if _DEVICES.fullmatch(stem) else [stem], numbered)
    taken.add(name := next(name for name in names if name not in taken))
    return name

"""A member's own archive, with a page in it that says the same to a person. See docs/privacy.md."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from typing import IO, TypeVar

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.subjects import get_subject
from agents.archives.reading import messages_of
from agents.consolidation.privacy.choices import choices_of
from agents.core.errors import Forbidden
from agents.evaluation.saved import keeping as saved_cases
from agents.memory.describe import describe
from agents.memory.reading import visible_records
from agents.threads.reading import list_threads
from agents.transfer.archive.writing import write_archive

T = TypeVar("T")
PAGE = "my-data.html"
_BATCH = 100
_PLACEHOLDER = "<!-- more -->"


def download(actor: Actor) -> IO[bytes]:
    """A temporary file with no name, so that no copy is left for an erasure to find."""
    if not (actor.is_member and actor.subject_id):
        raise Forbidden(_("Only the person themself can download this."))
    subject = get_subject(actor, actor.subject_id)
    with ExitStack() as close_on_failure:
        file = close_on_failure.enter_context(tempfile.TemporaryFile())
        write_archive(actor, subject, file)
        member = zipfile.ZipInfo(PAGE, timezone.localtime().timetuple()[:6])
        member.compress_type = zipfile.ZIP_DEFLATED
        with zipfile.ZipFile(file, "a") as archive, archive.open(member, "w") as page:
            page.writelines(part.encode() for part in _page(actor, subject))
        audit.log(actor, "privacy.download", subject.id, subject.id)
        close_on_failure.pop_all()
    file.seek(0)
    return file


def _page(actor: Actor, subject: Subject) -> Iterator[str]:
    """Rendered a batch at a time, in place of the two placeholders of its template."""
    context = {"subject": subject, "choices": choices_of(subject.id), "now": timezone.now()}
    context["saved_cases"] = saved_cases.count_about(actor)
    start, middle, end = render_to_string("privacy/download/page.html", context).split(_PLACEHOLDER)
    yield start
    for records in _batches(visible_records(actor).order_by("id").iterator(_BATCH)):
        memories = describe(actor, records)
        yield render_to_string("privacy/download/memories.html", {"memories": memories})
    yield middle
    for thread in list_threads(actor).order_by("id").iterator(_BATCH):
        for number, said in enumerate(_batches(messages_of(actor, thread))):
            turns = {"thread": thread, "said": said, "is_start": number == 0}
            yield render_to_string("privacy/download/messages.html", turns)
    yield end


def _batches(rows: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(islice(rows, _BATCH)):
        yield batch

"""An export's file, for as long as it stands."""

from collections.abc import Generator
from contextlib import closing
from uuid import UUID

from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _

from agents.access import audit
from agents.access.actor import Actor
from agents.access.workspaces import get_workspace
from agents.core.errors import Conflict, Erased, Refusal
from agents.execution.artifacts import storage
from agents.execution.artifacts.downloading import attachment
from agents.transfer.exporting.requesting import get_export
from agents.transfer.exporting.vocabulary import UNFINISHED, Format, Status
from agents.transfer.markdown.writing import file_stem
from agents.transfer.models import Export, ExportFile

BLOCKS_BETWEEN_LOOKS = 16


class Gone(Refusal):
    status = 410


def download(actor: Actor, export_id: UUID) -> StreamingHttpResponse:
    export = get_export(actor, export_id)
    _require_ready(export)
    kept = ExportFile.objects.filter(export=export, is_discarded=False, workspace__erasure_id=None)
    file = kept.first()
    if file is None:
        raise Erased

    def blocks() -> Generator[bytes, None, None]:
        with closing(storage.read(file)) as stored:
            for number, block in enumerate(stored, 1):
                # An open file outlives its deletion. The caller gets fewer bytes than promised.
                if number % BLOCKS_BETWEEN_LOOKS == 0 and not kept.exists():
                    raise Erased
                yield block

    name = _file_name(actor, export)
    try:
        response = attachment(blocks(), name=name, size=file.size, sha256=export.sha256)
    except (storage.FileMissing, storage.FileChanged) as loss:
        detail = _("This export's file is no longer in the storage as it was. Export again.")
        raise Conflict(detail, code=loss.code) from None
    audit.log(actor, "export.download", export.id, export.subject_id)
    return response


def _require_ready(export: Export) -> None:
    status = export.status
    if status in UNFINISHED:
        raise Conflict(_("This export is not ready yet."), code="wrong_status")
    if status == Status.EXPIRED:
        raise Gone(_("This export has expired. Export again."), code="export_expired")
    if reason := export.reason:
        if status == Status.WITHDRAWN:
            raise Gone(str(reason.label), code="export_withdrawn")
        raise Conflict(str(reason.label), code="wrong_status")


def _file_name(actor: Actor, export: Export) -> str:
    whose = file_stem((export.subject or get_workspace(actor)).name) or "export"
    return f"{whose}-{export.created_at.date()}{Format(export.format).suffix}"

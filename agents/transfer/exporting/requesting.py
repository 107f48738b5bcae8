"""Asking for an export, finding it, and removing it."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from agents.access import audit, locks, replays
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import Right
from agents.access.subjects import find_subject
from agents.core import limits
from agents.core.errors import Conflict, Forbidden, Invalid, NotFound
from agents.core.ids import fingerprint
from agents.erasure.tombstones import why_missing
from agents.jobs.queue import enqueue
from agents.transfer.exporting import discarding
from agents.transfer.exporting.vocabulary import LIVE, UNFINISHED, Delimiter, Format
from agents.transfer.models import Export, ExportFile

JOB = "export"


@transaction.atomic
def request_export(
    actor: Actor,
    *,
    subject: str | None = None,
    format: str = Format.ARCHIVE,
    delimiter: str | None = None,
) -> Export:
    """With no subject named: the actor's own, or else the whole workspace."""
    check_delimiter(format, delimiter)
    locks.join_writers(actor.workspace_id)
    export = Export(
        workspace_id=actor.workspace_id,
        actor_type=actor.party.type,
        actor_id=actor.party.id,
        role=actor.role,
        subject=subject_to_export(actor, subject),
        format=format,
        delimiter=delimiter or Delimiter.COMMA,
        language=translation.get_language(),
        expires_at=timezone.now() + limits.EXPORT_LIFETIME,
    )
    _require_room(actor, export.subject)
    export.save(force_insert=True)
    audit.log(actor, "export.create", export.id, export.subject_id)
    enqueue(actor.workspace_id, JOB, export.id)
    return export


def check_delimiter(format: str, delimiter: str | None) -> None:
    if delimiter and format != Format.CSV:
        raise Invalid("Only the format csv has a delimiter.", field="delimiter")


def subject_to_export(actor: Actor, name: str | None) -> Subject | None:
    if subject := find_subject(actor, name):
        return subject
    if name is not None or actor.subject_id:
        raise NotFound(field="subject_id")
    if not actor.may(Right.OVERSEE):
        detail = "An agent's key exports one subject at a time. Name it in subject_id."
        raise Forbidden(detail, field="subject_id")
    return None


def list_exports(actor: Actor, *, subject: str | None = None) -> QuerySet[Export]:
    """Newest first. A file holds what its requester may read, so the lesser roles get their own."""
    exports = actor.narrow(Export.objects.select_related("subject")).order_by("-id")
    if subject is not None:
        exports = exports.filter(subject__name=subject)
    return exports if actor.may(Right.OVERSEE) else exports.filter(actor_id=actor.party.id)


def get_export(actor: Actor, export_id: UUID) -> Export:
    if export := list_exports(actor).filter(id=export_id).first():
        return export
    raise why_missing(actor, export_id)


def may_remove(actor: Actor, export: Export) -> bool:
    return actor.may(Right.OPERATE) or export.actor_id == actor.party.id


@transaction.atomic
def remove_export(actor: Actor, export_id: UUID) -> None:
    """One that is being prepared stops. A job deletes the file."""
    locks.join_writers(actor.workspace_id)
    exports = Export.objects.filter(id=export_id, workspace_id=actor.workspace_id)
    exports.select_for_update().first()  # Or its job could add a file that this does not see.
    export = get_export(actor, export_id)
    if not may_remove(actor, export):
        raise Forbidden(_("Only an operator can remove an export that somebody else asked for."))
    discarding.discard(actor.workspace_id, ExportFile.objects.filter(export=export))
    # They name its subject, and once it is gone, that subject's erasure could not find them.
    replays.forget_answers(actor.workspace_id, {export.id})
    audit.log(actor, "export.remove", export.id, export.subject_id)
    export.delete()


def _require_room(actor: Actor, subject: Subject | None) -> None:
    locks.lock_names(fingerprint("exports", actor.workspace_id, actor.party.id))
    own = list_exports(actor).filter(actor_id=actor.party.id, expires_at__gt=timezone.now())
    if own.filter(state__in=UNFINISHED).count() >= limits.EXPORTS_UNFINISHED:
        detail = _("%(limit)d of your exports are not finished. Wait for one, or remove it.")
        raise Conflict(detail % {"limit": limits.EXPORTS_UNFINISHED}, code="too_many_exports")
    if own.filter(state__in=LIVE, subject=subject).count() >= limits.EXPORTS_KEPT:
        detail = _("You have %(limit)d exports of this already. Remove one.")
        raise Conflict(detail % {"limit": limits.EXPORTS_KEPT}, code="too_many_exports")

"""The contexts that an actor may see, and where a record was used. A member sees none."""

from typing import Any
from uuid import UUID

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Subquery, Value, When

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.contexts import hearsay
from agents.contexts.models import Context, Use
from agents.core.sifting import has_any, sift
from agents.erasure.tombstones import why_missing
from agents.memory.models import Evidence, Record, Version
from agents.memory.reading import visible_records
from agents.memory.vocabulary import Act, Standing

CORRECTED, RETRACTED = "corrected", "retracted"
_BULKY = ("instructions", "given", "messages", "origins", "included", "dropped", "traces")


def list_contexts(
    actor: Actor,
    *,
    subject: str | None = None,
    thread: str | None = None,
    memory_id: UUID | None = None,
    outdated: bool | None = None,
) -> QuerySet[Context]:
    """Newest first, each with `outdated`: whether it used a value since corrected or retracted.

    With `memory_id`, that is said of this record alone, and each has `used_version` and `verdict`.
    Both are None for one that had the wrong value only in the message that the record cites.
    """
    contexts = _visible(actor).defer(*_BULKY)
    if subject is not None:
        contexts = contexts.filter(subject__name=subject)
    if thread is not None:
        contexts = contexts.filter(thread_name=thread)
    uses = _of_records().filter(context=OuterRef("id"))
    claims = hearsay.wrong_claims()
    if memory_id:
        uses, claims = uses.filter(target_id=memory_id), claims.filter(record=memory_id)
        users = Use.objects.filter(target_id=memory_id, record__isnull=False).values("context")
        contexts = contexts.filter(id__in=users.union(_hearers(claims))).annotate(
            used_version=Subquery(uses.values("version")), verdict=Subquery(uses.values("verdict"))
        )
    heard = hearsay.uses_with(claims).filter(context=OuterRef("id"))
    contexts = contexts.annotate(outdated=has_any(uses.exclude(Q(since=""))) | has_any(heard))
    if outdated and not (memory_id or subject or thread or actor.subject_id):
        here = Q(workspace_id=actor.workspace_id)
        misled = _of_records().filter(here).exclude(Q(since="")).values("context")
        return sift(contexts, Q(outdated=True), passing=misled.union(_hearers(claims.filter(here))))
    return contexts if outdated is None else contexts.filter(outdated=outdated)


def get_context(actor: Actor, context_id: UUID) -> Context:
    if context := list_contexts(actor).defer(None).filter(id=context_id).first():
        return context
    raise why_missing(actor, context_id)


def records_used_by(actor: Actor, context_id: UUID) -> QuerySet[Use]:
    """Each with its `record` as that is now, and `since`.

    `since` says what became of the value that was used: `CORRECTED`, `RETRACTED` or "".
    """
    uses = _visible_uses(actor).filter(context_id=context_id).select_related("record__subject")
    return uses.defer("record__keywords").order_by("id")


def count_misled(actor: Actor, old: Record) -> int:
    """The contexts that had the value that `old` has, if that is now known to be wrong."""
    uses = _of_records().filter(target_id=old.id, fingerprint=old.fingerprint, wording=old.wording)
    claims = hearsay.wrong_claims().filter(record=old, fingerprint=old.fingerprint)
    users = uses.exclude(Q(since="")).values("context")
    return _visible(actor).filter(id__in=users.union(_hearers(claims))).count()


def wrong_claims_in(actor: Actor, context: Context) -> QuerySet[Evidence]:
    """Those of its messages, given with no mark. Each has its `record` as that is now."""
    said = Use.objects.filter(context=context).values("target_id")
    claims = hearsay.wrong_claims().filter(message__in=said, record__in=visible_records(actor))
    plain = claims.filter(Q(plain_until__gt=context.created_at))
    return plain.select_related("record").order_by("id")


def _hearers(claims: QuerySet[Evidence]) -> QuerySet[Use, Any]:
    uses = hearsay.uses_with(claims).filter(target_id__in=claims.values("message"))
    return uses.values("context")


def _visible(actor: Actor) -> QuerySet[Context]:
    actor.require(Right.INSPECT)
    return actor.narrow(Context.objects.select_related("subject")).order_by("-id")


def _visible_uses(actor: Actor) -> QuerySet[Use]:
    actor.require(Right.INSPECT)
    uses = _of_records().filter(context__erasure_id=None)
    return actor.narrow(uses, subject="context__subject_id")


def _of_records() -> QuerySet[Use]:
    later = Version.objects.filter(record=OuterRef("record"), version__gt=OuterRef("version"))
    # A record that was merged into its twin is retracted too, and was not wrong.
    merged = later.filter(act=Act.MERGE, version=OuterRef("record__version"))
    differs = ~Q(fingerprint=F("record__fingerprint"), wording=F("record__wording"))
    since = Case(
        When(Q(record__standing=Standing.RETRACTED) & ~Exists(merged), then=Value(RETRACTED)),
        When(differs & Exists(later.filter(act=Act.CORRECT)), then=Value(CORRECTED)),
        default=Value(""),
    )
    return Use.objects.filter(record__isnull=False).annotate(since=since)

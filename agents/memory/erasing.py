"""What this app holds: records with their versions, evidence and disputes."""

from collections import defaultdict
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Locator, Plan, Target
from agents.erasure.tombstones import bury
from agents.memory import consequences, timeline
from agents.memory.edit import Edit
from agents.memory.editing import check_may_change, editing
from agents.memory.models import Dispute, Evidence, Record, Version
from agents.memory.reading import get_record, visible_records
from agents.memory.vocabulary import STRENGTH, Act, EvidenceKind, Request, ReviewReason, Standing
from agents.threads.models import Message, Thread

_EXAMPLES = 10
_NOTHING = UUID(int=0)


def _resolve(actor: Actor, *, memory_id: UUID) -> UUID:
    return memory_id


def _locate(actor: Actor, id: UUID) -> Target:
    record = get_record(actor, id)
    check_may_change(actor, record)
    return Target(TargetType.MEMORY, id, record.subject_id)


def _hide(plan: Plan) -> None:
    with editing(plan.actor, None) as edit:
        doomed = _targeted(plan)
        doomed |= _lose_evidence(plan, edit, doomed)
        doomed = _with_copies(doomed)
        records = Record.objects.filter(id__in=doomed)
        if plan.target.type == TargetType.MEMORY:
            for shared in records.filter(subject=None):
                check_may_change(plan.actor, shared)
        shown = visible_records(plan.actor).filter(id__in=doomed).order_by("id")
        plan.examples += shown.values_list("statement", flat=True)[:_EXAMPLES]
        plan.touched |= doomed
        bury(plan, records.values_list("id", "subject_id"))
        plan.counts["versions"] += Version.objects.filter(record__in=doomed).count()
        plan.counts["memories"] = records.update(erasure_id=plan.id)
        _redact(plan, Version.objects.filter(source_ids__overlap=list(doomed)))
        # The old message must not bring the fact back, through search or a later extraction.
        Message.objects.filter(evidence__record__erasure_id=plan.id).update(withheld=True)
        _end_disputes(plan, edit)
        _review_predecessors(plan, edit)


def _targeted(plan: Plan) -> set[UUID]:
    if plan.target.type == TargetType.MEMORY:
        return {plan.target.id}
    if plan.target.type == TargetType.SUBJECT:
        return set(Record.objects.filter(subject=plan.target.id).values_list("id", flat=True))
    return set()


def _with_copies(ids: set[UUID]) -> set[UUID]:
    """Add what may hold their words: derived records, and corrections that an agent asked for."""
    found, fresh = set(ids), ids
    while fresh:
        derived = Record.objects.filter(source_ids__overlap=list(fresh))
        asked = Record.objects.filter(
            challenges__held__in=fresh, challenges__request=Request.CORRECT
        )
        fresh = {*derived.values_list("id", flat=True), *asked.values_list("id", flat=True)} - found
        found |= fresh
    return found


def _lost_evidence(plan: Plan) -> QuerySet[Evidence]:
    """Evidence from the erased messages, and unlinked evidence that names an erased thread."""
    threads = Thread.with_hidden.filter(erasure_id=plan.id, name=OuterRef("thread_name"))
    own = Q(subject=None) | Q(subject=OuterRef("record__subject"))
    rows = Evidence.objects.filter(workspace_id=plan.actor.workspace_id, record__erasure_id=None)
    linked = rows.filter(message__erasure_id=plan.id)
    unlinked = rows.filter(Exists(threads.filter(own)), message=None).exclude(thread_name="")
    return Evidence.objects.filter(id__in=linked.values("id").union(unlinked.values("id")))


def _lose_evidence(plan: Plan, edit: Edit, doomed: set[UUID]) -> set[UUID]:
    """Take the lost quotes from records that stand without them. Return those that don't."""
    lost: dict[UUID, list[Evidence]] = defaultdict(list)
    for row in _lost_evidence(plan).exclude(record__in=doomed):
        lost[row.record_id].append(row)
    unsupported = set()
    for record in edit.load(Record.objects.filter(id__in=lost)):
        gone = lost[record.id]
        rows = list(record.evidence.order_by("id"))
        # An agent's bare repeat is only an echo, unless the record began with it.
        left = [
            row
            for row in rows
            if row not in gone
            and (row.ref or row.quote or row.kind == EvidenceKind.HUMAN_EDIT or row == rows[0])
        ]
        if _stand_on(edit, record, left, gone):
            plan.touched.add(record.id)
            plan.counts["quotes"] += len(gone)
            record.evidence.exclude(id__in=[row.id for row in left]).delete()
            still_said = {record.statement, *(row.statement for row in left)}
            unclaimed = {row.fingerprint for row in gone} - {row.fingerprint for row in left}
            orphaned = ~Q(statement__in=still_said) | Q(fingerprint__in=unclaimed)
            _redact(plan, record.versions.filter(orphaned))
        else:
            unsupported.add(record.id)
    return unsupported


def _stand_on(edit: Edit, record: Record, left: list[Evidence], gone: list[Evidence]) -> bool:
    """Whether the remaining evidence carries the record. If so, it takes that evidence's words."""
    same_claim = [row for row in left if row.fingerprint == record.fingerprint]
    if not same_claim:
        return bool(left) and all(row.fingerprint != record.fingerprint for row in gone)
    fields = {}
    worded_by_lost = record.statement in {row.statement for row in gone}
    if worded_by_lost and record.statement not in {row.statement for row in same_claim}:
        fields["statement"] = same_claim[-1].statement
    strongest = max((row.kind for row in same_claim), key=STRENGTH.__getitem__)
    if STRENGTH[strongest] < STRENGTH[record.evidence_kind]:
        fields["evidence_kind"] = strongest
    if fields:
        edit.revise(record, Act.REDACT, **fields)
    return True


def _redact(plan: Plan, versions: QuerySet[Version]) -> None:
    """Blank the earlier versions of a surviving record that were worded from something erased."""
    versions = versions.filter(record__erasure_id=None, redacted=False)
    plan.touched.update(versions.values_list("record_id", flat=True))
    plan.counts["versions"] += versions.update(
        redacted=True,
        statement="",
        value=None,
        preconditions=None,
        pitfalls=None,
        verification=None,
        metadata={},
        fingerprint=_NOTHING,
        wording=_NOTHING,
    )


def _end_disputes(plan: Plan, edit: Edit) -> None:
    held_gone, challenger_gone = Q(held__erasure_id=plan.id), Q(challenger__erasure_id=plan.id)
    for dispute in Dispute.objects.filter(held_gone, closed_at=None, challenger__erasure_id=None):
        consequences.lapse(edit, dispute)
    plan.counts["disputes"] = (
        Dispute.objects.filter(held_gone).delete()[0]
        + Dispute.objects.filter(challenger_gone).delete()[0]
    )


def _review_predecessors(plan: Plan, edit: Edit) -> None:
    """What an erased record had superseded may or may not hold again. A person must say."""
    erased = Record.with_hidden.filter(erasure_id=plan.id).values("id")
    for record in edit.load(Record.objects.filter(superseded_by__in=erased)):
        if record.standing == Standing.ACCEPTED:
            edit.revise(
                record,
                Act.SUSPEND,
                standing=Standing.SUSPENDED,
                review_reason=ReviewReason.SUCCESSOR_ERASED,
            )
        timeline.line_up_from(edit, record.line, record.valid_from)


HOLDER = Holder(
    hide=_hide,
    models=[Record],
    count_labels={
        "memories": _("Memories"),
        "versions": _("Versions of memories"),
        "quotes": _("Quotes in memories that stay"),
        "disputes": _("Disputes"),
    },
)
LOCATOR = Locator(_resolve, _locate)

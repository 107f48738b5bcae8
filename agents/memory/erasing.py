"""What this app holds: records with their versions, evidence and disputes."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.access.events import Event, EventType
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Locator, Plan, Target
from agents.erasure.tombstones import bury
from agents.memory import consequences, timeline
from agents.memory.edit import Edit
from agents.memory.editing import check_may_change, editing
from agents.memory.evidence import claim_stone, is_about, may_cite
from agents.memory.loss import Loss, on_loss
from agents.memory.models import SHARED, Dispute, Evidence, Record, Version
from agents.memory.reading import get_record, visible_records
from agents.memory.siblings import siblings_of_any
from agents.memory.vocabulary import STRENGTH, Act, EvidenceKind, ReviewReason, Standing
from agents.threads import archived, withholding
from agents.threads.models import Message, Thread

_EXAMPLES = 10
_TELLING_CHARS = 12


def _resolve(actor: Actor, *, memory_id: UUID) -> UUID:
    return memory_id


def _locate(actor: Actor, id: UUID) -> Target:
    record = get_record(actor, id)
    check_may_change(actor, record)
    return Target(TargetType.MEMORY, id, record.subject_id)


def _locate_many(actor: Actor, ids: Collection[UUID]) -> Iterator[Target]:
    for record in visible_records(actor).filter(id__in=ids):
        check_may_change(actor, record)
        yield Target(TargetType.MEMORY, record.id, record.subject_id)


def _hide(plan: Plan) -> None:
    with editing(plan.actor, None) as edit:
        target = plan.target
        if target.type == TargetType.SUBJECT:
            # There is nothing to follow: what is derived from these is about the subject too.
            Record.objects.filter(subject__in=plan.target_ids).update(erasure_id=plan.id)
        loss = Loss(plan, _whole(plan.target_ids) if target.type == TargetType.MEMORY else set())
        for add_to in on_loss:
            add_to(loss)
        _lose_evidence(loss, edit)
        doomed = Record.objects.filter(id__in=loss.spread())
        if target.type == TargetType.MEMORY:
            for shared in doomed.filter(SHARED):
                check_may_change(plan.actor, shared)
        doomed.update(erasure_id=plan.id)
        _account_for(plan, edit, Record.with_hidden.filter(erasure_id=plan.id))
        _withhold_sources(plan)
        drawn = Evidence.objects.filter(record__erasure_id=plan.id, message__withheld=True)
        claims = drawn.filter(message__erasure_id=None)
        rows = claims.values_list("record__subject", "message_id", "fingerprint")
        bury(plan, ((claim_stone(*claim), plan.subject_for(owner)) for owner, *claim in rows))
        _end_disputes(plan, edit)
        _review_predecessors(plan, edit)


def _whole(record_ids: set[UUID]) -> set[UUID]:
    """A document goes with all that was ever kept under its name, so that the name can go too.

    A sentence goes with every key that was drawn from it.
    """
    records = list(Record.objects.filter(id__in=record_ids).defer("keywords"))
    documents = {record for record in records if record.is_document and not record.is_wish}
    named_alike = Record.objects.filter(line__in={document.line for document in documents})
    siblings = siblings_of_any(set(records) - documents)
    return {*record_ids, *siblings, *named_alike.values_list("id", flat=True)}


def _withhold_sources(plan: Plan) -> None:
    """The old message must not bring the fact back, through search or a later extraction."""
    cited = Evidence.objects.filter(record__erasure_id=plan.id)
    withholding.withhold(plan, Message.with_hidden.filter(id__in=cited.values("message")))
    if plan.is_for_good and plan.target.type == TargetType.MEMORY and plan.target.subject_id:
        _withhold_same_words(plan, set(_telling_words(plan, cited)))


def _withhold_same_words(plan: Plan, said: set[tuple[UUID | None, UUID]]) -> None:
    """They may wait in another of the subject's threads, with nothing drawn from them yet."""
    words = defaultdict(list)
    for subject_id, fingerprint in said:
        words[subject_id].append(fingerprint)
    away = Thread.objects.filter(subject__in=words, archived_at__isnull=False)
    for subject_id in set(away.values_list("subject", flat=True)):
        archived.restore_holding(replace(plan.actor, subject_id=subject_id), words[subject_id])
    alike = Message.objects.filter(
        thread__subject__in=words,
        fingerprint__in={fingerprint for _subject, fingerprint in said},
        evidence=None,
    )
    rows = alike.values_list("id", "thread__subject", "fingerprint")
    own = [id for id, subject_id, fingerprint in rows if (subject_id, fingerprint) in said]
    withholding.mark(plan, Message.objects.filter(id__in=own))


def _telling_words(plan: Plan, cited: QuerySet[Evidence]) -> Iterator[tuple[UUID | None, UUID]]:
    """Subjects and fingerprints. An agent may cite a bare "yes", which tells nothing elsewhere."""
    for row in cited.exclude(message=None).select_related("message", "record"):
        assert row.message is not None
        is_bare = 0 < len(row.message.text or "") < _TELLING_CHARS
        if not is_bare or is_about(row.message, row.record):
            for subject_id in plan.on_behalf_of(row.record.subject_id):
                yield subject_id, row.message.fingerprint


def _account_for(plan: Plan, edit: Edit, erased: QuerySet[Record]) -> None:
    shown = plan.actor.narrow(erased).order_by("id")
    plan.examples += shown.values_list("statement", flat=True)[:_EXAMPLES]
    rows = list(erased.values_list("id", "subject_id"))
    plan.touched.update(id for id, _subject in rows)
    edit.news += (Event(EventType.MEMORY_ERASED, id) for id, _subject in rows)
    bury(plan, rows)
    plan.counts["memories"] = len(rows)
    plan.counts["versions"] += Version.objects.filter(record__erasure_id=plan.id).count()


def _lost_evidence(plan: Plan) -> QuerySet[Evidence]:
    """Evidence from the erased messages, and unlinked evidence that names them or their thread."""
    rows = Evidence.objects.filter(workspace_id=plan.actor.workspace_id, record__erasure_id=None)
    linked = rows.filter(message__erasure_id=plan.id)
    unlinked = rows.filter(message=None).exclude(thread_name="")
    if plan.target.type == TargetType.MESSAGE:
        named = _naming_messages(plan, unlinked)
    else:
        threads = Thread.with_hidden.filter(erasure_id=plan.id).values("name")
        named = Q(thread_name__in=threads) & may_cite(plan.actor, *plan.subject_ids)
    both = linked.values("id").union(unlinked.filter(named).values("id"))
    return Evidence.objects.filter(id__in=both)


def _naming_messages(plan: Plan, unlinked: QuerySet[Evidence]) -> Q:
    messages = Message.with_hidden.filter(id__in=plan.target_ids)
    rows = list(messages.values_list("thread__name", "name", "thread__subject"))
    in_threads = unlinked.filter(thread_name__in={thread for thread, _name, _owner in rows})
    cited = set(in_threads.values_list("thread_name", "message_name"))
    each = (
        Q(thread_name=thread, message_name=name) & may_cite(plan.actor, owner)
        for thread, name, owner in rows
        if (thread, name) in cited
    )
    return Q(Q(pk__in=[]), *each, _connector=Q.OR)


def _lose_evidence(loss: Loss, edit: Edit) -> None:
    """Take the lost quotes from records that stand without them, and doom those that don't."""
    plan = loss.plan
    lost: dict[UUID, list[Evidence]] = defaultdict(list)
    for row in _lost_evidence(plan).exclude(record__in=loss.doomed):
        lost[row.record_id].append(row)
    for record in edit.load(Record.objects.filter(id__in=lost).prefetch_related("evidence")):
        gone = lost[record.id]
        rows = sorted(record.evidence.all(), key=lambda row: row.id)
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
            if rows[0] in gone:
                _lose_notes(edit, record, left)
            still_said = {record.statement, *(row.statement for row in left)}
            unclaimed = {row.fingerprint for row in gone} - {row.fingerprint for row in left}
            orphaned = ~Q(statement__in=still_said) | Q(fingerprint__in=unclaimed)
            loss.redact(record, list(record.versions.filter(orphaned, redacted=False)))
        else:
            loss.doomed.add(record.id)


def _lose_notes(edit: Edit, record: Record, left: list[Evidence]) -> None:
    """The metadata and the external id that came with the record's first evidence go with it."""
    if record.external_id and record.external_id not in {row.external_id for row in left}:
        edit.revise(record, Act.REDACT, external_id="")
    if original := record.versions.get(version=1).metadata:
        record.versions.filter(metadata=original).update(metadata={})
        if record.metadata == original:
            edit.revise(record, Act.REDACT, metadata={})


def _stand_on(edit: Edit, record: Record, left: list[Evidence], gone: list[Evidence]) -> bool:
    """Whether the remaining evidence carries the record. If so, it takes that evidence's words."""
    same_claim = [row for row in left if row.fingerprint == record.fingerprint]
    # An agent's correction leaves no evidence. The record then stands on what it stood on before.
    support = same_claim or left
    if not support or (not same_claim and record.fingerprint in {row.fingerprint for row in gone}):
        return False
    fields = {}
    worded_by_lost = record.statement in {row.statement for row in gone}
    if worded_by_lost and record.statement not in {row.statement for row in support}:
        fields["statement"] = support[-1].statement
    strongest = max((row.kind for row in support), key=STRENGTH.__getitem__)
    if STRENGTH[strongest] < STRENGTH[record.evidence_kind]:
        fields["evidence_kind"] = strongest
    if fields:
        claimed = record.fingerprint
        edit.revise(record, Act.REDACT, **fields)
        # A repeat in other words was noted under the fingerprint of the words that are now lost.
        for row in same_claim:
            row.fingerprint = record.fingerprint
        record.evidence.filter(fingerprint=claimed).update(fingerprint=record.fingerprint)
    return True


def _end_disputes(plan: Plan, edit: Edit) -> None:
    held_gone = Q(held__erasure_id=plan.id)
    challenged = Dispute.objects.filter(challenger__erasure_id=plan.id).values("id")
    caused = Dispute.objects.filter(cause__erasure_id=plan.id).values("id")
    challenger_gone = Q(id__in=challenged.union(caused))  # With OR, every dispute would be read.
    for dispute in Dispute.objects.filter(held_gone, closed_at=None, challenger__erasure_id=None):
        consequences.lapse(edit, dispute)
    cut_short = Dispute.objects.filter(challenger_gone, closed_at=None).values_list("id", flat=True)
    edit.news += (Event(EventType.DISPUTE_CLOSED, id) for id in cut_short)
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
    totals={"memories": Record},
)
LOCATOR = Locator(_resolve, _locate, _locate_many)

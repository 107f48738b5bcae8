"""Links what a claim cites to stored messages, and keeps it as the record's evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from operator import or_
from uuid import UUID

from django.db.models import Q

from agents.access import locks
from agents.access.actor import Actor
from agents.core import limits, prepared
from agents.core.errors import Erased
from agents.core.ids import fingerprint, keyed_hash
from agents.core.text import fold
from agents.erasure.tombstones import buried_among
from agents.memory.claims import Citation
from agents.memory.edit import Edit
from agents.memory.models import Evidence, Record
from agents.memory.vocabulary import EvidenceKind
from agents.threads import archived
from agents.threads.models import Message, Speaker, Thread
from agents.threads.reading import list_messages, list_threads
from agents.threads.writing import citation_stone

_STEM_CHARS = 4  # Enough to match «Пермь» with «в Перми».

_ANY_UNLINKED = """
    SELECT 1 FROM memory_evidence
    WHERE workspace_id = %s AND thread_name = %s AND thread_name <> '' AND message_id IS NULL
    LIMIT 1
"""


@dataclass(frozen=True)
class Reference:
    """A citation, and the message that it names if the citing actor may see one."""

    citation: Citation
    message: Message | None

    @property
    def verified(self) -> bool:
        return self.message is not None and _holds(self.message, self.citation.quote)


def look_up(actor: Actor, citations: Sequence[Citation]) -> list[Reference]:
    cited = [_with_both_forms(citation) for citation in citations]
    stored = _stored_messages(actor, [citation for citation in cited if citation.message_id])
    references = [Reference(c, stored.get((c.thread_id, c.message_id))) for c in cited]
    # `evidence_ref` often repeats an item of `evidence`, which has the quote.
    quoted = {found.citation.ref for found in references if found.citation.quote}
    refs = [found.citation.ref for found in references]
    distinct = [r for r in references if r.citation.quote or r.citation.ref not in quoted]
    return sorted(distinct, key=lambda found: refs.index(found.citation.ref))


def restore_cited(actor: Actor, citations: Sequence[Citation]) -> None:
    """For those who `look_up` under the records' lock, which a thread's lock must come before."""
    if names := {cited.thread_id for cited in map(_with_both_forms, citations) if cited.message_id}:
        archived.restore(actor, list_threads(actor, archived=True).filter(name__in=names))


def said_at(references: Sequence[Reference]) -> datetime | None:
    return max((r.message.created_at for r in references if r.message), default=None)


def subject_spoke_at(record: Record, references: Sequence[Reference]) -> datetime | None:
    """When the subject themself said it, if a stored message proves that they did."""
    if record.evidence_kind != EvidenceKind.USER_STATEMENT or record.subject_id is None:
        return None
    own = [r for r in references if r.verified and _is_own(r.message, record.subject_id)]
    return said_at([r for r in own if r.citation.quote or is_about(r.message, record)])


def attach(edit: Edit, record: Record, claimed: Record, references: Sequence[Reference]) -> None:
    """Note that `claimed` was asserted on these occasions, as evidence for `record`."""
    rows = []
    for found in references or [Reference(Citation(), None)]:
        cited = found.citation
        occasion = (cited.thread_id, cited.ref, cited.quote) if references else claimed.valid_from
        rows.append(
            Evidence(
                workspace_id=record.workspace_id,
                record=record,
                identity=fingerprint(
                    occasion, claimed.fingerprint, claimed.external_id, claimed.evidence_kind
                ),
                kind=claimed.evidence_kind,
                ref=cited.ref,
                thread_name=cited.thread_id,
                message_name=cited.message_id,
                message=found.message,
                quote=cited.quote,
                verified=found.verified,
                cited_by_bound_actor=edit.actor.subject_id is not None,
                statement=claimed.statement,
                fingerprint=claimed.fingerprint,
                external_id=claimed.external_id,
                holds_from=claimed.valid_from,
                said_at=found.message.created_at if found.message else edit.now,
                recorded_at=edit.now,
            )
        )
    Evidence.objects.bulk_create(rows, ignore_conflicts=True)


def move(source: Record, target: Record) -> None:
    source.evidence.filter(identity__in=target.evidence.values("identity")).delete()
    source.evidence.update(record=target)


def link_late_messages(actor: Actor, thread: Thread, messages: list[Message]) -> None:
    """A fact may arrive before the message that it cites."""
    if thread.subject_id:
        # Or at the same moment, when neither would see the other.
        locks.lock_memory(thread.workspace_id, thread.subject_id)
    if not prepared.run(_ANY_UNLINKED, [thread.workspace_id, thread.name]):
        return
    by_name = {message.name: message for message in messages}
    waiting = Evidence.objects.filter(
        workspace_id=thread.workspace_id,
        message=None,
        thread_name=thread.name,
        message_name__in=list(by_name),
    ).exclude(thread_name="")
    for row in waiting.filter(may_cite(actor, thread.subject_id)):
        message = by_name[row.message_name]
        Evidence.objects.filter(id=row.id).update(
            message=message, verified=_holds(message, row.quote), said_at=message.created_at
        )


def may_cite(actor: Actor, *subject_ids: UUID | None) -> Q:
    """The unlinked evidence that can mean a thread of these subjects, which the actor is changing.

    Anyone can name a thread, and must get no hold on other people's records or threads by that.
    """
    own = Q(record__subject__in=list(filter(None, subject_ids)))
    return own if actor.subject_id else own | Q(cited_by_bound_actor=False)


def check_not_erased(actor: Actor, draft: Record, references: Sequence[Reference]) -> None:
    """A write that was under way, or is made again, must not bring back what was erased."""
    missing = [r.citation for r in references if r.citation.message_id and not r.message]
    if buried_among(citation_stone(actor.workspace_id, c.thread_id, c.message_id) for c in missing):
        raise Erased("A message that this cites was erased.")
    stones = {claim_stone(r.message.id, draft.fingerprint) for r in references if r.message}
    if stones and buried_among(stones) == stones:
        raise Erased("This fact was drawn from the same message before, and was erased.")


def claim_stone(message_id: UUID, claim: UUID) -> UUID:
    return keyed_hash("claim", message_id, claim)


def _stored_messages(actor: Actor, cited: list[Citation]) -> dict[tuple[str, str], Message]:
    if not cited:
        return {}
    threads = list_threads(actor).filter(name__in={citation.thread_id for citation in cited})
    names = {citation.message_id for citation in cited}
    messages = list_messages(actor).filter(thread__in=threads, name__in=names)
    named = reduce(or_, (Q(thread__name=c.thread_id, name=c.message_id) for c in cited))
    found = list(messages.filter(named))
    if len(found) < len(cited) or any(message.thread.archived_at for message in found):
        found = list(messages.filter(named)) if archived.restore(actor, threads) else found
    return {(message.thread.name, message.name): message for message in found}


def _with_both_forms(citation: Citation) -> Citation:
    thread, message = citation.thread_id, citation.message_id
    if not message:
        thread, _, message = citation.ref.rpartition("/")
        if not (0 < len(thread) <= limits.NAME_CHARS and 0 < len(message) <= limits.NAME_CHARS):
            return citation
    ref = citation.ref or f"{thread}/{message}"
    return Citation(thread_id=thread, message_id=message, quote=citation.quote, ref=ref)


def _holds(message: Message, quote: str) -> bool:
    return not quote or fold(quote) in fold(message.text or "")


def is_about(message: Message | None, record: Record) -> bool:
    """Agents often cite the current turn, but "thanks" says nothing newer about anything."""
    text = fold(message.text or "") if message else ""
    words = re.findall(r"\w{3,}", fold(f"{record.statement} {record.value or ''}"))
    beginnings = {word[:_STEM_CHARS] for word in re.findall(r"\w{3,}", text)}
    return any(word[:_STEM_CHARS] in beginnings for word in words)


def _is_own(message: Message | None, subject_id: UUID) -> bool:
    return bool(
        message and message.role == Speaker.USER and message.thread.subject_id == subject_id
    )

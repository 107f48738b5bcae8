"""Records as people read them: the statement, and in words where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.db.models import Case, When
from django.db.models.functions import Left
from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.roles import ActorType, Right
from agents.dashboard.dates import day
from agents.dashboard.lessons import taught
from agents.dashboard.playground.names import is_from_playground
from agents.memory.describe import Memory, describe, describe_disputes
from agents.memory.models import Dispute, Evidence, Record, Version
from agents.memory.reading import visible_records
from agents.memory.vocabulary import Act, EvidenceKind, Ground, Kind, Request, Status
from agents.threads.models import Message, Speaker
from agents.transfer.provenance import parse_ref

EXCERPT_CHARS = 280
# A withheld message also holds an erased fact, which must not show up beside another.
EXCERPT = Case(When(withheld=False, then=Left("text", EXCERPT_CHARS + 1)))
_SOURCES = 3


@dataclass(frozen=True)
class Spoken:
    """As much of a cited message as a card shows."""

    thread_id: UUID
    name: str
    role: str
    subject_id: UUID | None
    excerpt: str


@dataclass(frozen=True, kw_only=True)
class Origin:
    sentence: str
    icon: str
    at: datetime
    passage: str = ""  # the message if it is short, and otherwise the quote
    quote: str = ""
    based_on: Sequence[str] = ()  # the statements of its sources
    quote_is_outdated: bool = False
    ref: str = ""  # shown when it names no stored message; for a store item, its name
    url: str = ""
    unverified: bool = False


@dataclass(frozen=True)
class Card:
    memory: Memory
    origin: Origin
    locked_because: str  # why the viewer can't act on it; empty if they can

    @property
    def record(self) -> Record:
        return self.memory.record

    @property
    def item(self) -> str:
        return item_of(self.record)

    @property
    def headline(self) -> str:
        """A procedure's first line names it, and the others are its steps."""
        statement = self.record.statement
        return statement.partition("\n")[0] if self.record.kind == Kind.PROCEDURAL else statement

    @property
    def steps(self) -> str:
        return self.record.statement.removeprefix(self.headline).strip()

    @property
    def confirmed_at(self) -> datetime | None:
        """When a person last said that it is still true."""
        decided_at = self.record.decided_at
        is_later = decided_at and decided_at > self.origin.at
        return decided_at if is_later and self.is_current and not self.record.ends_at else None

    @property
    def is_current(self) -> bool:
        return self.memory.in_force or self.memory.status == Status.SCHEDULED


@dataclass(frozen=True)
class DisputeCard:
    dispute: Dispute
    held: Card
    challenger: Card | None
    cause: Card | None

    @property
    def record(self) -> Record:
        return self.held.record

    @property
    def is_report(self) -> bool:
        return self.dispute.ground == Ground.REPORTED_WRONG

    @property
    def is_unsure(self) -> bool:
        return self.dispute.ground == Ground.UNSURE

    @property
    def wish(self) -> str:
        """What the agent asked for, when that is an act and not another statement."""
        if self.dispute.request == Request.RETRACT:
            return _("The agent says that this was never true.")
        if self.dispute.request == Request.RESTORE:
            return _("The agent wants to use this again.")
        ends = day(self.dispute.effective_at or self.dispute.opened_at)
        return _("The agent wants to stop using this from %(date)s.") % {"date": ends}


def item_of(record: Record) -> str:
    """How a form names a record at the version that was on the screen."""
    return f"{record.id}:{record.version}"


def message_url(thread_id: UUID, message_id: UUID) -> str:
    return f"{reverse('thread', args=[thread_id])}?around={message_id}#m-{message_id}"


def cards_for(
    actor: Actor, records: Sequence[Record], *, known_at: datetime | None = None
) -> list[Card]:
    return _cards(actor, describe(actor, records, known_at=known_at))


def dispute_cards(actor: Actor, disputes: Sequence[Dispute]) -> list[DisputeCard]:
    cases = describe_disputes(actor, disputes)
    sides = [side for case in cases for side in (case.held, case.challenger, case.cause) if side]
    cards: dict[UUID | None, Card] = {card.record.id: card for card in _cards(actor, sides)}
    return [
        DisputeCard(d, cards[d.held_id], cards.get(d.challenger_id), cards.get(d.cause_id))
        for d in disputes
    ]


def _cards(actor: Actor, memories: Sequence[Memory]) -> list[Card]:
    best = {memory.record.id: _best_evidence(memory) for memory in memories}
    messages = Message.objects.filter(id__in=[row.message_id for row in best.values() if row])
    spoken: dict[UUID | None, Spoken] = {
        id: Spoken(thread, name, role, subject, Truncator(text or "").chars(EXCERPT_CHARS))
        for id, thread, name, role, subject, text in messages.values_list(
            "id", "thread_id", "name", "role", "thread__subject_id", EXCERPT
        )
    }
    by_people = [m.record.id for m in memories if m.record.evidence_kind == EvidenceKind.HUMAN_EDIT]
    writings = Version.objects.filter(
        record__in=by_people, act__in=[Act.CREATE, Act.CORRECT, Act.REPEAT]
    )
    written = {version.record_id: version for version in writings.order_by("version")}
    source_ids = [id for memory in memories for id in memory.record.source_ids[:_SOURCES]]
    sources = dict(visible_records(actor).filter(id__in=source_ids).values_list("id", "statement"))
    locked_because = "" if actor.may(Right.REMEMBER) else _("Your role can only read.")
    from_tasks = taught(memories)
    cards = []
    for memory in memories:
        row = best[memory.record.id]
        message = spoken.get(row.message_id) if row else None
        origin = _origin(actor, memory, row, message, written.get(memory.record.id))
        if memory.location and not actor.is_member:
            origin = replace(
                origin, ref=" / ".join([*memory.location.namespace, memory.location.key])
            )
        if memory.record.id in from_tasks:
            origin = replace(origin, ref="", unverified=False)
        based_on = [sources[id] for id in memory.record.source_ids[:_SOURCES] if id in sources]
        cards.append(Card(memory, replace(origin, based_on=based_on), locked_because))
    return cards


def _best_evidence(memory: Memory) -> Evidence | None:
    record = memory.record
    return max(
        memory.evidence,
        key=lambda row: (
            not row.predates_correction_of(record),
            row.kind == record.evidence_kind,
            row.verified,
        ),
        default=None,
    )


def _origin(
    actor: Actor,
    memory: Memory,
    row: Evidence | None,
    message: Spoken | None,
    written: Version | None,
) -> Origin:
    record = memory.record
    noted_at = record.asserted_at if record.is_document else record.created_at
    at = written.recorded_at if written else row.said_at if row else noted_at
    verified, quote = (row.verified, row.quote) if row else (False, "")
    is_outdated = bool(row and row.predates_correction_of(record))
    if written:
        sentence, icon = _written_by(actor, written), "pencil"
    elif is_outdated and record.corrected_at:
        at, sentence, icon = record.corrected_at, _("The agent reworded this on %(date)s"), "bot"
    elif row and not message and (dated := _date_in_file(memory, row)):
        at, (sentence, icon) = dated, _noted(EvidenceKind.IMPORTED)
    elif record.evidence_kind == EvidenceKind.USER_STATEMENT:
        verified = verified and message is not None and message.role == Speaker.USER
        sentence, icon = _said_by(actor, record, message if verified else None), "quote"
    else:
        sentence, icon = _noted(record.evidence_kind)
    claims_a_source = row is not None or record.evidence_kind == EvidenceKind.USER_STATEMENT
    return Origin(
        sentence=sentence % {"date": day(at)},
        icon=icon,
        at=at,
        passage=message.excerpt if message and quote in message.excerpt else quote,
        quote=quote,
        quote_is_outdated=is_outdated,
        ref=row.ref if row and not message else "",
        url=message_url(message.thread_id, row.message_id)
        if message and row and row.message_id
        else "",
        unverified=claims_a_source and not verified and not written,
    )


def _date_in_file(memory: Memory, row: Evidence) -> datetime | None:
    """None unless an import brought this evidence, which it does together with its own."""
    together = [each for each in memory.evidence if each.recorded_at == row.recorded_at]
    if not any(parse_ref(each.ref) for each in together):
        return None
    if memory.evidence[0] in together and memory.record.created_at < row.recorded_at:
        return memory.record.created_at
    return min(row.holds_from, row.recorded_at)


def _written_by(actor: Actor, version: Version) -> str:
    through_own_link = actor.is_member and version.actor_type == ActorType.LINK
    if through_own_link or version.actor_id == actor.party.id:
        corrected, wrote = _("You corrected this on %(date)s"), _("You wrote this on %(date)s")
    else:
        corrected = _("A person corrected this on %(date)s")
        wrote = _("A person wrote this on %(date)s")
    return corrected if version.act == Act.CORRECT else wrote


def _said_by(actor: Actor, record: Record, proof: Spoken | None) -> str:
    if proof is None:
        if actor.is_member:
            return _("The agent noted on %(date)s that you said this")
        return _("The agent noted on %(date)s that the user said this")
    if is_from_playground(proof.name):
        return _("An operator typed this in the playground on %(date)s")
    if proof.subject_id != record.subject_id:
        return _("Someone said this on %(date)s")
    return (
        _("You said this on %(date)s") if actor.is_member else _("The user said this on %(date)s")
    )


def _noted(evidence_kind: str) -> tuple[str, str]:
    wordings: dict[str, tuple[str, str]] = {
        EvidenceKind.TOOL_RESULT: (_("A tool reported this on %(date)s"), "wrench"),
        EvidenceKind.IMPORTED: (_("Imported, dated %(date)s"), "download"),
        EvidenceKind.INFERRED: (_("The agent inferred this on %(date)s"), "lightbulb"),
    }
    return wordings.get(evidence_kind, (_("The agent noted this on %(date)s"), "bot"))

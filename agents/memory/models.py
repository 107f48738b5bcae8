from datetime import datetime
from uuid import UUID

from django.contrib.postgres.constraints import ExclusionConstraint
from django.contrib.postgres.fields import ArrayField, DateTimeRangeField, RangeOperators
from django.contrib.postgres.indexes import GinIndex, OpClass
from django.db import models
from django.db.models import F, Func, Q, Value
from django.db.models.functions import Cast, Coalesce, Left, Upper

from agents.access.models import Authored, InWorkspace, Subject
from agents.access.roles import ActorType
from agents.core import keywords, limits
from agents.core.columns import ExactJSON
from agents.core.models import Erasable, Row, hidden_rows_index, one_of
from agents.memory import perishable
from agents.memory.paths import Path
from agents.memory.vocabulary import (
    BELIEVED,
    IN_LINE,
    WAITING,
    Act,
    EvidenceKind,
    Ground,
    Kind,
    Request,
    ReviewReason,
    Standing,
    Verdict,
)
from agents.threads.models import Message


class Snapshot(models.Model):
    """Everything about a record that is versioned."""

    version = models.PositiveIntegerField(default=1)
    recorded_at = models.DateTimeField()

    kind = models.CharField(max_length=16, choices=Kind.choices, default=Kind.SEMANTIC)
    scope = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    statement = models.TextField()
    key = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    value = ExactJSON(null=True)
    corrected_fields = models.JSONField(default=list)  # of a document: the paths that a person set
    preconditions = models.JSONField(null=True)
    pitfalls = models.JSONField(null=True)
    verification = models.JSONField(null=True)
    fingerprint = models.UUIDField()  # of what it claims
    wording = models.UUIDField()  # of the statement alone

    evidence_kind = models.CharField(max_length=32, choices=EvidenceKind.choices)
    confidence = models.FloatField(null=True)
    source_ids = ArrayField(models.UUIDField(), default=list)  # with the next: `derived_from`
    source_versions = ArrayField(models.PositiveIntegerField(), default=list)

    valid_from = models.DateTimeField()
    ends_at = models.DateTimeField(null=True)  # its own end, as given or set by `expire`
    kept_until = models.DateTimeField(null=True)  # a time to live, which a person's decision lifts
    valid_to = models.DateTimeField(null=True)  # the first of those and its successor's start
    superseded_by = models.UUIDField(null=True)

    standing = models.CharField(max_length=16, choices=Standing.choices)
    review_reason = models.CharField(max_length=32, choices=ReviewReason.choices, blank=True)
    review_after = models.DateTimeField(null=True)
    decided_at = models.DateTimeField(null=True)  # when a person last decided on it
    pinned = models.BooleanField(default=False)
    metadata = models.JSONField(default=dict)

    class Meta:
        abstract = True

    def has_ended(self, now: datetime) -> bool:
        return self.valid_to is not None and self.valid_to <= max(now, self.valid_from)

    def holds_at(self, now: datetime) -> bool:
        is_accepted = self.standing == Standing.ACCEPTED
        return is_accepted and self.valid_from <= now and not self.has_ended(now)

    @property
    def is_event(self) -> bool:
        """Whether it is only an event. One with a key, such as a move, is also a value."""
        return self.kind == Kind.EPISODIC and not self.key

    @property
    def corrected_paths(self) -> list[Path]:
        return [tuple(path) for path in self.corrected_fields]


SNAPSHOT_FIELDS = [field.name for field in Snapshot._meta.local_fields]


class Record(InWorkspace, Erasable, Snapshot):
    """A memory as it stands now."""

    subject = models.ForeignKey(
        Subject, models.PROTECT, null=True, related_name="records", db_index=False
    )
    external_id = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    is_document = models.BooleanField(default=False)  # see `documents`
    # Records that exclude each other share a line: a key's values, or a chain of successors.
    line = models.UUIDField()
    asserted_at = models.DateTimeField()  # when it was said; decides ties in a line
    corrected_at = models.DateTimeField(null=True)
    # Records whose words this one holds: it is a correction asked of them, or was merged into them.
    copy_of = ArrayField(models.UUIDField(), default=list)
    created_at = models.DateTimeField()
    keywords = keywords.index_of(
        Func(
            F("statement"),
            Func(F("key"), Value("_."), Value("  "), function="translate"),
            Coalesce(
                # A document's value could outgrow a tsvector.
                Left(Cast("value", models.TextField()), limits.VALUE_BYTES),
                Value(""),
                output_field=models.TextField(),
            ),
            template="(%(expressions)s)",
            arg_joiner=" || ' ' || ",
            output_field=models.TextField(),
        )
    )

    class Meta:
        constraints = [
            one_of("record_kind", "kind", Kind),
            one_of("record_evidence_kind", "evidence_kind", EvidenceKind),
            one_of("record_standing", "standing", Standing),
            models.CheckConstraint(name="record_confidence", condition=Q(confidence__range=(0, 1))),
            # An empty period is real: the loser of a tie, or a value called off before it began.
            models.CheckConstraint(
                name="record_period", condition=Q(valid_to__gte=F("valid_from"))
            ),
            ExclusionConstraint(
                name="one_value_at_a_time",
                expressions=[
                    ("line", RangeOperators.EQUAL),
                    (
                        Func(
                            F("valid_from"),
                            F("valid_to"),
                            function="tstzrange",
                            output_field=DateTimeRangeField(),
                        ),
                        RangeOperators.OVERLAPS,
                    ),
                ],
                condition=Q(standing__in=IN_LINE, erasure_id=None),
                deferrable=models.Deferrable.DEFERRED,
            ),
        ]
        indexes = [
            # With the dates, a list of long ago passes over later rows without reading them.
            models.Index(
                fields=["workspace", "id", "valid_from", "created_at"], name="record_in_order"
            ),
            models.Index(fields=["workspace", "evidence_kind", "kind"], name="record_by_kind"),
            # For one key. With `<>`, PostgreSQL would also use it for all of a subject's keys.
            models.Index(
                fields=["workspace", "key"], condition=Q(key__gt=""), name="record_by_key"
            ),
            models.Index(fields=["subject", "pinned", "id"], name="record_by_subject"),
            models.Index(fields=["workspace"], condition=Q(pinned=True), name="record_pinned"),
            models.Index(
                fields=["workspace", "external_id"],
                condition=~Q(external_id=""),
                name="record_by_external_id",
            ),
            models.Index(fields=["subject", "fingerprint"], name="record_by_claim"),
            models.Index(fields=["subject", "wording"], name="record_by_wording"),
            models.Index(fields=["line", "valid_from"], name="record_by_line"),
            models.Index(
                fields=["subject"], condition=Q(decided_at__isnull=False), name="record_decided"
            ),
            models.Index(
                fields=["workspace"], condition=Q(standing__in=WAITING), name="record_waiting"
            ),
            models.Index(
                F("workspace"),
                perishable.EARLIEST_REVIEW,
                perishable.END,
                condition=perishable.IS_REVIEWED & Q(standing__in=BELIEVED),
                name="record_to_review",
            ),
            models.Index(
                fields=["superseded_by"],
                condition=Q(superseded_by__isnull=False),
                name="record_by_successor",
            ),
            models.Index(
                fields=["line"], condition=Q(standing=Standing.RIVAL), name="record_rivals"
            ),
            models.Index(
                fields=["workspace", "subject"],
                condition=Q(standing=Standing.RETRACTED),
                name="record_retracted_by_subject",
            ),
            models.Index(
                fields=["subject", "recorded_at"],
                condition=Q(valid_to__isnull=False) | Q(corrected_at__isnull=False),
                name="record_changed",
            ),
            GinIndex(fields=["source_ids"], name="record_by_source"),
            GinIndex(fields=["copy_of"], name="record_by_original"),
            GinIndex(fields=["keywords"], name="record_keywords"),
            GinIndex(OpClass(Upper("statement"), "gin_trgm_ops"), name="record_substrings"),
            hidden_rows_index("record_hidden"),
        ]

    @property
    def is_shared(self) -> bool:
        return self.subject_id is None and not self.is_document

    @property
    def is_wish(self) -> bool:
        """A change to a document that an agent asked for. It is never in force itself."""
        return self.is_document and bool(self.copy_of)

    @property
    def lock_owner(self) -> UUID | None:
        return None if self.is_shared else documents_lock(self.workspace_id, self.subject_id)


def documents_lock(workspace_id: UUID, subject_id: UUID | None) -> UUID:
    """Nobody's documents have a lock of their own. That of shared records would stop all writes."""
    return subject_id or workspace_id


SHARED = Q(subject=None, is_document=False)
WISH = Q(is_document=True) & ~Q(copy_of=[])
BY_A_PERSON = Q(actor_type__in=[ActorType.PERSON, ActorType.LINK])


class Version(InWorkspace, Authored, Row, Snapshot):
    """A record as we believed it from `recorded_at` on.

    Only an erasure changes one, and a refreshed time to live, which moves the latest one's end.
    """

    record = models.ForeignKey(Record, models.CASCADE, related_name="versions", db_index=False)
    act = models.CharField(max_length=16, choices=Act.choices)
    redacted = models.BooleanField(default=False)  # its words came from something since erased

    class Meta:
        constraints = [models.UniqueConstraint(fields=["record", "version"], name="one_version")]
        indexes = [
            # Every write asks whether a decided record once said the same.
            models.Index(fields=["recorded_at"], condition=BY_A_PERSON, name="version_by_a_person"),
            models.Index(fields=["fingerprint"], name="version_by_claim"),
            models.Index(fields=["wording"], name="version_by_wording"),
            GinIndex(fields=["source_ids"], name="version_by_source"),
            models.Index(
                fields=["superseded_by"],
                condition=Q(superseded_by__isnull=False),
                name="version_by_successor",
            ),
        ]


class Evidence(InWorkspace, Row):
    """One occasion on which a record's claim was made, and where that can be checked."""

    record = models.ForeignKey(Record, models.CASCADE, related_name="evidence", db_index=False)
    identity = models.UUIDField()  # the same occasion is stored once
    kind = models.CharField(max_length=32, choices=EvidenceKind.choices)

    ref = models.CharField(max_length=limits.REFERENCE_CHARS, blank=True)
    thread_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    message_name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="evidence")
    quote = models.TextField(blank=True)
    verified = models.BooleanField(default=False)  # the message is stored, and holds the quote

    # Whoever is bound to a subject gets no hold on other people's threads by naming them.
    cited_by_bound_actor = models.BooleanField(default=False)

    # The claim as it was made on this occasion.
    statement = models.TextField()
    fingerprint = models.UUIDField()
    external_id = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    holds_from = models.DateTimeField()
    said_at = models.DateTimeField()
    recorded_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["record", "identity"], name="one_occasion"),
            models.CheckConstraint(
                name="verified_by_a_message", condition=Q(verified=False) | ~Q(message=None)
            ),
        ]
        indexes = [
            models.Index(
                fields=["workspace", "thread_name"],
                condition=Q(message=None) & ~Q(thread_name=""),
                name="evidence_unlinked",
            ),
            models.Index(
                fields=["workspace", "external_id"],
                condition=~Q(external_id=""),
                name="evidence_by_external_id",
            ),
        ]

    def predates_correction_of(self, record: Record) -> bool:
        """Whether this is evidence for what the record once said, and no longer says."""
        if record.corrected_at is None:
            return False
        if self.fingerprint != record.fingerprint:
            # An old conversation may be imported again after the correction.
            return min(self.said_at, self.recorded_at) < record.corrected_at
        return self.statement != record.statement and self.recorded_at < record.corrected_at


class Dispute(InWorkspace, Authored, Row):
    """A write or an act that was not allowed to change the held record, and waits for a person."""

    held = models.ForeignKey(Record, models.CASCADE, related_name="disputes")
    challenger = models.ForeignKey(Record, models.CASCADE, null=True, related_name="challenges")
    # The record that seems to end the held one, and is in force itself whatever is decided.
    cause = models.ForeignKey(Record, models.CASCADE, null=True, related_name="+")
    request = models.CharField(max_length=16, choices=Request.choices)
    effective_at = models.DateTimeField(null=True)  # the date of a requested expiry
    ground = models.CharField(max_length=32, choices=Ground.choices)
    opened_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)
    verdict = models.CharField(max_length=16, choices=Verdict.choices, blank=True)

    class Meta:
        constraints = [
            one_of("dispute_request", "request", Request),
            models.CheckConstraint(
                name="closed_with_a_verdict",
                condition=Q(closed_at=None, verdict="")
                | Q(closed_at__isnull=False, verdict__in=Verdict.values),
            ),
            models.CheckConstraint(
                name="writes_have_a_challenger",
                condition=~Q(challenger=None) | ~Q(request__in=[Request.WRITE, Request.CORRECT]),
            ),
            models.UniqueConstraint(
                fields=["challenger"], condition=Q(closed_at=None), name="one_open_challenge"
            ),
        ]
        indexes = [
            models.Index(fields=["workspace", "id"], name="dispute_by_age"),
            models.Index(fields=["workspace"], condition=Q(closed_at=None), name="dispute_open"),
        ]

    @property
    def sides(self) -> list[Record]:
        return [side for side in (self.held, self.challenger, self.cause) if side]

    @property
    def version(self) -> int:
        """Grows whenever either side changes, so that nobody decides on words they never saw."""
        return sum(side.version for side in self.sides)

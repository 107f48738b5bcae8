"""A context can have a wrong value without its record, in the message that the record cites.

It is worked out on reading, since a record is often drawn from a message after a context gave it.
"""

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When

from agents.contexts.models import Use
from agents.memory.models import Evidence, Version
from agents.memory.vocabulary import Act
from agents.recall.passages import retracted_claims


def wrong_claims() -> QuerySet[Evidence]:
    """The evidence for values that were since corrected or retracted.

    Each has `plain_until`, after which its message was given with a mark or was withheld.
    """
    last = Version.objects.filter(record=OuterRef("record"), version=OuterRef("record__version"))
    retracted = Exists(retracted_claims().filter(id=OuterRef("id"))) & ~Exists(
        last.filter(act=Act.MERGE)
    )
    found_out = Case(
        When(_predates_correction(), then=F("record__corrected_at")),
        When(retracted, then=F("record__recorded_at")),
    )
    claims = Evidence.objects.filter(record__erasure_id=None).annotate(plain_until=found_out)
    return claims.filter(plain_until__isnull=False)


def uses_with(claims: QuerySet[Evidence]) -> QuerySet[Use]:
    """The times that a context gave the message of one of these `wrong_claims` with no mark."""
    since = claims.filter(Q(plain_until__gt=OuterRef("context__created_at")))
    return Use.objects.filter(Exists(since.filter(message=OuterRef("target_id"))))


def _predates_correction() -> Q:
    """`Evidence.predates_correction_of`, for the database."""
    same_claim = Q(fingerprint=F("record__fingerprint"))
    return (Q(said_at__lt=F("record__corrected_at")) & ~same_claim) | (
        Q(recorded_at__lt=F("record__corrected_at"))
        & ~(same_claim & Q(statement=F("record__statement")))
    )

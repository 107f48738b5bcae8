"""What people recognise a thread by in a list."""

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce, Left

from agents.access.actor import Actor
from agents.memory.describe import visible_evidence
from agents.memory.reading import visible_records
from agents.threads.models import SPOKEN, Speaker, Thread
from agents.threads.reading import list_messages


def with_openings(actor: Actor, threads: QuerySet[Thread]) -> QuerySet[Thread]:
    """Adds `opening`, the start of the first thing said, which people know a thread by."""
    said = list_messages(actor).filter(thread=OuterRef("id"), role__in=SPOKEN, text__gt="")
    return threads.annotate(opening=Subquery(said.annotate(t=Left("text", 200)).values("t")[:1]))


def recognisable(actor: Actor, threads: QuerySet[Thread]) -> QuerySet[Thread]:
    """For a member: `facts`, and their own words as `opening`, since assistants greet all alike."""
    said = list_messages(actor).filter(thread=OuterRef("id")).values(start=Left("text", 200))
    cited = visible_evidence(actor).filter(
        message__thread=OuterRef("id"), record__in=visible_records(actor)
    )
    facts = cited.values("message__thread").annotate(count=Count("record", distinct=True))
    return threads.annotate(
        opening=Coalesce(Subquery(said.filter(role=Speaker.USER)[:1]), Subquery(said[:1])),
        facts=Subquery(facts.values("count")),
    )

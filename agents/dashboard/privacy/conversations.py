"""A member's conversations, as they would recognise them."""

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce, Left

from agents.access.actor import Actor
from agents.memory.describe import visible_evidence
from agents.memory.reading import visible_records
from agents.threads.models import Speaker, Thread
from agents.threads.reading import list_messages


def recognisable(actor: Actor, threads: QuerySet[Thread]) -> QuerySet[Thread]:
    """Adds `facts`, and `opening`: their own first words, since an assistant greets all alike."""
    said = list_messages(actor).filter(thread=OuterRef("id")).values(start=Left("text", 200))
    cited = visible_evidence(actor).filter(
        message__thread=OuterRef("id"), record__in=visible_records(actor)
    )
    facts = cited.values("message__thread").annotate(count=Count("record", distinct=True))
    return threads.annotate(
        opening=Coalesce(Subquery(said.filter(role=Speaker.USER)[:1]), Subquery(said[:1])),
        facts=Subquery(facts.values("count")),
    )

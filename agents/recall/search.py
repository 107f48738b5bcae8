"""Search over a subject's records and past messages, and the records that everyone shares."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.subjects import find_subject
from agents.core.errors import Invalid
from agents.core.filters import Passes
from agents.core.text import fold
from agents.inference import reranker
from agents.inference.errors import InferenceFailed
from agents.memory.models import SHARED, Evidence, Record
from agents.memory.reading import Selection, list_records
from agents.recall import corpus, hits, passages, question, ranking, reranking
from agents.recall.hits import Excerpt
from agents.recall.hits import Hit as Hit
from agents.recall.probing import probe_for
from agents.recall.question import Question
from agents.recall.ranking import Ranked
from agents.threads import archived
from agents.threads.reading import list_threads

logger = logging.getLogger(__name__)

SOURCES = ("memories", "messages")
_SPARE = 5  # times as many are ranked when repeats will be taken out
_INSTANT = timedelta(microseconds=1)


@dataclass(frozen=True, kw_only=True)
class Filters:
    scope: str | None = None  # None is every scope
    sources: Collection[str] = SOURCES
    kind: str | None = None  # Only a record has a kind or metadata.
    metadata: dict[str, Any] | None = None
    thread: str | None = None  # its messages, and the records that cite them
    since: datetime | None = None  # with `until`: when it was said, half open
    until: datetime | None = None
    valid_at: datetime | None = None  # what held then, and what had been said by then
    skip_messages: Collection[UUID] = ()
    distinct: bool = False  # no earlier asking of the query, and no message's words twice


@dataclass(frozen=True)
class Findings:
    hits: list[Hit]  # best first
    reranked: bool
    semantic: bool  # whether embeddings took part

    @property
    def relevant(self) -> bool:
        return any(hit.relevant for hit in self.hits)


def search(
    actor: Actor,
    *,
    query: str,
    subject: str | None = None,
    limit: int = 10,
    rerank: bool = False,
    today: date | None = None,
    **filters: Any,
) -> Findings:
    """`filters` are the fields of `Filters`. With no subject it finds shared records alone.

    It calls models, so call it outside a transaction. A model that fails is done without.
    """
    wanted = Filters(**filters)
    if wanted.since and wanted.until and wanted.until < wanted.since:
        raise Invalid("This is earlier than `since`.", field="until")
    about = _subject(actor, subject, wanted.thread)
    asked = question.read(query, today or (wanted.valid_at or timezone.now()).date())
    probe = probe_for(asked)
    owners = [actor.workspace_id, *([about.id] if about else [])]
    said = _said(actor, about, wanted, query)
    found = corpus.read(probe, said, _records(actor, about, wanted), owners)
    echo = query if wanted.distinct else None
    best, reranked = _best(actor, found, asked, limit=limit, rerank=rerank, echo=echo)
    return Findings(hits.load(actor, about, best), reranked=reranked, semantic=bool(probe))


def search_records(
    actor: Actor,
    records: QuerySet[Record],
    *,
    query: str,
    limit: int = 10,
    rerank: bool = False,
    today: date | None = None,
) -> list[tuple[Record, float]]:
    """The best of records that the caller chose, of any number of subjects, with their scores."""
    asked = question.read(query, today or timezone.now().date())
    subjects = records.order_by().values_list("subject_id", flat=True).distinct()
    if not (owners := [id or actor.workspace_id for id in subjects]):
        return []
    found = corpus.read(probe_for(asked), None, records, owners)
    best, _reranked = _best(actor, found, asked, limit=limit, rerank=rerank)
    return [(excerpt.record, place.score) for place, excerpt in best if excerpt.record]


def _best(
    actor: Actor,
    found: corpus.Corpus,
    asked: Question,
    *,
    limit: int,
    rerank: bool,
    echo: str | None = None,
) -> tuple[list[tuple[Ranked, Excerpt]], bool]:
    """The best hits, and whether they were reranked. `echo` leaves out that text and repeats."""
    judge = reranker.current() if rerank else None
    count = max(limit, reranking.DEPTH if judge else 0) * (1 if echo is None else _SPARE)
    ranked = ranking.rank(found, asked, count=count)
    ids = {place.passage_id for place in ranked}
    if judge:
        ids.update(place.previous_id for place in ranked if place.previous_id)
    excerpts = hits.excerpts(actor, ids)
    ranked = [place for place in ranked if place.passage_id in excerpts]
    if echo is not None:
        ranked = _distinct(ranked, excerpts, echo)
    if judge and ranked:
        try:
            ranked = reranking.rerank(judge, asked.point, ranked, excerpts)
        except InferenceFailed as failure:
            logger.warning("The reranker failed: %s.", failure.reason)
            judge = None
    return [(place, excerpts[place.passage_id]) for place in ranked[:limit]], bool(judge)


def _distinct(ranked: list[Ranked], excerpts: dict[int, Excerpt], query: str) -> list[Ranked]:
    kept, seen = [], {fold(query)}
    for place in ranked:
        excerpt = excerpts[place.passage_id]
        if excerpt.record:
            kept.append(place)
        elif (words := fold(excerpt.text)) not in seen:
            kept.append(place)
            seen.add(words)
    return kept


def _subject(actor: Actor, name: str | None, thread: str | None) -> Subject | None:
    if name is None and thread is not None and not actor.subject_id:
        found = list_threads(actor, thread=thread).first()
        return found.subject if found else None
    return find_subject(actor, name)


def _records(actor: Actor, about: Subject | None, wanted: Filters) -> QuerySet[Record] | None:
    if "memories" not in wanted.sources:
        return None
    selection = Selection(scope=wanted.scope, kind=wanted.kind, valid_at=wanted.valid_at)
    records = list_records(actor, selection).filter(
        (SHARED | Q(subject=about)) if about else SHARED
    )
    if wanted.since:
        records = records.filter(asserted_at__gte=wanted.since)
    if wanted.until:
        records = records.filter(asserted_at__lt=wanted.until)
    if wanted.metadata:
        records = records.filter(Passes("metadata", wanted.metadata))
    if wanted.thread is not None:
        threads = list_threads(actor, thread=wanted.thread).filter(subject=about)
        cited = Evidence.objects.filter(message__thread__in=threads)
        records = records.filter(id__in=cited.values("record"))
    return records


def _said(actor: Actor, about: Subject | None, wanted: Filters, query: str) -> corpus.Said | None:
    if not about or "messages" not in wanted.sources or wanted.kind or wanted.metadata:
        return None
    thread_id = None
    if wanted.thread is not None:
        if (thread := list_threads(actor, thread=wanted.thread).first()) is None:
            return None
        archived.restore(actor, [thread])
        thread_id = thread.id
    ends = [wanted.until, wanted.valid_at and wanted.valid_at + _INSTANT]
    return corpus.Said(
        scope=wanted.scope,
        since=wanted.since,
        until=min(filter(None, ends), default=None),
        thread_id=thread_id,
        without=passages.withheld_from(actor.workspace_id, about.id) | set(wanted.skip_messages),
        echo=query if wanted.distinct else None,
    )

"""A second opinion on the best few passages, from a model that reads each beside the query."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from agents.inference.reranker import Reranker
from agents.recall import texts
from agents.recall.hits import Excerpt
from agents.recall.ranking import Ranked

DEPTH = 20
WEIGHT = 0.7
_PREVIOUS_CHARS = 200


def rerank(
    model: Reranker, query: str, ranked: Sequence[Ranked], excerpts: Mapping[int, Excerpt]
) -> list[Ranked]:
    """What it adds is never negative, so the passages that it did not read stay below."""
    head = ranked[:DEPTH]
    shown = [_shown(excerpts[r.passage_id], excerpts.get(r.previous_id or 0)) for r in head]
    logits = model.score(query, shown)
    judged = [
        replace(place, signals=place.signals | {"reranker": WEIGHT * (logit - min(logits))})
        for place, logit in zip(head, logits, strict=True)
    ]
    return [*sorted(judged, key=lambda place: -place.score), *ranked[DEPTH:]]


def _shown(excerpt: Excerpt, previous: Excerpt | None) -> str:
    """An answer such as "Yes, last May" means nothing without its date and its question."""
    before = f" {previous.text[-_PREVIOUS_CHARS:]}" if previous else ""
    return f"({excerpt.said_at:%d %B %Y}){before}\n{texts.of_turn(excerpt.author, excerpt.text)}"

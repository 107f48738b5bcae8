"""How a search's hits are told to the model: briefly, and more fully where there is room."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from agents.access.actor import Actor
from agents.contexts import facts, fence, outcomes
from agents.contexts.asking import Place
from agents.contexts.block import Item
from agents.contexts.entries import Entry
from agents.contexts.vocabulary import ItemType, Mark, Section
from agents.core import limits
from agents.memory import screening
from agents.recall import splitting
from agents.recall.search import Hit


def items_of(actor: Actor, place: Place, hits: Sequence[Hit]) -> list[tuple[Hit, Item]]:
    is_excluded = _exclusion(place, hits)
    hits = [hit for hit in hits if not is_excluded(hit, own_words(hit))]
    results = outcomes.read(actor, hits, place.task)
    found = []
    for rank, hit in enumerate(hits):
        if hit.memory:
            item = _of_record(hit)
            fuller = _of_record(hit, results[hit.id]) if hit.id in results else None
        else:
            item, fuller = _of_message(hit, own_words(hit)), None
            is_best = hit.relevant and rank < limits.CONTEXT_MESSAGES_WIDENED
            if is_best and (wider := _wider(hit)) and not is_excluded(hit, wider):
                fuller = _of_message(hit, wider)
        found.append((hit, replace(item, fuller=fuller)))
    return found


def unseen_part(hit: Hit) -> str:
    """The passage of a record that matched, if its value is too long to be given whole."""
    if hit.memory is None or hit.excerpt == hit.memory.record.statement:
        return ""
    value = hit.memory.record.value
    return "" if fence.brief(value) == value else hit.excerpt


def own_words(hit: Hit) -> str:
    """A context that was fed back into a message holds values that may have changed since."""
    own = _without_contexts(hit)
    if hit.excerpt in own:
        return hit.excerpt
    return own if len(own) <= len(hit.excerpt) else ""


def _without_contexts(hit: Hit) -> str:
    return fence.without_fences(hit.message.text or "" if hit.message else hit.text)


def _wider(hit: Hit) -> str:
    """The passage that matches often only announces the answer: "These five are best: 1. …"."""
    own, most = _without_contexts(hit), limits.CONTEXT_WIDENED_CHARS
    if (start := own.find(hit.excerpt)) < 0 or own.strip() == hit.excerpt.strip():
        return ""
    if len(own) <= most:
        return own
    passages = splitting.spans(own[start : start + 2 * most])
    return own[start : start + max(stop for _start, stop in passages if stop <= most)].strip()


def _exclusion(place: Place, hits: Sequence[Hit]) -> Callable[[Hit, str], bool]:
    """A secret, or talk on an excluded topic, stays in the conversation where it was said."""
    elsewhere = {hit.id for hit in hits if hit.message and hit.thread_id != place.thread_name}
    if not (elsewhere and place.subject):
        return lambda _hit, _text: False
    is_excluded = screening.excluded_by(place.subject.id)
    return lambda hit, text: hit.id in elsewhere and is_excluded(text)


def _of_record(hit: Hit, results: outcomes.Results | None = None) -> Item:
    assert hit.memory is not None
    return facts.item_of(
        Section.RECALLED,
        hit.memory,
        origin=_origin(hit),
        matched=unseen_part(hit),
        marks=_marks(hit),
        results=results,
        **_how_found(hit),
    )


def _of_message(hit: Hit, text: str) -> Item:
    assert hit.message is not None
    marks = _marks(hit) + facts.marks_of(hit.outdated) + [Mark.EXCERPT] * (text != hit.message.text)
    fields = {
        "type": "message",
        "role": hit.message.role,
        "name": hit.message.author,
        "text": text,
        "date": facts.day(hit.said_at),
        "from": _origin(hit),
        "marks": marks,
        "changes": facts.changes(hit.outdated),
    }
    found = _how_found(hit)
    entry = Entry(section=Section.RECALLED, type=ItemType.MESSAGE, id=hit.id, marks=marks, **found)
    return Item(fence.line(fields), entry, facts.current_values(Section.RECALLED, hit.outdated))


def _origin(hit: Hit) -> str:
    return f"{hit.thread_id}/{hit.message_id}" if hit.message_id else ""


def _marks(hit: Hit) -> list[str]:
    return [] if hit.relevant else [Mark.WEAK_MATCH]


def _how_found(hit: Hit) -> dict[str, Any]:
    return {
        "thread_id": hit.thread_id,
        "message_id": hit.message_id,
        "score": hit.score,
        "signals": hit.signals,
    }

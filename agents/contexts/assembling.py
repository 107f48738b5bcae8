"""Gathers what a context could hold, and writes out what was chosen. It stores no context."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from uuid import UUID

from agents.access.actor import Actor
from agents.contexts import dialogue, facts, history, profile, recalled, standing, summaries, task
from agents.contexts.asking import Ask, Place
from agents.contexts.dialogue import Dialogue
from agents.contexts.entries import Entry
from agents.contexts.lines import EMPTY, Line
from agents.contexts.meter import PER_REPLY, Chat, Meter
from agents.contexts.results import SavedResults
from agents.contexts.sharing import BudgetTooSmall, Choice, Material, share
from agents.contexts.vocabulary import Reason, Section
from agents.contexts.window import flat
from agents.core import limits

_FENCED = (Section.TASK, Section.PROFILE, Section.RECALLED, Section.SUMMARY)


@dataclass(frozen=True, kw_only=True)
class Assembly:
    request: str
    messages: list[Chat]
    origins: list[dict[str, object]]
    sections: dict[str, int]  # their tokens
    included: list[Entry]
    dropped: list[Entry]
    more_dropped: bool
    relevant: bool
    artifact_ids: list[UUID]
    told: list[Line]  # all that the model has of the conversation, in its order


def assemble(actor: Actor, ask: Ask, place: Place, saved: SavedResults) -> Assembly:
    """It calls models and the storage, so call it outside a transaction."""
    meter = Meter(ask.settings.tokenizer, ask.settings.room)
    past = history.read(actor, place.thread, ask)
    sources = standing.sources_of(actor, place.thread, past.heard)
    if not ask.with_memory:
        sources = [replace(source, outdated=(), withheld=False) for source in sources]
    talk = dialogue.arrange(past, sources, ask, meter)
    unindexed = list(_unindexed(talk, ask, place, saved.erased_words))
    material = Material(
        task=task.read(actor, place),
        profile=profile.read(actor, place) if ask.with_memory else profile.NONE,
        summary=summaries.read(actor, place.thread if ask.with_summary else None, ask),
        dialogue=talk,
        recall=partial(recalled.find, actor, place, ask, _words_of(talk.request), unindexed),
    )
    choice = share(material, ask, meter)

    messages, origins, sections = _system_messages(ask, choice, meter)
    blocks = [choice.blocks[section] for section in _FENCED]
    included = [entry for block in blocks for entry in block.included]
    artifact_ids = list(material.task.artifact_ids)
    # The request's results first, since only so many new artifacts are made.
    current = list(map(saved.addressed, reversed(choice.current)))[::-1]
    earlier = list(map(saved.addressed, reversed(choice.earlier)))[::-1]
    for section, lines in ((Section.TURNS, earlier), (Section.REQUEST, current)):
        messages += (line.as_chat() for line in lines)
        origins += (line.origin(section) for line in lines)
        sections[section] = sum(line.cost(meter) for line in lines)
        included += _entries(section, lines, place, meter)
        artifact_ids += (line.artifact_id for line in lines if line.artifact_id)
    sections[Section.REQUEST] += PER_REPLY
    if (total := sum(sections.values())) > meter.room:
        raise BudgetTooSmall(total, meter.room)

    included = _distinct(included)
    shown = {entry.id for entry in included}
    dropped = [
        entry
        for block in blocks
        for entry in block.dropped
        if entry.reason == Reason.DUPLICATE or entry.id not in shown
    ]
    most = limits.CONTEXT_DROPPED_SHOWN
    unsaid = list(_left_out(talk, choice, ask))
    dropped += (
        line.entry(section, place.thread_name, meter).left_out(reason)
        for section, line, reason in unsaid[: most + 1]
    )
    return Assembly(
        request=_words_of(talk.request),
        messages=messages,
        origins=origins,
        sections={name: tokens for name, tokens in sections.items() if tokens},
        included=included,
        dropped=dropped[:most],
        more_dropped=len(dropped) > most or not (past.is_whole and material.profile.is_whole),
        relevant=choice.relevant,
        artifact_ids=artifact_ids,
        told=[*_apart(choice.recalled, earlier), *earlier, *current],
    )


def _words_of(request: Line) -> str:
    return request.said.text if request.is_noted and request.said.text != EMPTY else ""


def _unindexed(talk: Dialogue, ask: Ask, place: Place, erased: Collection[str]) -> Iterator[Line]:
    """The caller's lines that search lacks: it has only a subject's stored messages."""
    for line in (line for turn in talk.turns for line in flat(turn)):
        is_searched = line.source.id and place.subject
        if line.is_given and not (is_searched or line.is_result or line.source.withheld):
            text = line.said.text
            is_erased = line.source.name in ask.erased_ids or any(w in text for w in erased)
            if text.strip() and not is_erased:
                yield line


def _apart(recalled: Sequence[Line], window: Sequence[Line]) -> list[Line]:
    """The recalled lines outside the window, without their calls, whose results are gone."""
    shown = {line.position for line in window}
    return [
        replace(line, said=replace(line.said, calls=()))
        for line in sorted(recalled, key=lambda line: line.position)
        if line.position not in shown
    ]


def _system_messages(
    ask: Ask, choice: Choice, meter: Meter
) -> tuple[list[Chat], list[dict[str, object]], dict[str, int]]:
    texts: dict[str, str] = {Section.INSTRUCTIONS: ask.instructions}
    texts |= {section: choice.blocks[section].text for section in _FENCED}
    texts = {section: text for section, text in texts.items() if text.strip()}
    tokens = {section: meter.system(text) for section, text in texts.items()}
    if ask.settings.single_system_message and texts:
        joined = ""
        for section, text in texts.items():
            before, joined = joined, f"{joined}\n\n{text}" if joined else text
            tokens[section] = meter.system(joined) - meter.system(before)
        texts = {next(iter(texts)): joined}
    return (
        [{"role": "system", "content": text} for text in texts.values()],
        [{"section": section, "message_id": None, "changed": False} for section in texts],
        tokens,
    )


def _entries(section: str, lines: Sequence[Line], place: Place, meter: Meter) -> Iterator[Entry]:
    for line in lines:
        is_query = line.whole is None and not line.is_result
        if not (line.is_made or is_query):
            yield line.entry(section, place.thread_name, meter)
        if line.is_noted:
            yield from facts.current_values(section, line.source.outdated)


def _distinct(entries: list[Entry]) -> list[Entry]:
    """A record that is shown beside another item is listed only if it is not an item itself."""
    seen = {entry.id for entry in entries if entry.tokens}
    distinct = []
    for entry in entries:
        if entry.tokens or entry.id not in seen:
            distinct.append(entry)
            seen.add(entry.id)
    return distinct


def _left_out(talk: Dialogue, choice: Choice, ask: Ask) -> Iterator[tuple[str, Line, str]]:
    """The newest first, since the list of them is cut."""
    steps = talk.following[: len(talk.following) - len(choice.following)]
    found = [(Section.REQUEST, line, Reason.BUDGET.value) for line in reversed(flat(steps))]
    most = ask.settings.max_turns
    for age, turn in enumerate(reversed(talk.turns)):
        if age >= len(choice.turns):
            reason = Reason.MAX_TURNS if most is not None and age >= most else Reason.BUDGET
            found += [(Section.TURNS, line, reason) for line in reversed(flat(turn))]
    unfit = [(Section.TURNS, line, reason) for line, reason in reversed(talk.unfit)]
    for section, line, why in unfit + found:
        if not line.is_made:
            yield section, replace(line, artifact_id=None), why

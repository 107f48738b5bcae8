"""A trial's context, for the Context inspector's templates.

Its scratch workspace is gone, so the words come from what the trial kept and from the scenario.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from django.utils.text import Truncator
from django_stubs_ext import StrOrPromise

from agents.contexts.asking import Settings
from agents.contexts.models import Context
from agents.contexts.vocabulary import Section
from agents.dashboard.cards import EXCERPT_CHARS
from agents.dashboard.contexts.inspection import Inspection, lay_out
from agents.dashboard.contexts.items import Item, Source
from agents.dashboard.search.signals import explain
from agents.dashboard.words import readable
from agents.evaluation.models import Evaluation, Trial
from agents.evaluation.suite import Line, Say
from agents.threads.models import Speaker

_FIELDS = ("messages", "origins", "sections", "included", "dropped", "more_dropped", "tokens")
_OPENINGS: dict[str, tuple[str, ...]] = {  # of the lines that have an entry
    Section.TASK: ('{"type": "task"', '{"type": "operation"'),
    **dict.fromkeys([Section.PROFILE, Section.RECALLED, Section.SUMMARY], ("{",)),
}


@dataclass(frozen=True, kw_only=True)
class KeptItem(Item):
    speaker: StrOrPromise
    is_needed: bool  # It is evidence for the case.
    use: None = None
    is_new: bool = False


def inspect_kept(run: Evaluation, trial: Trial) -> Inspection | None:
    """None if no context could be made."""
    if "problem" in trial.context:
        return None
    settings = asdict(Settings(budget_tokens=run.chosen.budget_tokens))
    context = Context(settings=settings, **{name: trial.context[name] for name in _FIELDS})
    entries = [*context.included, *context.dropped]
    given, said = dict(_given(context)), _said(trial)
    needed = {(clue["thread_id"], clue["message_id"]) for clue in trial.clues}
    whys = explain([entry["signals"] for entry in entries])
    items: list[Item] = []
    for number, (entry, why) in enumerate(zip(entries, whys, strict=True)):
        place = (entry["thread_id"], entry["message_id"])
        line = said.get(place)
        text = line.text if line else trial.context.get("unsaid", {}).get(entry["id"], "")
        opening = Source(text=Truncator(text).chars(EXCERPT_CHARS))
        items.append(
            KeptItem(
                entry=entry,
                source=given.get(number, opening),
                why=why,
                speaker=(line.name or Speaker(line.role).label) if line else "",
                is_needed=place in needed,
            )
        )
    return lay_out(context, items)


def _given(context: Context) -> Iterator[tuple[int, Source]]:
    """By place in `included`. An entry with no tokens stands within another's line."""
    for message, origin in zip(context.messages, context.origins, strict=True):
        if openings := _OPENINGS.get(origin["section"]):
            lines = [line for line in message["content"].split("\n") if line.startswith(openings)]
            places = [
                place
                for place, entry in enumerate(context.included)
                if entry["section"] == origin["section"] and entry["tokens"]
            ]
            yield from zip(places, map(_source, lines), strict=False)


def _source(line: str) -> Source:
    fields: dict[str, Any] = json.loads(line)
    if "text" not in fields:
        return Source(text=readable({k: v for k, v in fields.items() if k != "type"}))
    value = readable(fields["value"]) if "value" in fields else ""
    return Source(text=fields["text"], value="" if value in fields["text"] else value)


def _said(trial: Trial) -> dict[tuple[str, str], Line]:
    steps = trial.within.script.scenario.steps
    return {(s.thread, x.id): x for s in steps if isinstance(s, Say) for x in s.lines}

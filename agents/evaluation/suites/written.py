"""Our own format, which people write in YAML or JSON. docs/suites.md describes it."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any

from django.utils.translation import gettext as _

from agents.core import limits
from agents.evaluation.options import RANGES
from agents.evaluation.suite import OWN_FORMAT, USER, Scenario, Suite
from agents.evaluation.suites.fields import Fields, refusal, taken, unknown
from agents.evaluation.suites.steps import StepReader, verb_of
from agents.evaluation.vocabulary import Arm
from agents.transfer.files.jsons import Placed
from agents.transfer.notes import excerpt

WITHIN = "scenarios"
_FLAGS = ("rerank", "answer")


def has(first: Placed) -> bool:
    """Whether a file that begins so is meant to be in this format."""
    _place, value, beside = first
    keys = [key[:100] for key in value] if isinstance(value, dict) else []
    return beside is not None or bool(get_close_matches(WITHIN, keys, cutoff=0.75))


def read(values: Iterable[Placed], name: str) -> Suite:
    """All of it is checked before any of it is given."""
    found = list(values)
    _place, first, beside = found[0]
    top = Fields.of(first if beside is None else beside, ())
    top.allow("name", "notice", "options", WITHIN)
    if beside is None:
        top.require(WITHIN)
        raise top.refuse(WITHIN, _("Give a list."))
    if any(other is not beside for _place, _value, other in found):
        raise refusal((), _("A file may hold only one suite."))
    return Suite(
        name=top.name("name") or name,
        format=OWN_FORMAT,
        notice=top.text("notice", limits.REASON_CHARS).strip(),
        defaults=_options(top.inner("options")),
        scenarios=list(_scenarios(found)),
    )


def _options(given: Fields) -> dict[str, Any]:
    given.allow("arms", *RANGES, *_FLAGS)
    options: dict[str, Any] = {key: given.flag(key) for key in _FLAGS if key in given}
    options |= {key: given.whole_number(key, *RANGES[key]) for key in RANGES if key in given}
    if "arms" in given:
        given.require("arms")
        options["arms"] = [arm.strip() for text in given.texts("arms") for arm in text.split(",")]
        for arm in options["arms"]:
            if arm not in Arm.values:
                raise given.refuse("arms", unknown(_("No arm has this name."), arm, Arm.values))
    return options


def _scenarios(found: list[Placed]) -> Iterator[Scenario]:
    ids: set[str] = set()
    case_ids: set[str] = set()
    for number, (place, value, _beside) in enumerate(found, start=1):
        line = f" ({place})" if place else ""
        scenario = Fields.of(value, (_("scenario %(number)d") % {"number": number} + line,))
        scenario.allow("id", "subject", "steps")
        id = scenario.text("id", limits.TITLE_CHARS).strip() or str(number)
        if id in ids:
            raise scenario.refuse("id", taken(id))
        ids.add(id)
        scenario = Fields(value, (_("scenario “%(id)s”") % {"id": excerpt(id)} + line,))
        yield _scenario(scenario, id, case_ids)


def _scenario(given: Fields, id: str, case_ids: set[str]) -> Scenario:
    given.require("steps")
    given.at_most("steps", limits.SUITE_STEPS)
    reader = StepReader(id, given.name("subject") or USER, case_ids)
    # Every verb first: a stray dash also spoils the step before it, with a less helpful error.
    steps = [(verb_of(step), step) for step in given.each("steps", _("step %(number)d"))]
    for verb, step in steps:
        reader.read(verb, step)
    scenario = Scenario(id=id, steps=reader.steps)
    if not scenario.cases:
        raise refusal(given.where, _("It asks nothing. Add a step with “ask”."))
    return scenario

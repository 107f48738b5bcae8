"""Reads fact files twice: first for what only a whole file shows, and then for the facts."""

from contextlib import suppress

from agents.transfer.files.bundle import Source
from agents.transfer.files.lines import unfenced
from agents.transfer.formats.base import Found
from agents.transfer.formats.facts.fields import Fields, LeftOut
from agents.transfer.formats.facts.habits import Habits
from agents.transfer.formats.facts.mapping import fact_of
from agents.transfer.formats.facts.rows import Layout, Row, Rows
from agents.transfer.formats.facts.succession import Succession
from agents.transfer.options import Options


def read_facts(files: list[tuple[Source, Layout]], options: Options) -> Found:
    succession = Succession()
    surveyed = [_survey(_rows(*file, options), options, succession) for file in files]
    for file, habits in zip(files, surveyed, strict=True):
        for row in _rows(*file, options):
            if not isinstance(row, Row):
                yield row
                continue
            fact, notes = fact_of(row, habits)
            yield from notes
            if fact:
                yield from succession.add(fact, Fields(row, habits).text("id"))
    yield from succession.rest()


def _rows(source: Source, layout: Layout, options: Options) -> Rows:
    inner, outside = unfenced(source)
    yield from outside
    yield from layout.rows(inner, options)


def _survey(rows: Rows, options: Options, succession: Succession) -> Habits:
    habits = Habits(options)
    for row in rows:
        if isinstance(row, Row):
            habits.observe(row)
            with suppress(LeftOut):
                if not (fields := Fields(row, habits)).is_blank("supersedes"):
                    succession.expect(fields.text("supersedes"))
    return habits

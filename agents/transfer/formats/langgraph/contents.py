"""The gathered tables as items: each thread in stretches, and then the store."""

import json
import sqlite3
from collections.abc import Iterator

from django.utils.translation import gettext_noop

from agents.checkpoints.models import ROOT
from agents.integrations.store.ownership import Rule
from agents.transfer.files.bundle import Source
from agents.transfer.files.times import instant
from agents.transfer.formats.base import Found
from agents.transfer.formats.langgraph import metadata
from agents.transfer.formats.langgraph.steps import Sealed, StepReader
from agents.transfer.formats.langgraph.tables import Spool, ThreadKey, place_of
from agents.transfer.formats.langgraph.values import DAMAGE, Cutter
from agents.transfer.items.checkpoints import Step, Stretch
from agents.transfer.items.store import StoreItem
from agents.transfer.notes import Level, Note, Place
from agents.transfer.options import Options

_STRETCH_STEPS = 100
_STRETCH_BYTES = 4 * 1024 * 1024
_DELTA_COUNTERS = "counters_since_delta_snapshot"

_DAMAGED = gettext_noop("The checkpoint is damaged, or one of its names is too long.")
_SEALED = gettext_noop("The checkpoint is pickled or encrypted as a whole, and can't be read.")
_BUILDS_ON = gettext_noop("The checkpoint's values are built from one that is left out.")
_SPOILED = gettext_noop("The checkpoint belongs to a conversation that has a damaged row.")
_NO_CHECKPOINT = gettext_noop("The write's checkpoint is missing or left out.")
_SEVERAL_USERS = gettext_noop(
    "The conversation names several users, so none of them is taken as its subject."
)
_BAD_ITEM = gettext_noop(
    "A store item's value is not a JSON object, or one of its times can't be read."
)


def read(spool: Spool, sources: list[Source], options: Options) -> Found:
    total, done = spool.count("checkpoints") + spool.count("store"), 0
    unplaced = spool.count("writes")
    for found in _everything(spool, options):
        if isinstance(found, Stretch):
            unplaced -= sum(len(step.writes) for step in found.steps)
            done += len(found.steps)
        done += isinstance(found, StoreItem)
        for source in sources:  # Gathering has read them to their ends, and was the quick part.
            source.furthest = source.size * done // max(total, 1)
        yield found
    if unplaced > 0:
        yield Note("write_without_checkpoint", _NO_CHECKPOINT, count=unplaced)


def _everything(spool: Spool, options: Options) -> Found:
    for thread in spool.threads():
        yield from _thread(spool, thread, options)
    for row in spool.store():
        try:
            yield _store_item(row)
        except DAMAGE:
            yield Note("bad_store_item", _BAD_ITEM, place_of(row), value=row["key"])


def _thread(spool: Spool, thread: ThreadKey, options: Options) -> Found:
    names, users, place = _survey(spool, thread)
    if spool.is_spoiled(thread):
        yield Note("damaged_thread", _SPOILED, place, value=thread.name, count=len(names))
        return
    if len(users) > 1:
        yield Note("several_users", _SEVERAL_USERS, place, Level.NOTICE, value=thread.name)
    subject, after = users.pop() if len(users) == 1 else None, ""
    for found in _runs_of_steps(spool, thread, options):
        if isinstance(found, Note):
            yield found
            continue
        place, steps, cutter = found
        yield Stretch(
            place=place,
            subject=subject,
            thread=thread.name,
            steps=steps,
            pieces=list(cutter.bodies.values()),
            after=after,
            last=names[-1],
            outline=[] if after else names,
        )
        after = steps[-1].name


def _survey(spool: Spool, thread: ThreadKey) -> tuple[list[str], set[str], Place | None]:
    """The ids of its checkpoints, the users that its own graph names, and where it begins."""
    names, users, place = [], set(), None
    for row in spool.checkpoints(thread, "unit, number, checkpoint_ns, checkpoint_id, metadata"):
        place = place or place_of(row)
        names.append(row["checkpoint_id"])
        if row["checkpoint_ns"] == ROOT:
            users.add(metadata.subject_in(row["metadata"]))
    return names, {user for user in users if user}, place


def _runs_of_steps(
    spool: Spool, thread: ThreadKey, options: Options
) -> Iterator[Note | tuple[Place, list[Step], Cutter]]:
    """Each has its own cutter, so that it needs no piece from a run that may not get stored."""
    steps: list[Step] = []
    cutter, size, start = Cutter(), 0, None
    lost: set[tuple[str, str]] = set()
    for row in spool.checkpoints(thread):
        reader, place = StepReader(spool, thread, cutter, row), place_of(row)
        step = _step(reader, place, lost, options)
        if isinstance(step, Note):
            lost.add((row["checkpoint_ns"], row["checkpoint_id"]))
            yield step
            continue
        yield from reader.notes
        if not steps:
            start, size = place, -cutter.size  # What the first step needs, every later one shares.
        steps.append(step)
        size += len(row["metadata"]) + len(step.state) + sum(len(w.value) for w in step.writes)
        if start and (len(steps) == _STRETCH_STEPS or size + cutter.size > _STRETCH_BYTES):
            yield start, steps, cutter
            steps, cutter = [], Cutter()
    if start and steps:
        yield start, steps, cutter


def _step(
    reader: StepReader, place: Place, lost: set[tuple[str, str]], options: Options
) -> Step | Note:
    try:
        step = reader.read(options.timezone)
    except Sealed:
        return Note("sealed_checkpoint", _SEALED, place)
    except DAMAGE:
        return Note("bad_checkpoint", _DAMAGED, place)
    if (step.namespace, step.parent) in lost and step.metadata.get(_DELTA_COUNTERS):
        return Note("history_left_out", _BUILDS_ON, place)
    return step


def _store_item(row: sqlite3.Row) -> StoreItem:
    """SQLite's times name no zone, and are UTC."""
    value = json.loads(row["value"])
    written = {name: row[name] for name in ("created_at", "updated_at", "expires_at") if row[name]}
    times = {name: instant(time) for name, time in written.items()}
    if not isinstance(value, dict) or not all(times.values()):
        raise ValueError("Expected an object and times.")
    namespace = row["prefix"].split(".")
    return StoreItem(
        place=place_of(row),
        subject=Rule().subject_of(namespace),
        namespace=namespace,
        key=row["key"],
        value=value,
        ttl_minutes=float(row["ttl_minutes"]) if row["ttl_minutes"] else None,
        **times,
    )

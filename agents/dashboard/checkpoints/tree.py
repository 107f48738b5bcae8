"""One page of a graph's checkpoints, with its forks, and its subgraphs under their steps."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db.models import F, Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from agents.access.actor import Actor
from agents.checkpoints import order, reading
from agents.checkpoints.models import ROOT, Checkpoint, checkpoint_id
from agents.dashboard.checkpoints.lanes import Drawing, Lanes
from agents.dashboard.checkpoints.steps import Step, describe, graph_name
from agents.threads.models import Thread

SHOWN = 40
_SHOWN_OF_SUBGRAPH = 8
_NESTED = 160  # of all the page's subgraphs together
_TICKS_PER_SECOND = 10_000_000


@dataclass(frozen=True)
class Row:
    step: Step
    drawing: Drawing
    is_aside: bool  # known to be off the branch that the agent is on
    subgraphs: list["Graph"] = field(default_factory=list)


@dataclass(frozen=True)
class Graph:
    namespace: str
    rows: list[Row]
    lanes: Lanes
    has_more: bool = False

    @property
    def name(self) -> str:
        return graph_name(self.namespace)


@dataclass(frozen=True)
class Tree:
    graph: Graph
    others: list[Graph]  # of the same time, and started by none of the rows
    older: Checkpoint | None  # where the pages before and after begin
    newer: Checkpoint | None


@dataclass(frozen=True)
class Start:
    """Where a page begins: by default, with the latest."""

    at: UUID | None = None
    time: datetime | None = None
    oldest: bool = False
    lanes: Lanes = field(default_factory=Lanes)  # as the page above left them


def tree_of(
    actor: Actor, thread: Thread, namespace: str, start: Start, latest: Checkpoint | None
) -> Tree:
    everything = reading.list_checkpoints(actor, thread=thread.name).select_related(None)
    own = everything.filter(namespace=namespace)
    places = own.defer(*reading.PAYLOAD, "metadata")
    first = _first(places, start)
    rows = list((own.filter(_from(first)) if first else own)[: SHOWN + 1])
    rows, older = rows[:SHOWN], next(iter(rows[SHOWN:]), None)
    above = list(places.filter(_above(first)).reverse()[:SHOWN]) if first else []

    nested = everything.filter(namespace__gt=ROOT)
    if namespace != ROOT:
        nested = nested.filter(namespace__startswith=f"{namespace}|")
    if older:
        nested = nested.filter(position__gte=rows[-1].position)
    if above:
        nested = nested.filter(position__lt=above[0].position)
    runs = _runs(nested)

    shown = rows + [row for run in runs for row in run[:_SHOWN_OF_SUBGRAPH]]
    steps = {step.checkpoint.id: step for step in describe(actor, thread, shown, latest)}
    lanes = start.lanes if above or not rows else Lanes([rows[0].id], has_live=True)
    graph = _drawn(namespace, [steps[row.id] for row in rows], lanes, is_top=not above)
    subgraphs = [_subgraph(run, steps) for run in runs]
    return Tree(graph, _hang(subgraphs, graph), older, above[-1] if above else None)


def _first(places: QuerySet[Checkpoint], start: Start) -> Checkpoint | None:
    if start.at:
        return places.filter(id=start.at).first()
    if start.time:
        ago = (timezone.now() - start.time).total_seconds()
        then = places.filter(position__lte=order.now() - round(ago * _TICKS_PER_SECOND))
        if found := then.first():
            return found
    if start.time or start.oldest:
        return next(reversed(list(places.reverse()[:SHOWN])), None)
    return None


def _from(row: Checkpoint) -> Q:
    return Q(position__lte=row.position) & (Q(position__lt=row.position) | Q(name__lte=row.name))


def _above(row: Checkpoint) -> Q:
    return Q(position__gte=row.position) & (Q(position__gt=row.position) | Q(name__gt=row.name))


def _runs(nested: QuerySet[Checkpoint]) -> list[list[Checkpoint]]:
    """The last checkpoints of each run of a subgraph. One that keeps its state runs many times."""
    run = [F("namespace"), F("metadata__parents")]
    rank = Window(RowNumber(), partition_by=run, order_by=F("position").desc())
    found = defaultdict(list)
    for row in nested.annotate(rank=rank).filter(rank__lte=_SHOWN_OF_SUBGRAPH + 1)[:_NESTED]:
        found[row.namespace, repr(row.metadata.get("parents"))].append(row)
    return [list(rows) for rows in found.values()]


def _subgraph(run: list[Checkpoint], steps: dict[UUID, Step]) -> Graph:
    shown = [steps[row.id] for row in run[:_SHOWN_OF_SUBGRAPH]]
    graph = _drawn(run[0].namespace, shown, Lanes([run[0].id], has_live=True), is_top=True)
    return Graph(graph.namespace, graph.rows, graph.lanes, has_more=shown[-1].parent is not None)


def _drawn(namespace: str, steps: list[Step], lanes: Lanes, *, is_top: bool) -> Graph:
    rows: list[Row] = []
    for step in steps:
        drawing = lanes.draw(step.checkpoint.id, step.parent.id if step.parent else None)
        if is_top and not rows:  # Nothing leads into the newest from above.
            drawing.lines[:] = [line for line in drawing.lines if line.top]
        rows.append(Row(step, drawing, is_aside=lanes.has_live and not drawing.is_live))
    return Graph(namespace, rows, lanes)


def _hang(subgraphs: list[Graph], graph: Graph) -> list[Graph]:
    """Put each under the innermost shown step that it names. Gives those that name none."""
    rows = {row.step.checkpoint.id: row for each in [graph, *subgraphs] for row in each.rows}
    loose: list[Graph] = []
    for subgraph in subgraphs:
        owner = next(
            (rows[id] for id in starters(subgraph.rows[0].step.checkpoint) if id in rows), None
        )
        (owner.subgraphs if owner else loose).append(subgraph)
    return loose


def starters(checkpoint: Checkpoint) -> list[UUID]:
    """The checkpoints of the graphs around a subgraph's, innermost first."""
    parents = checkpoint.metadata.get("parents")
    around = parents.items() if isinstance(parents, dict) else ()
    # An outer graph's namespace is shorter, which also rules out a circle.
    outer = [(ns, str(name)) for ns, name in around if len(ns) < len(checkpoint.namespace)]
    outer.sort(key=lambda place: -len(place[0]))
    return [checkpoint_id(checkpoint.thread_id, *place) for place in outer]

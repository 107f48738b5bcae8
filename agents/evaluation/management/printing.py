"""A report, as the command prints it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from io import StringIO
from textwrap import fill, shorten
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from agents.core.commands import printable
from agents.evaluation import summing
from agents.evaluation.metrics import Metric, Unit
from agents.evaluation.suites.named import NAMES
from agents.evaluation.vocabulary import Arm, Mishap, Miss

Json = Mapping[str, Any]
Row = list[str]

_WIDTH = 100
_EXAMPLES = 5
_NOT_MEASURED, _NONE = "not measured", "-"
_SUFFIXES = {Unit.MILLISECONDS: ", ms", Unit.BYTES: ", kB"}


def as_text(report: Json) -> str:
    arms = report["arms"]
    parts = (
        _heading(report),
        _table("Quality", arms, _metrics(arms, "retrieval", "context", "answers")),
        _table("Gain over the baseline, in points", arms, _gains(arms)),
        _table("Misses, by the stage that failed", arms, _misses(arms), counted=""),
        *(_categories(arms, metric) for metric in (Metric.FOUND, Metric.SUCCESS)),
        _table("Cost, for a case", arms, _costs(arms, per_scenario=False)),
        _table("Cost, for a scenario", arms, _costs(arms, per_scenario=True)),
        _notes(report),
        _mishaps(report["mishaps"]),
        _examples(report["faulty_trials"]),
    )
    return "\n\n".join(filter(None, parts))


def of_thresholds(results: Sequence[Json]) -> str:
    rows = [[r["outcome"].replace("_", " ").upper(), r["figure"], r["detail"]] for r in results]
    return _grid(["Thresholds", "", ""], rows)


def catalogue() -> str:
    suites = _grid(["Suites", ""], [[name, str(label)] for name, label in NAMES.items()])
    figures = [
        *([f"ARM.{m.path}", m.unit, str(m.label)] for m in Metric),
        *(
            [f"ARM.gain.{m.key}", m.unit, f"{m.label}, over the baseline"]
            for m in summing.HEADLINES
        ),
        *([f"ARM.categories.NAME.{m.key}", m.unit, str(m.label)] for m in summing.HEADLINES),
        *([f"ARM.misses.{miss}", Unit.COUNT, str(miss.label)] for miss in Miss),
    ]
    return f"{suites}\n\n{_grid(['Figures', '', ''], figures)}"


def _heading(report: Json) -> str:
    suite, setup = report["suite"], report["setup"]
    options = {name: value for name, value in report["options"].items() if name != "arms"}
    lines = [
        f"Suite: {suite['name']} ({suite['format']}), "
        f"scenarios {suite['scenarios']:,}, cases {suite['cases']:,}",
        f"Options: {', '.join(f'{name} {_worded(value)}' for name, value in options.items())}",
    ]
    if setup:
        named = (f"{role} {_worded(setup[role])}" for role in ("embedder", "reranker", "llm"))
        lines.append(f"Models: {', '.join(named)}")
    return "\n".join(map(printable, lines))


def _worded(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def _metrics(arms: Json, *groups: str) -> Iterator[Row]:
    for metric in Metric:
        if metric.group in groups:
            yield from _row(str(metric.label), _of_each(arms, metric.group, metric.key), _percent)


def _costs(arms: Json, *, per_scenario: bool) -> Iterator[Row]:
    for metric in Metric:
        if metric.group == "cost" and metric.is_per_scenario == per_scenario:
            label = f"{metric.label}{_SUFFIXES.get(metric.unit, '')}"
            write = _kilobytes if metric.unit == Unit.BYTES else _amount
            yield from _row(label, _of_each(arms, metric.group, metric.key), write)


def _gains(arms: Json) -> Iterator[Row]:
    for metric in summing.HEADLINES:
        estimates = _of_each(arms, "gain", metric.key)
        if _any_measured(estimates):
            yield from _row(str(metric.label), estimates, lambda gain: f"{100 * gain:+.0f}")


def _misses(arms: Json) -> Iterator[Row]:
    for miss in Miss:
        counts = (arm["misses"][miss] for arm in arms.values())
        yield [str(miss.label), "", *(_NOT_MEASURED if n is None else f"{n:,}" for n in counts)]


def _categories(arms: Json, metric: Metric) -> str:
    names = sorted({name for arm in arms.values() for name in arm["categories"]})
    by_name = {name: _of_each(arms, "categories", name, metric.key) for name in names}
    measured = {name: each for name, each in by_name.items() if _any_measured(each)}
    rows = (row for name, each in measured.items() for row in _row(name, each, _percent))
    return _table(f"{metric.label}, by category", arms, rows)


def _of_each(arms: Json, *keys: str) -> list[Json]:
    """A run that an earlier version finished lacks the metrics that came later."""
    found = list(arms.values())
    for key in keys:
        found = [holder.get(key, {}) for holder in found]
    return found


def _any_measured(estimates: Sequence[Json]) -> bool:
    return any(estimate.get("status") == summing.MEASURED for estimate in estimates)


def _row(label: str, estimates: Sequence[Json], write: Callable[[float], str]) -> Iterator[Row]:
    """None for a metric that applies to no case."""
    cells = [_cell(estimate, write) for estimate in estimates]
    if any(cell != _NONE for cell in cells):
        most = max(estimate.get("n", 0) for estimate in estimates)
        yield [label, f"{most:,}" if most else "", *cells]


def _cell(estimate: Json, write: Callable[[float], str]) -> str:
    if estimate.get("status") != summing.MEASURED:
        return _NOT_MEASURED if estimate.get("status") == summing.NOT_MEASURED else _NONE
    value, low, high = (estimate[name] for name in ("value", "low", "high"))
    if low == high:
        return write(value)
    return f"{write(value)} [{write(low).rstrip('%')}, {write(high).rstrip('%')}]"


def _percent(share: float) -> str:
    """One miss in a thousand must not read as none."""
    return f"{share:.0%}" if share in (0, 1) or 0.01 <= share <= 0.99 else f"{share:.1%}"


def _amount(amount: float) -> str:
    return f"{amount:.0f}" if amount >= 10 else f"{amount:.1f}".removesuffix(".0")


def _kilobytes(size: float) -> str:
    return _amount(size / 1000)


def _table(title: str, arms: Json, rows: Iterator[Row], counted: str = "n") -> str:
    return _grid([title, counted, *arms], list(rows))


def _grid(header: Row, rows: Sequence[Row]) -> str:
    if not rows:
        return ""
    table = Table(*(Column(name, no_wrap=True) for name in header), box=None, pad_edge=False)
    for first, *rest in rows:
        table.add_row(f"  {printable(first)}", *map(printable, rest))
    out = StringIO()
    plain = Console(file=out, width=1_000, color_system=None, markup=False, emoji=False)
    plain.print(table)
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())


def _notes(report: Json) -> str:
    notes = [
        "Each figure is a mean, with its 95% confidence interval in brackets.",
        *(caveat["detail"] for caveat in report["caveats"]),
        report["suite"]["notice"],
    ]
    return "\n".join(fill(printable(note), _WIDTH) for note in notes if note)


def _mishaps(mishaps: Sequence[Json]) -> str:
    rows = [
        [f"{m['scenario']}, step {m['step']}", f"{Mishap(m['code']).label}. {m['detail'] or ''}"]
        for m in mishaps[:_EXAMPLES]
    ]
    return _grid([f"Steps that went wrong ({len(rows)} of {len(mishaps):,})", ""], rows)


def _examples(trials: Sequence[Json]) -> str:
    """Of the one arm that is the product. The baseline is expected to miss."""
    faulty = [trial for trial in trials if trial["arm"] == Arm.MEMORY]
    rows = [
        [
            trial["case"],
            trial["miss"] or ", ".join(trial["faults"]),
            shorten(trial["question"], _WIDTH * 2 // 3, placeholder="…"),
        ]
        for trial in faulty[:_EXAMPLES]
    ]
    return _grid([f"Faulty trials of memory ({len(rows)} of {len(faulty):,})", "", ""], rows)

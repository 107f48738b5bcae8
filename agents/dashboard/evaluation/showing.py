"""A run, in the words and the order of its pages."""

from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from agents.dashboard.evaluation import meanings
from agents.dashboard.evaluation.figures import Board, Row, series_of
from agents.dashboard.evaluation.forms import RunForm
from agents.dashboard.evaluation.verdict import Verdict, headline_metric, verdict_on
from agents.dashboard.words import readable
from agents.evaluation import reading
from agents.evaluation.caveats import Caveat, caveats_of
from agents.evaluation.metrics import Metric
from agents.evaluation.models import Evaluation
from agents.evaluation.suites.named import NAMES
from agents.evaluation.vocabulary import ACTIVE, Arm, Mishap, State
from agents.memory.vocabulary import EvidenceKind

_DIGEST_CHARS = 12
_TONES: dict[str, str] = {
    State.DONE: "good",
    State.FAILED: "bad",
    **dict.fromkeys(ACTIVE, "accent"),
}


@dataclass(frozen=True)
class Shown:
    run: Evaluation

    @property
    def name(self) -> str:
        """A file's suite has a format of its own, whatever it calls itself."""
        name = self.run.suite_name
        return str(NAMES.get(name, name)) if self.run.suite_format in NAMES else name

    @property
    def tone(self) -> str:
        return _TONES.get(self.run.state, "")

    @property
    def error(self) -> str:
        return _(self.run.error) if self.run.error else ""

    @property
    def is_cut_short(self) -> bool:
        return self.run.state in (State.FAILED, State.CANCELLED)

    @property
    def has_results(self) -> bool:
        """It has ended, with at least one scenario played through."""
        return bool(self.run.arms) and not self.board.row(Metric.STORAGE).absence

    @cached_property
    def board(self) -> Board:
        return Board(list(series_of(self.run).values()))

    @property
    def caveats(self) -> list[StrOrPromise]:
        """Those that the page does not give in other words."""
        return [each.label for each in caveats_of(self.run) if each == Caveat.NO_EMBEDDER]

    @property
    def verdict(self) -> Verdict:
        return verdict_on(self.run)

    @property
    def gist(self) -> Row:
        """For the list: the main metric, without memory and with it."""
        arms = series_of(self.run)
        pair = [arms[arm] for arm in (Arm.BASELINE, Arm.MEMORY) if arm in arms]
        return Board(pair or list(arms.values())).row(headline_metric(self.run))

    @property
    def arms(self) -> list[tuple[Arm, StrOrPromise]]:
        return [(arm, meanings.ARMS[arm]) for arm in self.run.chosen.chosen_arms]

    @property
    def mishaps(self) -> list[tuple[StrOrPromise, reading.Noted]]:
        return [(Mishap(noted.code).label, noted) for noted in reading.mishaps_of(self.run)]

    @property
    def conditions(self) -> dict[str, str]:
        """All that its figures depend on, by label."""
        run = self.run
        told: dict[str, object] = {
            _("Suite"): self.name,
            _("Format"): run.suite_format,
            _("Checksum of the suite"): run.suite_digest[:_DIGEST_CHARS],
            _("Scenarios"): run.scenarios,
            _("Cases"): run.cases,
        }
        options = run.options | {"arms": [arm.label for arm in run.chosen.chosen_arms]}
        if run.setup:
            options["answer"] = run.has_answers
        for name, field in RunForm.base_fields.items():
            if name in options:
                told[str(field.label)] = _("All") if options[name] is None else options[name]
        if setup := run.setup:
            told |= {
                _("Version"): setup["version"],
                _("LLM"): setup["llm"] or _("Off"),
                _("Embedder"): setup["embedder"] or _("Off"),
                _("Reranker"): setup["reranker"] or _("Off"),
                _("Needs approval"): [EvidenceKind(k).label for k in setup["needs_approval"]],
            }
        return {label: readable(value) or "—" for label, value in told.items()}

import json
import os
import sys
from argparse import Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.management.base import CommandError
from django.db import transaction

from agents.access.accounts import FIRST_WORKSPACE
from agents.access.actor import Actor
from agents.access.models import Workspace
from agents.access.workspaces import ensure_workspace
from agents.core.commands import UseCaseCommand, printable
from agents.core.errors import Conflict, Invalid, Refusal
from agents.evaluation import directing, hypotheses, lifecycle, reading, reporting
from agents.evaluation.management import foreground, printing
from agents.evaluation.management.outputs import Output
from agents.evaluation.models import Evaluation
from agents.evaluation.options import Options
from agents.evaluation.shapes import DEFAULT_SUITE
from agents.evaluation.suites.fields import unknown
from agents.evaluation.suites.files import open_suite
from agents.evaluation.suites.named import NAMES, named_suite
from agents.evaluation.thresholds import Bound, Outcome, Threshold
from agents.evaluation.vocabulary import ACTIVE, Arm, State

Given = Mapping[str, Any]


class Exit(IntEnum):
    """1 is any refusal, and 2 is argparse's."""

    THRESHOLD_FAILED = 3
    NOT_MEASURED = 4
    UNFINISHED = 5


class _List(Action):
    """Like `--help`, it ends the command before a database is started."""

    def __call__(self, parser: ArgumentParser, *_parsed: Any, **_named: Any) -> None:
        sys.stdout.write(f"{printing.catalogue()}\n")
        parser.exit()


class Command(UseCaseCommand):
    help = "Measure whether memory helps, on a suite of cases. It needs no worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.epilog = (
            "Exit status: 1 refused, 2 wrong arguments, 3 a threshold failed, "
            "4 a threshold was not measured, 5 the run did not finish."
        )
        add = parser.add_argument
        add(
            "suite",
            nargs="?",
            metavar="SUITE",
            help=f"a file, or one of: {', '.join(NAMES)} (default: {DEFAULT_SUITE})",
        )
        add("--workspace", metavar="W", help=f"keeps the run (default: {FIRST_WORKSPACE})")
        add("--resume", type=UUID, metavar="ID", help="go on with a run, or report it again")
        add("--list", action=_List, nargs=0, help="show the named suites and the figures, and stop")
        _add_choices(parser)
        _add_results(parser)

    def check_options(self, options: Given) -> None:
        if options["resume"]:
            if options["suite"] or options["workspace"] or _choices(options):
                raise Invalid("A run that is resumed keeps its suite, workspace and options.")
        else:
            _check_choices(_choices(options))
            _check_suite(options["suite"] or DEFAULT_SUITE)
        outputs = [options[name] for name in ("json", "hypotheses") if options[name]]
        for output in outputs:
            output.check()
        paths = [output.path and output.path.resolve() for output in outputs]
        if options["suite"] not in (None, *NAMES):
            paths.append(Path(options["suite"]).resolve())
        if len(set(paths)) < len(paths):
            raise Invalid("The suite, the report and the hypotheses each need a file of their own.")

    def handle(self, **given: Any) -> None:
        self.log = foreground.ProgressLog(
            partial(self.stderr.write, style_func=str, ending=""), self.stderr.isatty()
        )
        lifecycle.tidy()  # With no instance, nothing else clears up after a killed command.
        with transaction.atomic():
            evaluation = _resume(given["resume"]) if given["resume"] else self._start(given)
            _require_possible(evaluation, given)
        actor = Actor.command_line(evaluation.workspace_id)
        self.log.say(f"Evaluation {evaluation.id}")
        try:
            if evaluation.is_active:
                foreground.see_through(actor, evaluation, self.log)
        except KeyboardInterrupt:
            self._conclude(actor, evaluation.id, given)
            self.log.say(_why_unfinished(evaluation.id, "It was stopped."))
            raise
        except Evaluation.DoesNotExist:
            raise CommandError("The run was deleted.", returncode=Exit.UNFINISHED) from None
        _exit_by(self._conclude(actor, evaluation.id, given))

    def _start(self, given: Given) -> Evaluation:
        workspace, name = given["workspace"] or FIRST_WORKSPACE, given["suite"] or DEFAULT_SUITE
        is_new = not Workspace.objects.filter(name=workspace.strip()).exists()
        actor = Actor.command_line(ensure_workspace(workspace).id)
        suite = named_suite(actor, name) if name in NAMES else open_suite(Path(name), name)
        try:
            evaluation = directing.start(actor, suite, _choices(given), by_worker=False)
        except Conflict as conflict:
            active = reading.list_evaluations(actor).filter(state__in=ACTIVE).last()
            hint = f" If its command was killed, --resume {active.id} ends one." if active else ""
            raise Conflict(conflict.detail + hint) from None
        if is_new and given["workspace"]:
            line = f"Created the workspace {printable(workspace.strip())}."
            transaction.on_commit(lambda: self.log.say(line))
        return evaluation

    def _conclude(self, actor: Actor, evaluation_id: UUID, given: Given) -> dict[str, Any]:
        """Writes and prints the report, whatever became of the run."""
        evaluation = reading.get_evaluation(actor, evaluation_id)
        report = reporting.report_of(evaluation, with_contexts=given["contexts"])
        report["thresholds"] = [asdict(each.judge(report)) for each in given["thresholds"]]
        if given["json"]:
            text = json.dumps(report, indent=2, ensure_ascii=False)
            given["json"].write([f"{text}\n".encode(errors="backslashreplace")])
        if given["hypotheses"] and evaluation.state == State.DONE:
            given["hypotheses"].write(
                hypotheses.lines(actor, evaluation.id, given["hypotheses_arm"])
            )
        parts = [
            printing.as_text(report),
            _where_to_look(report, given["json"]),
            printing.of_thresholds(report["thresholds"]),
        ]
        is_taken = Output(None) in (given["json"], given["hypotheses"])
        (self.log.say if is_taken else self.stdout.write)("\n\n".join(filter(None, parts)))
        self.stdout.flush()
        return report


def _add_choices(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the run", "What is left out is as the suite has it.")
    add = group.add_argument
    add("--arms", type=_names, metavar="A,B", help=f"of: {', '.join(Arm.values)} (default: all)")
    number = partial(add, type=int, metavar="N")
    number("--budget-tokens", help=f"of a context (default: {Options.budget_tokens})")
    number("--max-turns", help="the window of latest turns (default: as many as fit)")
    number("--limit", help=f"recalled items (default: {Options.limit})")
    number("--repeats", help=f"each builds the memory anew (default: {Options.repeats})")
    number("--first", help="only so many of the suite's scenarios")
    add("--rerank", action=BooleanOptionalAction, help="use the reranker (default: no)")
    add("--answer", action=BooleanOptionalAction, help="ask the LLM, if one is set (default: yes)")


def _add_results(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the results").add_argument
    output = partial(add, type=Output.named, metavar="FILE")
    output("--json", help="write the report there; - is standard output")
    add("--contexts", action="store_true", help="put each faulty trial's context into the report")
    output("--hypotheses", help="write the replies there, for LongMemEval's own judge")
    add(
        "--hypotheses-arm",
        choices=Arm.values,
        default=Arm.MEMORY.value,
        metavar="ARM",
        help="whose replies (default: %(default)s)",
    )
    threshold = partial(add, dest="thresholds", action="append", default=[], metavar="FIGURE=N")
    threshold(
        "--min", type=partial(_threshold, "min"), help="fail under it: memory.retrieval.found=0.8"
    )
    threshold(
        "--max", type=partial(_threshold, "max"), help="fail over it: memory.misses.not_stored=0"
    )


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _threshold(bound: Bound, text: str) -> Threshold:
    try:
        return Threshold.parse(bound, text)
    except Refusal as refusal:
        raise ArgumentTypeError(printable(refusal.detail)) from None


def _choices(given: Given) -> dict[str, Any]:
    named = {field.name: given[field.name] for field in fields(Options)}
    return {name: value for name, value in named.items() if value is not None}


def _check_choices(choices: Given) -> None:
    try:
        Options(**choices).check()
    except Invalid as invalid:
        flag = invalid.errors[0].field.replace("_", "-")
        raise Invalid(f"--{flag}: {invalid.detail}") from None


def _check_suite(name: str) -> None:
    if name in NAMES:
        return
    if not os.path.exists(name):  # noqa: PTH110  `Path.exists` raises in a closed folder.
        raise Invalid(unknown(f"There is no file {name}, and no suite of that name.", name, NAMES))
    if not Path(name).is_file():
        raise Invalid(f"{name} is not a regular file. Name the suite's file.")
    if not os.access(name, os.R_OK):
        raise Invalid(f"{name} can't be read: Permission denied.")


def _resume(evaluation_id: UUID) -> Evaluation:
    """One that is still active is joined: its command may have been killed."""
    evaluation = Evaluation.objects.filter(id=evaluation_id, workspace__erasure_id=None).first()
    if evaluation is None:
        raise Invalid("No evaluation has this id.")
    if evaluation.state in (State.FAILED, State.CANCELLED):
        actor = Actor.command_line(evaluation.workspace_id)
        return directing.resume(actor, evaluation.id, by_worker=False)
    lifecycle.drop_stuck_pass(evaluation.id)
    return evaluation


def _require_possible(evaluation: Evaluation, given: Given) -> None:
    """What depends on the suite's own options, or on its cases."""
    thresholds: Sequence[Threshold] = given["thresholds"]
    arms = evaluation.chosen.chosen_arms
    scripts = evaluation.scripts.iterator(1) if any(t.category for t in thresholds) else ()
    categories = {case.category for script in scripts for case in script.scenario.cases}
    for threshold in thresholds:
        threshold.require_possible(arms, categories)
    if not given["hypotheses"]:
        return
    if given["hypotheses_arm"] not in arms:
        raise Invalid(f"--hypotheses-arm: Choose one of this run's arms: {', '.join(arms)}.")
    will_answer = settings.LLM and evaluation.chosen.answer
    if not (evaluation.has_answers if evaluation.setup else will_answer):
        raise Invalid("--hypotheses needs answers. Set MEMORYADMIN_LLM, and leave --answer on.")


def _where_to_look(report: Given, output: Output | None) -> str:
    if output is None:
        lines = [f"For each miss and its cause as JSON: --resume {report['id']} --json FILE"]
    else:
        where = output.path or "the report"
        lines = [f"Each miss and its cause is under `faulty_trials` in {where}."]
    return "\n".join([*lines, f"In the dashboard, while it is up: {report['page_url']}"])


def _why_unfinished(evaluation_id: UUID | str, cause: str) -> str:
    return f"{cause} To go on, use --resume {evaluation_id}"


def _exit_by(report: Given) -> None:
    outcomes = [result["outcome"] for result in report["thresholds"]]
    if report["status"] != State.DONE:
        cause = f"The run failed: {report['error']}" if report["error"] else "It was cancelled."
        raise CommandError(_why_unfinished(report["id"], cause), returncode=Exit.UNFINISHED)
    for outcome, words, code in (
        (Outcome.FAILED, "failed", Exit.THRESHOLD_FAILED),
        (Outcome.NOT_MEASURED, "could not be measured", Exit.NOT_MEASURED),
    ):
        if count := outcomes.count(outcome):
            raise CommandError(f"{count} of {len(outcomes)} thresholds {words}.", returncode=code)

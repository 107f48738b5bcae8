import hashlib
from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from agents.access.actor import Actor
from agents.access.models import Workspace
from agents.access.workspaces import ensure_workspace
from agents.core import scopes
from agents.core.commands import UseCaseCommand, printable
from agents.transfer.files.bundle import open_bundle
from agents.transfer.formats import known
from agents.transfer.importing import directing, foreground, reports
from agents.transfer.importing.reports import Problem, Report
from agents.transfer.importing.survey import Survey
from agents.transfer.management import inputs
from agents.transfer.models import Import, Upload
from agents.transfer.notes import Level, Unreadable
from agents.transfer.options import DateOrder, Options
from agents.transfer.vocabulary import Outcome, State, Thing

_PLACES = 10


class Command(UseCaseCommand):
    help = "Import a file, a folder, or a LangGraph database by its URL. The format is detected."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("path", metavar="PATH", help="a file, a folder, or a postgresql:// URL")
        add("--workspace", required=True, help="created if it is new")
        add("--subject", dest="subject_id", metavar="S", help="for whatever names none itself")
        add("--dry-run", action="store_true", help="show the preview, and write nothing")
        add("--shared", action="store_true", help="facts that name no subject are everybody's")
        add("--scope", default="", type=scopes.normalise, help="for whatever names none itself")
        add("--format", default="", help=f"one of: {', '.join(known.formats())}")
        add("--encoding", default="", help="such as windows-1251")
        add("--date-order", default="", choices=DateOrder.values, help="settles 03/04/2026")
        add("--timezone", default="UTC", help="of times that name none (default: UTC)")
        add(
            "--no-consolidate",
            dest="consolidate",
            action="store_false",
            help="draw no facts from the conversations",
        )

    def check_options(self, options: Mapping[str, Any]) -> None:
        inputs.check(options["path"])
        directing.check_upload(0, _chosen(options))

    def handle(self, **given: Any) -> None:
        options = _chosen(given)
        with inputs.as_file(given["path"]) as (path, name):
            directing.check_upload(path.stat().st_size, options)
            if given["dry_run"]:
                self._show(_preview(path, name, options))
                self.stdout.write("Nothing was written.")
            else:
                self._import(given["workspace"], path, name, options)

    def _import(self, workspace: str, path: Path, name: str, options: Options) -> None:
        if not Workspace.objects.filter(name=workspace.strip()).exists():
            self.stdout.write(f"Creating the workspace {printable(workspace.strip())}.")
        actor = Actor.command_line(ensure_workspace(workspace).id)
        with path.open("rb") as body:
            size = path.stat().st_size
            job = directing.upload(
                actor, body, size=size, name=name, options=options, by_worker=False
            )
        try:
            job = foreground.see_through(job)
            [preview] = reports.describe([job])  # Its offending values go when the file does.
            if job.state == State.READY:
                job = directing.start(actor, job.id, by_worker=False)
                job = foreground.see_through(job, self._show_progress)
        finally:
            if Upload.objects.filter(job=job, is_discarded=False).exists():
                foreground.see_through(directing.cancel(actor, job.id))
        report = preview if preview.error else reports.describe([job])[0]
        page = f"{settings.PUBLIC_URL}/imports/{job.id}/?workspace={job.workspace_id}"
        if job.state != State.DONE and not report.error:
            raise CommandError(f"It was stopped. See {page}")
        self._show(report, preview)
        self.stdout.write(f"Imported. It can be undone at {page}")

    def _show_progress(self, job: Import) -> None:
        if self.stderr.isatty():
            self.stderr.write(f"\r{job.progress:.0%} ", lambda text: text, ending="")

    def _show(self, report: Report, preview: Report | None = None) -> None:
        if error := report.error:
            hint = f" --{error.option.replace('_', '-')} may settle it." if error.option else ""
            raise CommandError(f"{_worded(error)}{hint}")
        write, preview = self.stdout.write, preview or report
        write(f"Format: {known.formats()[report.job.format].label}")
        if preview.subjects:
            more = len(report.job.mentioned_subjects) - len(preview.subjects)
            names = ", ".join(map(printable, preview.subjects))
            write(f"Subjects: {names}" + (f" and {more:,} more" if more else ""))
        for thing, outcomes in report.counts.items():
            parts = (f"{n:,} {Outcome(name).label.lower()}" for name, n in outcomes.items() if n)
            write(f"{Thing(thing).label}: {', '.join(parts)}")
        for sample in report.samples:
            write(f"  {printable(sample.subject or '-')}: {printable(sample.text)}")
        with_values = {(p.detail, p.count): p for p in preview.problems}
        for problem in report.problems:
            worded = _worded(with_values.get((problem.detail, problem.count), problem))
            write(f"{Level(problem.level).label} ({problem.count:,}): {worded}")


def _chosen(given: Mapping[str, Any]) -> Options:
    return Options(**{field.name: given[field.name] for field in fields(Options)})


def _preview(path: Path, name: str, options: Options) -> Report:
    with path.open("rb") as file:
        survey = Survey(
            options, directing.digest_of(hashlib.file_digest(file, "sha256").hexdigest())
        )
    try:
        with open_bundle(path, name, options.encoding) as bundle:
            for _item in survey.go_through(bundle):
                pass
    except Unreadable as unreadable:
        survey.give_up(unreadable)
    mentioned = list(survey.subjects.values())
    job = Import(format=survey.format, counts=survey.counts, mentioned_subjects=mentioned)
    upload = Upload(samples=survey.samples, subjects=survey.first_subjects)
    return reports.report_of(job, upload, survey.remarks.rows)


def _worded(problem: Problem) -> str:
    places = [
        " ".join(filter(None, [str(each.place or ""), each.value and f"“{each.value}”"]))
        for each in problem.where[:_PLACES]
    ]
    more = ", …" if len(problem.where) > _PLACES else ""
    return printable(problem.detail + (f" ({', '.join(places)}{more})" if places else ""))

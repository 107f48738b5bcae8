from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents.access import audit
from agents.access.actor import Actor
from agents.access.models import Workspace
from agents.access.subjects import find_subject
from agents.core.commands import UseCaseCommand, drafting, writing
from agents.core.errors import Invalid
from agents.transfer.exporting import contents
from agents.transfer.exporting.requesting import check_delimiter
from agents.transfer.exporting.vocabulary import Delimiter, Format


class Command(UseCaseCommand):
    help = "Write a workspace, or one subject, to a file. It needs no worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, help="the file to write")
        parser.add_argument("--workspace", required=True)
        parser.add_argument("--subject", help="default: the whole workspace")
        parser.add_argument(
            "--format", choices=Format.values, help="default: csv for a .csv file, or else archive"
        )
        parser.add_argument("--delimiter", choices=Delimiter.values, help="for csv")
        parser.add_argument("--force", action="store_true", help="replace the file if it exists")

    def check_options(self, options: Mapping[str, Any]) -> None:
        path = Path(options["path"])
        with writing(path):
            path.parent.stat()
            _check_target(path, force=options["force"])
        format = _format(options)
        suffix = ".csv" if format == Format.CSV else ".zip"
        if path.suffix.lower() not in ("", suffix):
            raise Invalid(f"The format {format} is written as a {suffix} file. Name it so.")

    def handle(self, path: Path, **options: Any) -> str:
        format = _format(options | {"path": path})
        check_delimiter(format, options["delimiter"])
        workspace = Workspace.objects.filter(name=options["workspace"].strip()).first()
        if workspace is None:
            raise Invalid("No workspace has this name.")
        actor = Actor.command_line(workspace.id)
        subject = find_subject(actor, options["subject"])
        if subject is None and options["subject"] is not None:
            raise Invalid("No subject has this name.")
        with drafting(path) as draft:
            draft.touch(0o600)
            with draft.open("r+b") as out:
                counts = contents.write(actor, subject, format, out, options["delimiter"])
            audit.log(actor, "export.write", workspace.id, subject.id if subject else None)
        held = ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)
        return f"Wrote {path}: {held or 'nothing to export'}."


def _format(options: Mapping[str, Any]) -> str:
    is_table = Path(options["path"]).suffix.lower() == ".csv"
    return options["format"] or (Format.CSV if is_table else Format.ARCHIVE)


def _check_target(path: Path, *, force: bool) -> None:
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise Invalid(f"{path} is not a regular file. Name the file to write.")
    if path.exists() and not force:
        raise Invalid(f"{path} exists. Name another file, or add --force.")

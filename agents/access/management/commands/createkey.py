from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from agents.access.actor import Actor
from agents.access.keys import create_key
from agents.access.roles import KEY_ROLES
from agents.access.workspaces import ensure_workspace
from agents.core import limits
from agents.core.commands import UseCaseCommand
from agents.core.errors import Invalid


class Command(UseCaseCommand):
    help = "Create an API key and print it. It is not shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--workspace", required=True, help="created if it is new")
        parser.add_argument("--role", required=True, choices=[role.value for role in KEY_ROLES])
        parser.add_argument("--subject", help="confine an agent's key to this subject")
        parser.add_argument("--name", default="", help="what to call the key in Settings")
        parser.add_argument(
            "--review-links", action="store_true", help="let an agent's key issue review links"
        )

    @transaction.atomic
    def handle(self, **options: Any) -> str:
        if len(options["name"]) > limits.LABEL_CHARS:
            raise Invalid(f"A key's name has {limits.LABEL_CHARS} characters at most.")
        return create_key(
            Actor.command_line(ensure_workspace(options["workspace"]).id),
            role=options["role"],
            name=options["name"],
            subject=options["subject"],
            may_issue_review_links=options["review_links"],
        ).secret

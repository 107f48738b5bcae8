from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.forms import EmailField

from agents.access.accounts import issue_signin_link
from agents.core.commands import UseCaseCommand
from agents.core.errors import Invalid


class Command(UseCaseCommand):
    help = "Print a sign-in link that works once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email", nargs="?", help="whose account; by default the owner's")
        parser.add_argument("--workspace", help="the workspace that the link opens")
        parser.add_argument(
            "--reset-password", action="store_true", help="the link asks for a new password"
        )

    def handle(self, *, email: str | None, workspace: str | None, **options: Any) -> str:
        try:
            email = EmailField(required=False, max_length=254).clean(email)
        except ValidationError:
            raise Invalid(f"“{email}” is not an e-mail address.") from None
        reset = options["reset_password"]
        return issue_signin_link(email=email, workspace=workspace, reset_password=reset).url

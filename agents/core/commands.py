"""The base of this project's management commands."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError

from agents.core.errors import Refusal
from agents.core.text import check_storable


class UseCaseCommand(BaseCommand):
    """Reports a refusal as one plain line, with no traceback."""

    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            check_storable(options)
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None

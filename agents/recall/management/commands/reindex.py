from typing import Any

from django.core.management.base import BaseCommand
from django.db import transaction

from agents.access import locks
from agents.access.workspaces import tenants
from agents.recall.indexing import rebuild


class Command(BaseCommand):
    help = "Build the search index anew. Writes to a workspace wait while it has its turn."

    def handle(self, *args: Any, **options: Any) -> None:
        for workspace in tenants():
            with transaction.atomic():
                locks.exclude_writers(workspace.id)
                count = rebuild(workspace.id)
            self.stdout.write(f"{workspace.name}: {count:,} passages")

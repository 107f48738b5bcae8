from typing import Any

from agents.core.commands import UseCaseCommand
from agents.dashboard.demo.loading import WORKSPACE, load_demo


class Command(UseCaseCommand):
    help = f"Load made-up people and conversations into the workspace “{WORKSPACE}”."

    def handle(self, **options: Any) -> str:
        return "The demo is loaded." if load_demo() else "The demo was already loaded."

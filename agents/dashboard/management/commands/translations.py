from typing import Any

from agents.core.commands import UseCaseCommand
from agents.dashboard import translations


class Command(UseCaseCommand):
    help = "Add new messages to the Russian catalogue, drop unused ones, and compile it."

    def handle(self, **options: Any) -> str:
        catalogue = translations.current_catalogue()
        translations.write(catalogue)
        missing = translations.untranslated(catalogue)
        return "\n".join([*missing, f"{len(missing)} to translate in {translations.PO_FILE}"])

"""What the playground writes is known by its name, which survives a copy, an export and a merge."""

import re

from agents.core.ids import keyed_hash

PATTERN = r"^playground-[0-9a-f]{16}$"


def name_for(*parts: object) -> str:
    """The same for a request that is sent again. It is keyed, since a name outlives its text."""
    return f"playground-{keyed_hash('playground', *parts).hex[:16]}"


def is_from_playground(name: str) -> bool:
    return bool(re.fullmatch(PATTERN, name))

"""What the rules make of a message that was sent at a fixed time."""

from datetime import UTC, datetime

from agents.consolidation.rules.reading import read

SAID_AT = datetime(2023, 5, 8, 10, tzinfo=UTC)


def findings(text):
    return read(text, SAID_AT).findings


def statements(text):
    return list(dict.fromkeys(found.statement for found in findings(text)))


def profile(text):
    return {found.key: found.value for found in findings(text) if found.key}


def reasons(text):
    return {str(skip.reason) for skip in read(text, SAID_AT).skips}

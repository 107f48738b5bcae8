"""What holds for any text."""

import random
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from agents.consolidation.rules.comparing import compare
from agents.consolidation.rules.profile import KEYS
from agents.consolidation.rules.reading import read
from agents.consolidation.rules.secrets import has_secret
from agents.consolidation.rules.sentences import sentences_of
from agents.consolidation.rules.topics import topics_of
from tests.consolidation.rules.said import SAID_AT
from tests.consolidation.rules.test_profile import KEYLESS, VALUES
from tests.consolidation.rules.test_reading import KEPT
from tests.memory.seeds import seeds
from tests.running import PATIENCE_SECONDS

SAID = [*KEPT, *KEYLESS, *(text for text, _ in VALUES)]
GLUE = [" ", ". ", ", ", "\n", " and ", " и ", "? ", ": ", " - ", " yesterday ", " until May 9999 "]
NOISE = [*"\"'«»`()*<>…\x00\ud83d\ufffcßİ²٣", "```", "9" * 30, "31.02.2023", "in 999 years", "n't"]
SECRETS = ["my password is {}", "пароль: {}", "my PIN is 77{}", "ghp_{}", "my password. It's {}"]


def jumble(chance):
    text = "".join(chance.choice(SAID) + chance.choice(GLUE) for _ in range(chance.randint(1, 4)))
    for _ in range(chance.randint(0, 3)):
        place = chance.randint(0, len(text))
        text = text[:place] + chance.choice(NOISE) + text[place + chance.randint(0, 5) :]
    return text


@pytest.mark.parametrize("seed", seeds(3))
def test_every_sentence_is_accounted_for_and_quotes_are_exact(seed):
    chance = random.Random(seed)
    for _ in range(100):
        text = jumble(chance)
        reading = read(text, SAID_AT)

        parts = [*reading.findings, *reading.skips]
        assert all(0 <= part.start < part.stop <= len(text) for part in parts), text
        for sentence in sentences_of(text):
            assert any(p.start < sentence.stop and sentence.start < p.stop for p in parts), text
        for found in reading.findings:
            quote = text[found.start : found.stop]
            assert found.statement == quote[0].upper() + quote[1:]
            assert (found.key in KEYS) == (found.value is not None), text
            assert found.key or not found.since or found.since <= SAID_AT, text


@pytest.mark.parametrize("seed", seeds(3))
def test_no_secret_is_ever_in_a_finding(seed):
    chance = random.Random(seed)
    for _ in range(100):
        secret = chance.choice(SECRETS).format("zanzibarzanzibar")
        text = f"{jumble(chance)} {secret}{chance.choice(GLUE)}{jumble(chance)}"

        for found in read(text, SAID_AT).findings:
            assert "zanzibar" not in found.statement.lower(), text
            assert not has_secret(found.statement), text


@pytest.mark.parametrize("seed", seeds(3))
def test_any_two_texts_can_be_compared_and_each_is_the_same_as_itself(seed):
    chance = random.Random(seed)
    for _ in range(50):
        one, other = jumble(chance), jumble(chance)

        assert compare(one, one) == "same"
        assert (compare(one, other) == "same") == (compare(other, one) == "same")
        assert len(topics_of(one)) == len(set(topics_of(one)))


@pytest.mark.parametrize("year", [1, 9999])
def test_a_message_may_be_from_any_year(year):
    text = "I moved to Perm last month. I'm moving to Oslo next week."

    assert read(text, datetime(year, 1, 1, tzinfo=UTC)).findings


def test_hostile_text_is_read_to_the_end():
    """In its own process, so that a pattern that never finishes can be stopped."""
    script = """
from datetime import UTC, datetime
from agents.consolidation.rules.reading import read
pieces = ["a", "A.", "a.", " ", ".", "`", '"', "'", "“", "«", "<a>", "<", ">", "hi ", "и ", "!"]
pieces += ["\\n", ":", "at a ", "Aa-", "St.", " \\t", ", ", "🙂", " '", "*a", "pin ", "1"]
for piece in pieces:
    for start, length in [("I work as a ", 280), ("Я живу в ", 280), ("My name is ", 19_900)]:
        read(start + piece * (length // len(piece)) + "?1", datetime.now(UTC))
"""
    result = subprocess.run([sys.executable, "-c", script], timeout=PATIENCE_SECONDS)

    assert result.returncode == 0

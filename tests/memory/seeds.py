"""The seeds of the random tests. `TEST_SEEDS=100:400 ./run pytest …` tries others."""

import os


def seeds(count):
    first, _, last = os.environ.get("TEST_SEEDS", f"0:{count}").partition(":")
    return range(int(first), int(last))

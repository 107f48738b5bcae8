import random

import pytest

from agents.evaluation import intervals, phrases


def test_wilsons_interval_is_the_published_one():
    """Newcombe (1998), table I: 81 of 263, and 0 of 20."""
    some, none = intervals.of_share([1] * 81 + [0] * 182), intervals.of_share([0] * 20)
    assert (some.low, some.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert (none.low, none.high) == pytest.approx((0, 0.1611), abs=1e-4)


@pytest.mark.parametrize("n", [3, 6, 40])
def test_intervals_hold_the_truth_about_95_times_in_100(n):
    dice = random.Random(n)

    def coverage(interval_of, draw, truth):
        drawn = (interval_of([draw() for _ in range(n)]) for _ in range(400))
        return sum(each.low <= truth <= each.high for each in drawn) / 400

    def paired():
        return (dice.random() < 0.7) - (dice.random() < 0.4)

    assert 0.92 <= coverage(intervals.of_amount, lambda: dice.gauss(100, 5), 100) <= 0.98
    assert coverage(intervals.of_share, lambda: dice.random() < 0.7, 0.7) >= 0.92
    assert coverage(intervals.of_gain, paired, 0.3) >= 0.92


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("I live in  PERM.", "in perm", True),
        ("A permit", "Perm", False),
        ("Живу в Перми", "Перм*", True),
        ("Зелёного чая", "зелен* ча*", True),
        ("It costs 120", "12", False),
        ("It costs $800.", "$800", True),
        ("я住在北京市", "北京", True),
        ("a+b (c)", "a+b (c)", True),
        ("2*3", "2*3", True),
        ("anything", " ", False),
    ],
)
def test_words_are_found_whole(text, phrase, expected):
    assert phrases.has(text, phrase) is expected

import random

import pytest

from agents.core import limits
from agents.evaluation import phrases
from agents.evaluation.saved.replay import Replay, Source
from agents.evaluation.saved.wording import Side, question_about, telling_words


def worded(wrong, right):
    evidence = telling_words(right, wrong)
    return question_about(right, evidence), evidence, telling_words(wrong, right)


@pytest.mark.parametrize(
    ("wrong", "right", "question", "evidence", "stale"),
    [
        (
            "Has a cat called Muffin",
            "Has a cat called Tom.",
            "Has a cat called …?",
            "Tom",
            "Muffin",
        ),
        ("Flies from Rome", "Flies from New York", "Flies from …?", "New York", "Rome"),
        ("Pays 6,000 a year", "Pays 9,000 a year", "Pays … a year?", "9,000", "6,000"),
        ("Likes fish", "Does not like fish", "Does … fish?", "not like", "Likes"),
        ("Ann manages Bob", "Bob manages Ann", "Bob …?", "manages Ann", "manages Bob"),
        ("Has a cat", "Has a black cat", "Has a … cat?", "black", ""),
        ("Likes tea and coffee", "Likes tea", "Is this so: Likes tea?", "", "coffee"),
        ("Vegan", "Vegetarian", "Is this so: Vegetarian?", "Vegetarian", "Vegan"),
        ("likes tea", "Likes tea!", "Is this so: Likes tea?", "", ""),
        ("Аллергия на орехи", "Аллергия на арахис", "Аллергия на …?", "арахис*", "орех*"),
        ("Зовут Александр", "Зовут Александра", "Зовут …?", "Александра", "Александр"),
        ("Не любит рыбу", "Любит рыбу", "Так ли это: Любит рыбу?", "", "Не любит"),
        ("住在北京", "住在上海", "住在…?", "上海", "北京"),
    ],
)
def test_a_statement_is_asked_with_a_gap_where_it_changed(wrong, right, question, evidence, stale):
    listed = [[words] if words else [] for words in (evidence, stale)]

    assert worded(Side(wrong), Side(right)) == (question, *listed)


def test_a_known_key_has_its_own_question_and_its_value_in_any_case():
    wrong, right = Side("Живёт в Казани", "home", "Казань"), Side("Живёт в Перми", "home", "Пермь")
    question, evidence, stale = worded(wrong, right)

    assert (question, evidence, stale) == ("Где я живу?", ["Перм*"], ["Казан*"])
    assert phrases.has_any("Вы живёте в Перми.", evidence)


def test_a_value_tells_the_two_apart_if_the_statement_does_not():
    wrong, right = (Side("Booking", "trip.seat", {"seat": seat}) for seat in ("aisle", "window"))

    assert worded(wrong, right) == ("What is my trip seat?", ["window"], ["aisle"])


def test_whatever_is_drafted_passes_the_check_and_is_read_back_from_its_scenario():
    chance = random.Random(8)
    odd = 'a not cat cats Кот кота 5 -5 C C++ a*b * {0} %s " 北 京 😀 é É ß ... x@y.z'
    pool = [*odd.split(), "\n", "w" * 300]
    drafted = 0
    for _ in range(300):
        words = ["Has", *chance.choices(pool, k=chance.randint(0, 8))]
        edited = [chance.choice(pool) if chance.random() < 0.3 else word for word in words]
        wrong, right = Side(" ".join(words)), Side(" ".join(edited))
        question, evidence, stale = worded(wrong, right)
        sources = [Source(role="user", text=wrong.statement, quote="", at=None)] * (drafted % 3)
        asked = {"question": question, "evidence": evidence, "stale": stale}
        replay = Replay(
            sources=sources, kind="semantic", since=None, wrong=wrong, right=right, **asked
        )
        if evidence or stale:
            drafted += 1
            replay.check()
            scenario = replay.scenario("id")
            assert Replay.of(scenario) == replay
            assert phrases.has(wrong.statement, scenario.steps[-3].find)
        assert len(question) <= limits.QUERY_CHARS
    assert drafted > 150

import pytest

from agents.consolidation.privacy.choices import Choices
from agents.core import limits
from tests.consolidation.privacy.choosing import choose
from tests.consolidation.privacy.test_refusing import put
from tests.contexts.chats import ask, store, texts, user


@pytest.mark.parametrize(
    ("phrase", "text", "is_covered"),
    [
        ("allergy", "I am allergic to nuts", True),
        ("allergic", "My allergies are back", True),
        ("diabetes", "I am diabetic", True),
        ("pregnancy", "She is pregnant", True),
        ("depression", "I feel depressed", True),
        ("аллергия", "У меня аллергическая реакция", True),
        ("диабет", "Я диабетик", True),
        ("беременность", "Я беременна", True),
        ("nut allergy", "I am allergic to cats", False),
        ("party", "A part of the plan", False),
        ("contract", "On the contrary", False),
    ],
)
def test_a_word_covers_its_close_relatives(phrase, text, is_covered):
    assert Choices(words=(phrase,)).excludes(text) == is_covered


@pytest.mark.parametrize("choice", [{"words": ["debt"]}, {"topics": ["money"]}])
def test_an_excluded_message_is_not_recalled_into_another_conversation(agent, operator, choice):
    said = ["My debts worry me at night", "Storms worry me at night"]
    store(agent, [user(text) for text in said], thread="t1")

    def recalled(**place):
        return sorted(texts(ask(agent, "What worries me at night?", **place), "recalled"))

    assert recalled(subject_id="ann") == said
    choose(operator, **choice)

    assert recalled(subject_id="ann") == said[1:]
    assert recalled(thread_id="t1", max_turns=1)[0] == said[0]


def test_a_write_too_long_to_check_for_topics_is_refused_unread(agent, operator, monkeypatch):
    monkeypatch.setattr(limits, "EXCLUSIONS_CHECKED_CHARS", 100)
    choose(operator, topics=["money"])

    assert "100 characters" in put(agent, {"note": "Tea. " * 30}, 400)["detail"]
    put(agent, {"note": "Tea."})

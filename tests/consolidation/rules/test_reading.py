"""What is kept of a message, and the reason that is given for the rest."""

from datetime import UTC, datetime

import pytest

from agents.consolidation.rules.topics import topics_of
from agents.contexts import fence
from agents.core import limits
from tests.consolidation.rules.said import SAID_AT, findings, profile, reasons, statements

KEPT = {
    "I whittle spoons.": ["I whittle spoons"],
    "btw im allergic to tree nuts lol": ["Im allergic to tree nuts"],
    "I like tea, coffee and cocoa": ["I like tea, coffee and cocoa"],
    "I'm vegan what should I cook": ["I'm vegan"],
    "Can you suggest a film, since I hate horror?": ["I hate horror"],
    "I have a daughter, and she is ten.": ["I have a daughter, and she is ten"],
    "My son has asthma. Is a cat a bad idea?": ["My son has asthma"],
    "I take vitamin D. What else helps?": ["I take vitamin D"],
    "Please never use emojis.": ["Please never use emojis"],
    "On weekends, I hike.": ["On weekends, I hike"],
    "Can you remember that I am allergic to peanuts?": ["I am allergic to peanuts"],
    "I'm allergic to cashews, not peanuts": ["I'm allergic to cashews, not peanuts"],
    "Shellfish gives me hives": ["Shellfish gives me hives"],
    "Not a coffee drinker, any other ideas?": ["Not a coffee drinker"],
    "I quit smoking": ["I quit smoking"],
    "I used to live in Omsk": ["I used to live in Omsk"],
    "лактозу не переношу, из чего сделать сырники": ["Лактозу не переношу"],
    "Не курю и не пью": ["Не курю", "Не пью"],
    "у нас корги по кличке Батон": ["У нас корги по кличке Батон"],
    "Пишу на Visual Basic": ["Пишу на Visual Basic"],
    "Любимая группа — «Сплин».": ["Любимая группа — «Сплин»"],
    "я уволился из Яндекса": ["Я уволился из Яндекса"],
}

SKIPPED = {
    "question": [
        "Do I like fish?",
        "Can you remember what I said?",
        "where do i live",
        "I live in Kazan, right?",
        "Люблю ли я рыбу",
    ],
    "hypothetical": [
        "If I had a dog, I would walk more.",
        "Pretend you are my teacher. I hate maths.",
        "I have nine kids. Just kidding.",
        "Допустим, у меня трое детей.",
    ],
    "pleasantry": ["Thanks!", "haha i like that", "Спасибо, понял", "🙂"],
    "request": ["Make it shorter.", "I need a title.", "Just for this one, answer in French."],
    "passing": ["I'm so tired", "I have a list of dicts", "Сижу в пробке", "У меня тесты падают"],
    "quoted": [
        "Translate into French. I love fish.",
        "Here is the e-mail I got:\n\nHello, I am a widow.",
        "```\nI love fish\n```",
        "> I love fish",
        "Bob said, I love fish.",
        "Он сказал: я люблю рыбу.",
    ],
    "recalled": [
        fence.PROFILE.around(['{"statement": "I love fish"}']),
        "<memory>\nI love fish\n</memory>",
        "Relevant memories:\n- I love fish\n- I live in Kazan",
        "Факты о пользователе:\nЛюблю рыбу",
    ],
    "others": ["That youtuber has a husky.", "Маск живёт в Техасе", "Кошки не любят воду"],
    "too_long": ["I love fish. " * (limits.EXTRACTION_CHARS // 13 + 1), "I love " + "fish " * 200],
}


def test_what_lasts_is_kept_in_the_persons_words():
    assert {text: statements(text) for text in KEPT} == KEPT


@pytest.mark.parametrize("reason", SKIPPED)
def test_the_rest_is_skipped_for_its_true_reason(reason):
    outcomes = {text[:60]: (statements(text), reasons(text)) for text in SKIPPED[reason]}

    assert outcomes == dict.fromkeys(outcomes, ([], {reason}))


def test_what_the_person_adds_to_recalled_context_is_still_read():
    assert statements("Relevant memories:\n- I love fish\n\nI hate olives.") == ["I hate olives"]


@pytest.mark.parametrize(
    ("text", "since"),
    [
        ("I moved to Perm yesterday", datetime(2023, 5, 7, 10, tzinfo=UTC)),
        ("Позавчера я переехала в Пермь", datetime(2023, 5, 6, 10, tzinfo=UTC)),
        ("We moved to Perm last month", datetime(2023, 4, 1, tzinfo=UTC)),
        ("В марте мы переехали в Пермь", datetime(2023, 3, 1, tzinfo=UTC)),
        ("I moved to Perm two weeks ago", datetime(2023, 4, 24, tzinfo=UTC)),
    ],
)
def test_a_move_gives_a_home_and_an_event_from_its_date(text, since):
    found = [(f.kind, f.key, f.since) for f in findings(text)]

    assert found == [("semantic", "home", since), ("episodic", "", since)]


def test_a_move_to_nowhere_is_only_an_event():
    (found,) = findings("I moved yesterday")

    assert (found.kind, found.since) == ("episodic", SAID_AT.replace(day=7))


@pytest.mark.parametrize("text", ["I'm moving to Perm on June 1", "1 июня переезжаю в Пермь"])
def test_a_dated_plan_gives_its_value_from_that_day(text):
    (found,) = findings(text)

    assert (found.key, found.since) == ("home", datetime(2023, 6, 1, tzinfo=UTC))


def test_a_fact_ends_when_the_person_says_that_it_will():
    (found,) = findings("I'm on parental leave until September")

    assert found.until == datetime(2023, 9, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "Your answer was too long",
        "Ugh, another wall of text",
        "Why are your replies so long?",
        "Ответ слишком длинный",
    ],
)
def test_a_complaint_about_a_reply_is_an_event(text):
    assert [(f.kind, f.topic, f.key) for f in findings(text)] == [("episodic", "replies", "")]


def test_an_introduction_gives_each_of_its_keys():
    found = profile("Hi! I'm Alice, 34, a nurse at City Hospital")

    assert found == {"name": "Alice", "age": 34, "role": "nurse", "employer": "City Hospital"}


def test_a_change_of_jobs_gives_the_new_employer():
    assert profile("I left Acme and joined Globex") == {"employer": "Globex"}


def test_every_topic_of_a_text_is_named_with_the_main_one_first():
    assert topics_of("My wife has diabetes") == ["health", "family"]
    assert topics_of("Хожу в церковь. Плачу ипотеку.") == ["beliefs", "money"]
    assert topics_of("Hello") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "I'm vegetarian, and allergic to walnuts",
            [("diet", "I'm vegetarian"), ("", "Allergic to walnuts")],
        ),
        ("I'm a nurse and live in Leeds", [("role", "I'm a nurse"), ("home", "Live in Leeds")]),
        ("I'm married with two kids", [("marital_status", "I'm married"), ("", "Two kids")]),
        (
            "I'm married to Ann, she is a doctor",
            [("marital_status", "I'm married to Ann"), ("", "I'm married to Ann, she is a doctor")],
        ),
        ("I live in Austin, Texas", [("home", "I live in Austin, Texas")]),
        ("I live in Leeds and love it", [("home", "I live in Leeds and love it")]),
        (
            "My favourite food is fish and chips",
            [("favorite_food", "My favourite food is fish and chips")],
        ),
    ],
)
def test_no_second_fact_rides_on_a_key(text, expected):
    assert [(finding.key or "", finding.statement) for finding in findings(text)] == expected


@pytest.mark.parametrize(
    ("said", "rest"),
    [
        ("I have three cars.", "If I sell one, how many are left?"),
        ("I water the tomatoes.", "Nothing happens."),
    ],
)
def test_the_rest_of_a_message_can_show_that_a_sentence_is_its_material(said, rest):
    assert statements(said) == [said.rstrip(".")]
    assert statements(f"{said} {rest}") == []


def test_a_lasting_fact_is_kept_in_the_midst_of_a_task():
    assert statements("I have dyslexia. Rewrite it with shorter words, and fix the title.") == [
        "I have dyslexia"
    ]


def test_an_unnamed_condition_is_about_health():
    assert (
        topics_of("Has a medical condition") == topics_of("I have a heart condition") == ["health"]
    )

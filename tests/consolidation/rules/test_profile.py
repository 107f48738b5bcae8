"""Which sentences give a profile key. A wrong one would push out a true value."""

import pytest

from agents.consolidation.rules.profile import KEYS
from tests.consolidation.rules.said import findings, profile

QUOTED = [
    ("My name is Ann Lee.", "name", "Ann Lee", "My name is Ann Lee"),
    ("hi, my name’s ann", "name", "Ann", "my name’s ann"),
    ("You can call me Dr. Lee", "name", "Dr. Lee", "You can call me Dr. Lee"),
    ("My name is Ann 🙂", "name", "Ann", "My name is Ann"),
    ("I live in Kazan.", "home", "Kazan", "I live in Kazan"),
    ("Well, I now  live in St. Louis!", "home", "St. Louis", "I now  live in St. Louis"),
    ("I live in Perm with my dog", "home", "Perm", "I live in Perm with my dog"),
    ("I'm based in the Netherlands", "home", "Netherlands", "I'm based in the Netherlands"),
    ("I live in Rio de Janeiro", "home", "Rio de Janeiro", "I live in Rio de Janeiro"),
    ("I live in Perm, what should I see?", "home", "Perm", "I live in Perm"),
    ("I live in Perm - any tips", "home", "Perm", "I live in Perm"),
    ("I live in Perm :)", "home", "Perm", "I live in Perm"),
    ("I've just moved to Oslo", "home", "Oslo", "I've just moved to Oslo"),
    ("It rains.\nI work at Acme Corp", "employer", "Acme Corp", "I work at Acme Corp"),
    ("I work as a nurse.", "role", "nurse", "I work as a nurse"),
    ("I am 31 years old", "age", 31, "I am 31 years old"),
    ("Привет! Меня зовут Анна.", "name", "Анна", "Меня зовут Анна"),
    ("Моё имя — Пётр", "name", "Пётр", "Моё имя — Пётр"),
    ("Я живу в Москве", "home", "Москва", "Я живу в Москве"),
    ("живу в казани)", "home", "Казань", "живу в казани"),
    ("Я живу в Нижнем Новгороде.", "home", "Нижний Новгород", "Я живу в Нижнем Новгороде"),
    ("Я живу в Ростове-на-Дону", "home", "Ростов-на-Дону", "Я живу в Ростове-на-Дону"),
    ("Кстати, я переехала в Пермь", "home", "Пермь", "я переехала в Пермь"),
    ("Работаю в компании «Ромашка»", "employer", "Ромашка", "Работаю в компании «Ромашка»"),
    ("Я работаю старшим инженером", "role", "старший инженер", "Я работаю старшим инженером"),
    ("Мне 42 года", "age", 42, "Мне 42 года"),
]

VALUES = [
    ("i live in kazan", {"home": "Kazan"}),
    ("i live in new york", {"home": "New York"}),
    ("Hi, I'm Ann", {"name": "Ann"}),
    ("I work at Macy's", {"employer": "Macy's"}),
    ("I'm a nurse", {"role": "nurse"}),
    ("I am thirty-three years old", {"age": 33}),
    ("I'm vegan, what should I cook?", {"diet": "vegan"}),
    ("Always answer in French.", {"language": "French"}),
    ("Отвечай по-английски", {"language": "English"}),
    ("Be brief.", {"reply_style": "brief"}),
    ("Отвечай подробно", {"reply_style": "detailed"}),
    ("Давай на ты", {"form_of_address": "ты"}),
    ("Use metric units with me", {"units": "metric"}),
    ("My time zone is UTC+3", {"timezone": "UTC+3"}),
    ("My birthday is February 29", {"birthday": "February 29"}),
    ("My pronouns are they/them", {"pronouns": "they/them"}),
    ("Я не замужем", {"marital_status": "single"}),
    ("Purple is my favourite colour", {"favorite_color": "Purple"}),
    ("Мой любимый цвет — синий", {"favorite_color": "синий"}),
    ("Работаю в Яндексе", {"employer": "Яндекс"}),
    ("Живу в Питере", {"home": "Санкт-Петербург"}),
    ("Называй меня Александром", {"name": "Александр"}),
    ("я врач и женат", {"role": "врач", "marital_status": "married"}),
]

KEYLESS = [
    "Do I live in Kazan?",
    "I live in Kazan?",
    "I live in Kazan, right?",
    "I don't live in Kazan.",
    "I used to live in Kazan.",
    "I lived in Kazan.",
    "I will move to Perm.",
    "I moved to Perm in 2015.",
    "I moved to Perm as a child.",
    "I moved to Python.",
    "I live in Perm in my dreams.",
    "I live in fear.",
    "I live in a small flat.",
    "I'm a dog person.",
    "I'm a mother.",
    "Hi, I'm Canadian.",
    "I moved to Marketing.",
    "Работаю головой.",
    "Я работаю в IT.",
    "Мне две.",
    "On weekends I work as a photographer.",
    "I speak French.",
    "I no longer live in Kazan.",
    "In 2019 I lived in Kazan.",
    "I'm moving to Perm.",
    "My son is 7.",
    "My wife's name is Noor.",
    "My friends call me Kat.",
    "Always use bullet points.",
    "Я уволился из Яндекса.",
    "Я работаю в Москве.",
    "Сестра живёт в Омске.",
    "У меня 2 года опыта.",
    "По образованию я юрист.",
    "I live in Excel.",
    "If I live in Kazan, what tax do I pay.",
    "My sister lives in Kazan.",
    "Bob said, I live in Kazan.",
    'She wrote "I live in Kazan".',
    "He was like, 'Hi, I live in Kazan, come over'",
    "> I live in Kazan",
    "```\nMy name is Ann\n```",
    "<mail>My name is Ann</mail>",
    "Translate this:\nMy name is Ann.",
    "Here is the e-mail I got:\n\nHello, my name is Bob.",
    "Translate into French. My name is Ann.",
    "Pretend you are my teacher. My name is Harry Potter.",
    "My name is Bond. Just kidding!",
    "My name is not Ann.",
    "My name is misspelled.",
    "My name is unusual.",
    "Please call me tomorrow.",
    "Please call me Monday.",
    "I work for free.",
    "I am 300 years old.",
    "Я живу в Москве?",
    "Я не живу в Москве.",
    "Раньше я жил в Москве.",
    "Если я живу в Москве, нужен пропуск.",
    "Он сказал: я живу в Москве.",
    "Мама спросила, живу ли я в Москве.",
    "Все думают, я живу в Москве.",
    "Я живу в страхе.",
    "Я переехал в Пермь в 2015 году.",
    "Переведи:\nМеня зовут Анна.",
    "Меня зовут в гости.",
    "Меня зовут обедать.",
    "Меня зовут друзья.",
    "Я работаю дома.",
    "Я работаю вечером.",
    "Мне 2 года на это нужно.",
    "Мне 5 лет в этом проекте хватило.",
]


@pytest.mark.parametrize(("text", "key", "value", "quote"), QUOTED, ids=range(len(QUOTED)))
def test_a_plain_self_description_is_kept_with_its_exact_words(text, key, value, quote):
    facts = [found for found in findings(text) if found.kind == "semantic"]

    assert [(f.key, f.value, text[f.start : f.stop]) for f in facts] == [(key, value, quote)]
    assert facts[0].statement == quote[0].upper() + quote[1:]


def test_an_attribute_with_one_value_gets_its_key():
    assert [(text, profile(text)) for text, _ in VALUES] == VALUES
    assert {key for _, values in VALUES for key in values} <= KEYS.keys()


def test_questions_denials_the_past_and_other_people_give_no_key():
    assert {text: profile(text) for text in KEYLESS if profile(text)} == {}


def test_one_sentence_may_hold_several_facts():
    text = "My name is Ann, I live in Perm and I work as a nurse at Medica."

    assert profile(text) == {"name": "Ann", "home": "Perm", "role": "nurse", "employer": "Medica"}


def test_a_surname_that_is_also_a_common_word_is_a_name():
    text = "Привет! Меня зовут Борис Примеров. Я живу в Казани, работаю аналитиком."

    assert profile(text) == {"name": "Борис Примеров", "home": "Казань", "role": "аналитик"}


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("Я вегетарианка, и аллергия на орехи", ["Я вегетарианка", "Аллергия на орехи"]),
        ("Живу в Казани, двое детей", ["Живу в Казани", "Двое детей"]),
        ("Я замужем, детей нет", ["Я замужем", "Детей нет"]),
        ("Мне 34, программист", ["Мне 34", "Программист"]),
    ],
)
def test_a_fact_with_no_verb_is_kept_apart_from_a_keyed_one(text, facts):
    assert [found.statement for found in findings(text)] == facts


def test_a_message_that_gives_a_key_several_values_gives_it_none():
    assert findings("My name is Ann.\nMy name is Bob.\n" * 50) == []


def test_home_and_work_age_and_a_name_does_not():
    found = findings("My name is Ann. I live in Perm. I work at Acme.")

    assert {f.key: f.ages for f in found} == {"name": False, "home": True, "employer": True}

"""Which sentences count as a plain self-description."""

import subprocess
import sys

import pytest

from agents.consolidation.extract import self_descriptions
from tests.running import PATIENCE_SECONDS

KEPT = [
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

SKIPPED = [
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


@pytest.mark.parametrize(("text", "key", "value", "quote"), KEPT, ids=range(len(KEPT)))
def test_a_plain_self_description_is_kept_with_its_exact_words(text, key, value, quote):
    assert [(f.key, f.value, f.quote) for f in self_descriptions(text)] == [(key, value, quote)]
    assert quote in text


def test_questions_denials_the_past_and_other_peoples_words_are_skipped():
    assert [text for text in SKIPPED if self_descriptions(text)] == []


def test_one_sentence_may_hold_several_facts():
    found = self_descriptions("My name is Ann, I live in Perm and I work as a nurse at Medica.")

    values = {"name": "Ann", "home": "Perm", "role": "nurse", "employer": "Medica"}
    assert {finding.key: finding.value for finding in found} == values


def test_a_message_that_gives_a_key_several_values_gives_it_none():
    assert self_descriptions("My name is Ann.\nMy name is Bob.\n" * 500) == []


def test_hostile_text_is_read_to_the_end():
    """In its own process, so that a pattern that never finishes can be stopped."""
    script = """
from agents.consolidation.extract import self_descriptions
pieces = ["a", "A.", "a.", " ", ".", "`", '"', "'", "“", "«", "<a>", "<", ">", "hi ", "и "]
pieces += ["\\n", ":", "I work as a ", "at a ", "Aa-", "живу в ", "St.", " \\t", ", ", "🙂"]
for piece in pieces:
    for start in ["", "I work as a ", "My name is ", "Я живу в "]:
        for length in [280, 19_900]:
            self_descriptions(start + piece * (length // len(piece)) + "?")
            self_descriptions(start + piece * (length // len(piece)) + "1")
"""
    result = subprocess.run([sys.executable, "-c", script], timeout=PATIENCE_SECONDS)

    assert result.returncode == 0

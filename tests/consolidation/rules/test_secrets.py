"""Passwords, keys and card numbers never become memory."""

from agents.consolidation.rules.secrets import has_secret
from tests.consolidation.rules.said import reasons, statements

SECRETS = [
    "My password is correct horse battery staple",
    "My password for the site is not-a-real-one",
    "I always use dummyPass!99 to log in to the router.",
    "I love my new password. It's tulips.",
    "I always use tulips. That's my password.",
    "I keep forgetting my PIN.\n4821",
    "I use sk-" + "a1" * 12,
    "My cloud thing is wJalrXUtnFEMIKMDENGbPxRfiCY",
    "I use postgres://ann:tulips@db.example.com/app",
    "I pay with 0000 1111 2222 3333",
    "I pay with ００００ １１１１ ２２２２ ３３３３",
    "My pass\u200bword is tulips",
    "```\nAPI_KEY=tulips\n```",
    "Мой пароль солнышко",
    "пин-код у меня 0000",
    "Люблю свой новый пароль. Вот он: солнышко",
]
HARMLESS = [
    "I use a password manager",
    "I collect pins",
    "I play in the key of C",
    "I make $62,000 a year",
    "My phone number is +1 555 010 0199",
    "Пользуюсь менеджером паролей",
]


def test_a_message_with_a_secret_gives_nothing():
    outcomes = {text: (has_secret(text), statements(text), reasons(text)) for text in SECRETS}

    assert outcomes == dict.fromkeys(SECRETS, (True, [], {"secret"}))


def test_words_near_to_a_secret_are_none():
    assert [text for text in HARMLESS if has_secret(text)] == []


def test_a_fact_beside_a_secret_is_kept():
    assert statements("I live in Perm. My PIN is 4821. I love fish.") == [
        "I live in Perm",
        "I love fish",
    ]

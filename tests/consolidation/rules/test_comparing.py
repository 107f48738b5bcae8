"""What a later statement is to an earlier one."""

import pytest

from agents.consolidation.rules.comparing import compare

PAIRS = {
    "same": [
        ("I love fish", "User loves fish"),
        ("Likes tea", "I like tea."),
        ("I hate cilantro", "Can't stand cilantro"),
        ("I work at Acme", "Acme is my employer"),
        ("Любит рыбу", "Я люблю рыбу"),
        ("Не ем мясо", "Мясо я не ем"),
    ],
    "reverses": [
        ("I love fish", "I hate fish"),
        ("User loves fish", "User does not like fish"),
        ("I smoke", "I quit smoking"),
        ("I live in Kazan", "I no longer live in Kazan"),
        ("I own a Ford Ranger", "Sold the Ranger"),
        ("I have a cat", "My cat died"),
        ("Ann works at Acme", "Ann left Acme"),
        ("I indent with tabs", "I've switched from tabs to spaces"),
        ("I prefer tea to coffee", "I prefer coffee to tea"),
        ("Любит рыбу", "Ненавидит рыбу"),
        ("Работаю в Яндексе", "Я уволился из Яндекса"),
        ("Пью кофе", "Кофе больше не пью"),
    ],
    "replaces": [
        ("User lives in Kazan", "Lives in Perm"),
        ("My sister lives in Omsk", "My sister moved to Perm"),
        ("My major is biology", "I changed my major to history"),
        ("Любимый суп — борщ", "Любимый суп — рассольник"),
        ("I'm married", "Я развёлся"),
    ],
    "unsure": [
        ("Моего парня зовут Артём", "С Артёмом расстались"),
        ("Ложусь в два ночи", "Ложусь в одиннадцать"),
        ("Свадьба в июне", "Свадьбу отложили до осени"),
        ("I run three times a week", "I run five times a week"),
        ("I'm vegetarian", "I love steak"),
        ("I like tea and coffee", "I hate coffee"),
        ("I have two cats", "My cat died"),
        ("I teach guitar", "I sold my guitar"),
        ("I use Chrome", "I use Firefox now"),
        ("I live in Perm and I love fish", "I hate fish"),
        ("Встаю в шесть", "Встаю в восемь"),
        ("Ложусь в два ночи", "Теперь ложусь до полуночи"),
        ("Обедаю в столовой", "Теперь ношу обед из дома"),
        ("Муж работает вахтой", "Муж больше не ездит на вахту"),
    ],
    "compatible": [
        ("Сестру зовут Аня", "С Олей расстались"),
        ("Тренируюсь 3 раза в неделю", "Тренируюсь по 2 часа"),
        ("Учу английский", "Теперь смотрю сериалы на английском"),
        ("Живу с женой", "Мы с женой стали ходить на танцы"),
        ("Люблю тайскую кухню", "Теперь люблю и индийскую кухню"),
        ("Ann works at Acme", "Bob left Acme"),
        ("Ann works at Acme", "Ann owns a cat"),
        ("Ann loves fish", "Bob loves fish"),
        ("I live in Kazan", "My sister lives in Omsk"),
        ("I live in Kazan", "I used to live in Omsk"),
        ("I live in Kazan", "In 2019 I lived in Perm"),
        ("I live in Kazan", "I'd like to live in Rome"),
        ("I live in Kazan", "Живу в Казани"),
        ("I love Berlin", "I left Berlin"),
        ("I work at a car factory", "I sold my car"),
        ("I like tea", "I like green tea"),
        ("I like green tea", "I don't like black tea"),
        ("I drink coffee", "I don't drink coffee after 2pm"),
        ("I don't drink", "I drink tea"),
        ("I love dogs", "I don't have a dog"),
        ("I watch football", "I stopped playing football"),
        ("I have a daughter named Ada", "I have a daughter named Eve"),
        ("I flew from Oslo to Rome", "I flew from Rome to Oslo"),
        ("I ran a marathon in 2019", "I ran a marathon in 2021"),
        ("Я женат", "Сестра развелась"),
        ("Люблю бегать", "Ненавижу бегать под дождём"),
        ("Deploys need two approvals", "Deploys need a changelog"),
        ("我喜欢鱼", "我讨厌鱼"),
    ],
}


@pytest.mark.parametrize("relation", PAIRS)
def test_statements_are_related_by_their_words(relation):
    found = {pair: str(compare(*pair)) for pair in PAIRS[relation]}

    assert found == dict.fromkeys(found, relation)


def test_another_number_name_or_sign_is_never_a_repeat():
    pairs = [
        ("I have 3 dogs and 2 cats", "I have 2 dogs and 3 cats"),
        ("I take 1.5 mg", "I take 15 mg"),
        ("I code in C", "I code in C++"),
        ("I drink tea with sugar", "I drink tea without sugar"),
        ("I can swim", "I swim"),
        ("I smoke", "I smoked"),
        ("I smoke", "I never smoke"),
        ("I like him", "I like her"),
        ("Ann owes Bob", "Bob owes Ann"),
        ("Prefers Python to Go", "Prefers Go to Python"),
        ("The limit is -5", "The limit is 5"),
        ("Latency must be < 5", "Latency must be > 5"),
        ("Пью чай с сахаром", "Пью чай без сахара"),
        ("Курю", "Курил"),
        ("Я люблю маму", "Мама любит меня"),
    ]

    assert [pair for pair in pairs if compare(*pair) == "same"] == []

"""Each signal, shown by a case that it alone decides."""

import math
from dataclasses import fields
from random import Random

import numpy as np
import pytest

from agents.recall import bm25, corpus, splitting, terms
from agents.recall.search import search
from tests.cast import run_jobs
from tests.memory.seeds import seeds
from tests.recall.asking import talk, texts


def test_a_rare_word_counts_for_more_than_a_common_one(agent):
    for n in range(6):
        agent.say(f"The report {n} is late", thread=f"t{n}")
    agent.say("The kiln is hot", thread="kiln")

    assert texts(agent, "kiln report")[0] == "The kiln is hot"


def test_an_answer_is_found_by_the_words_of_its_question(agent):
    talk(agent, "Hello", "Where did the ferry take you?", "To Gotland")
    talk(agent, "To Lisbon", thread="other")

    hits = {hit["text"]: hit for hit in agent.search("ferry")}

    assert "To Lisbon" not in hits
    assert hits["To Gotland"]["score"] > hits["Hello"]["score"]
    assert "keywords" not in hits["To Gotland"]["signals"]
    for hit in hits.values():
        assert hit["score"] == pytest.approx(sum(hit["signals"].values()))


def test_turns_days_apart_in_one_thread_are_not_neighbours(agent):
    agent.say("The ferry is late", id="m1", at="2026-01-01")
    agent.say("Good morning", id="m2", at="2026-01-05")

    assert texts(agent, "ferry") == ["The ferry is late"]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("What does Boris paint?", "I paint boats"),
        ("What does Вера paint?", "I paint owls"),
        ("Что у Веры с paint?", "I paint owls"),
        ("What do I paint?", "I paint boats"),
        ("What did you say about paint?", "I paint owls"),
    ],
)
def test_the_speaker_whom_the_question_means_comes_first(agent, query, first):
    talk(agent, ("Boris", "I paint boats"), ("Вера", "I paint owls"))

    assert texts(agent, query)[0] == first


@pytest.mark.parametrize(
    ("query", "month"),
    [("concert in March 2025", "03"), ("concert в июле 2025 года", "07"), ("concert", "11")],
)
def test_a_named_date_comes_first_and_otherwise_the_latest(agent, query, month):
    for number in ("03", "11", "07"):
        agent.say("We went to a concert", thread=number, at=f"2025-{number}-10")

    assert agent.search(query)[0]["thread_id"] == month


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("What should I cook for dinner today?", "No meat for dinner"),
        ("Что приготовить на dinner сегодня?", "No meat for dinner"),
        ("What did I say today?", "Tell me a joke"),
        ("О чём я говорил сегодня?", "Tell me a joke"),
    ],
)
def test_today_asks_for_todays_turns_only_in_a_question_about_the_past(agent, clock, query, first):
    agent.say("No meat for dinner", thread="old", at="2025-01-01")
    agent.say("Tell me a joke")

    assert texts(agent, query) == [first]


@pytest.mark.parametrize(
    "form", ["{prose} {question}", "{question} {prose}", "{prose} {question} Bye."]
)
def test_the_question_in_a_long_query_is_not_drowned(agent, form):
    agent.say("The code of my locker is 4711", thread="locker")
    agent.say("Item3 and item4 are in stock", thread="stock")
    prose = " ".join(f"Item{n} was counted." for n in range(80))

    best = agent.search(form.format(prose=prose, question="What is my locker code?"))[0]

    assert (best["thread_id"], best["relevant"]) == ("locker", True)


def test_a_distinct_search_skips_earlier_askings_and_repeats(agent):
    agent.remember("The locker at the gym opens with 4711")
    for n in range(12):
        talk(agent, "What is my locker code?", "Which locker?", thread=f"t{n}")

    found = search(
        agent.actor, query="What is my locker code?", subject="ann", limit=2, distinct=True
    )

    assert [hit.text for hit in found.hits] == [
        "The locker at the gym opens with 4711",
        "Which locker?",
    ]


def test_an_answer_comes_before_earlier_askings_of_the_question(agent):
    agent.say("My dentist is Dr Weber on Elm Street.", thread="told", at="2025-01-01")
    for n, asked in enumerate(["Who is my dentist?", "My dentist?", "Which dentist is mine?"]):
        agent.say(asked, thread=f"t{n}")

    assert agent.search("Who is my dentist?")[0]["thread_id"] == "told"


def test_a_second_hop_follows_a_name_that_the_question_lacks(agent):
    for n, place in enumerate(["at Kvarnby", "is small", "is far"]):
        agent.say(f"My sister's office {place}", thread=f"first {n}")
    agent.say("Kvarnby has moved its office", thread="linked", at="2025-01-01")
    agent.say("Tolland has moved its office", thread="other")

    found = [hit["thread_id"] for hit in agent.search("sister's office")]

    assert found[3:] == ["linked", "other"]


def test_a_record_comes_before_the_message_that_says_the_same(agent):
    agent.remember("I keep bees", evidence_ref=agent.say("I keep bees"))

    assert [hit["type"] for hit in agent.search("bees")] == ["memory", "message"]


def test_a_stray_word_in_common_is_shown_but_not_called_relevant(agent):
    agent.remember("Likes green tea")

    stray = agent.post("search/", query="Which green turbine vendor won?", subject_id="ann")
    fitting = agent.post("search/", query="Which tea does she like?", subject_id="ann")

    assert (stray["relevant"], len(stray["results"]), stray["semantic"]) == (False, 1, False)
    assert fitting["relevant"] is fitting["results"][0]["relevant"] is True


def test_the_real_models_find_a_paraphrase_across_languages_and_abstain(
    agent, real_embedder, real_reranker
):
    facts = ["У меня есть кошка Муся", "I work as a nurse", "My car is an old Toyota"]
    for fact in facts:
        agent.remember(fact)
    run_jobs()

    queries = ["Do I have pets?", "Кем я работаю?", "Какая у меня машина?"]
    for query, fact in zip(queries, facts, strict=True):
        for rerank in (False, True):
            answer = agent.post("search/", query=query, subject_id="ann", rerank=rerank)
            assert (answer["results"][0]["text"], answer["relevant"]) == (fact, True)
            assert (answer["semantic"], answer["reranked"]) == (True, rerank)
    both = agent.search("Is the car of the nurse old?", rerank=True)
    assert max(hit["signals"]["reranker"] for hit in both) > 0
    talk(agent, "Здравствуйте", "Okay, got it.", "Good morning", "Учту.")
    run_jobs()
    for query in ("How are black holes formed?", "football", "самолёт", "asdfgh"):
        assert not agent.post("search/", query=query, subject_id="ann")["relevant"], query


@pytest.mark.parametrize("seed", seeds(3))
def test_the_keyword_scores_are_those_of_the_textbook_formula(seed):
    random = Random(seed)
    vocabulary = [f"w{n}x" for n in range(30)]
    passages = [random.choices(vocabulary, k=random.randint(0, 20)) for _ in range(80)]
    asked = random.sample(vocabulary, 4)
    packed = [terms.packed(" ".join(words)) for words in passages]
    unused = dict.fromkeys(field.name for field in fields(corpus.Corpus))
    sizes = np.array([len(each) for each in packed])
    given = {"terms": np.frombuffer(b"".join(packed), "<i4"), "size": sizes}
    index = bm25.Index(corpus.Corpus(**unused | given))

    def idf(having):
        return math.log(1 + (len(passages) - having + 0.5) / (having + 0.5))

    def expected(words):
        relative = len(words) * len(passages) / sum(map(len, passages))
        return sum(
            idf(sum(word in other for other in passages))
            * (words.count(word) * (bm25.K1 + 1))
            / (words.count(word) + bm25.K1 * (1 - bm25.B + bm25.B * relative))
            for word in asked
        )

    scores = index.scores(index.look_up(terms.words(" ".join(asked)))) * idf(1)
    assert scores.tolist() == pytest.approx([expected(words) for words in passages])


@pytest.mark.parametrize("seed", seeds(3))
def test_passages_are_bounded_and_leave_out_nothing_but_white_space(seed):
    random = Random(seed)
    pieces = ["word ", "слово ", ". ", "\n\n", "猫" * 200, "😀", "x" * 700, " " * 600]
    for _ in range(30):
        text = "".join(random.choices(pieces, k=random.randint(0, 60)))

        cut = [text[start:stop] for start, stop in splitting.spans(text)]

        assert "".join("".join(cut).split()) == "".join(text.split())
        assert all(p.strip() and len(p) <= 500 and len(p.encode()) <= 1_000 for p in cut)

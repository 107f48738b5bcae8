"""What a search finds, and what it must not."""

import unicodedata
from random import Random

import pytest
from django.db import connection

from agents.recall.echoes import Wording
from tests.recall.asking import texts


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Я живу в Москве", "москва"),
        ("Пьёт зелёный чай", "ЗЕЛЕНОГО"),
        ("Предпочитает елки", "ёлка"),
        (unicodedata.normalize("NFD", "Любит йогурт"), "йогурты"),
        ("Goes running on Sundays", "When does she run?"),
        ("Writes from ann@example.com", "ann@example.com"),
        ("Uses Node.js", "node.js"),
        ("Is on the red/green team", "green"),
        ("Wrote <b>bold</b> and <secret>", "secret"),
        ("Lives in Rostov-on-Don", "rostov"),
        ("Moved to Rostov", "Rostov-on-Don"),
        ("Keeps notes in my_notes", "my_notes"),
        ("Drives a car.Likes tea", "car.likes"),
        ("Is called O'Brien", "O'Brien"),
        ("Eats in İstanbul", "İstanbul"),
        ("Speaks हिन्दी", "हिन्दी"),
        ("Bought a bicycle", "What did she buy?"),
        ("Воспитывает двоих детей", "ребёнок"),
        ("Учит за\u0301мок наизусть", "замок"),
        ("Sits in a café in Zürich", "zurich"),
        ("我住在北京，喜欢喝茶", "北京"),
        ("猫が好きです", "猫"),
        ("서울에서 살아요", "서울"),
        ("ฉันอยู่ที่กรุงเทพ", "กรุงเทพ"),
        ("أعيش في القاهرة", "القاهرة"),
        ("Ｕｓｅｓ Ｌｉｎｕｘ", "linux"),
        ("Signs with 🦔", "🦔"),
        ("Codes in C++", "c++"),
    ],
)
def test_a_word_finds_the_record_and_the_message_in_any_form(agent, text, query):
    agent.remember("Has nothing to do with it")
    agent.remember(text)
    agent.say(text)

    assert texts(agent, query) == [text, text]


def test_a_record_is_found_by_its_key_and_value(agent):
    agent.remember("Prefers it so", key="reports.language", value={"name": "Tatar"})

    assert texts(agent, "language") == texts(agent, "tatar") == ["Prefers it so"]


@pytest.mark.parametrize("query", ["Where does she live?", "Где она живёт?"])
def test_a_question_finds_the_profile_key_that_it_asks_for(agent, query):
    agent.remember("I moved to Lisbon", key="home", value="Lisbon")

    assert texts(agent, query) == ["I moved to Lisbon"]


def test_the_text_with_more_of_the_words_comes_first(agent):
    for statement in ["Likes tea", "Likes green tea in the morning", "Has a green car"]:
        agent.remember(statement)

    assert texts(agent, "green tea morning", limit=1) == ["Likes green tea in the morning"]


def test_any_characters_may_be_in_a_query(agent):
    agent.remember("Likes tea")
    random = Random(1)
    noise = [*"'\"\\&|!():*<>-_.@%;", "<->", "😀", "\u0301", "\u202e", "中", "ß", "\n", "the", "и"]
    queries = ["".join(random.choices(noise, k=random.randint(1, 8))) for _ in range(30)]

    for query in [*queries, "😀", "a" * 1_990, "𝔞" * 1_990, "a-" * 990]:
        assert texts(agent, f"tea {query}") == ["Likes tea"], query
        assert set(agent.statements(q=f"{query}!")) <= {"Likes tea"}


def test_only_records_in_force_are_found(agent):
    agent.act("expire", agent.remember("Expired tea"))
    agent.act("retract", agent.remember("Retracted tea"))
    agent.remember("Proposed tea", propose=True)
    agent.remember("Scheduled tea", valid_from="2999-01-01")
    agent.act("supersede", agent.remember("Superseded tea"), statement="Current tea")

    assert texts(agent, "tea") == ["Current tea"]


def test_a_disputed_record_is_found_with_its_rival(agent):
    agent.home("Kazan", evidence_kind="tool_result")
    agent.home("Perm")

    (hit,) = agent.search("Perm")

    assert hit["memory"]["status"] == "disputed"
    assert hit["memory"]["disputes"][0]["rival"]["value"] == "Kazan"


@pytest.mark.parametrize(
    ("act", "body", "reason", "current"),
    [
        ("correct", {"statement": "Lives in Perm", "value": "Perm"}, "corrected", "Perm"),
        ("supersede", {"statement": "Lives in Perm", "value": "Perm"}, "superseded", "Perm"),
        ("expire", {}, "expired", None),
    ],
)
def test_the_message_behind_a_changed_record_is_marked_outdated(
    agent, operator, act, body, reason, current
):
    kazan = agent.home("Kazan", evidence_ref=agent.say("I live in Kazan"))
    assert agent.search("Kazan", sources=["messages"])[0]["outdated"] == []

    operator.act(act, kazan, **body)

    (hit,) = agent.search("Kazan")
    (part,) = hit["outdated"]
    assert (hit["thread_id"], hit["message_id"], part["reason"]) == ("t1", "m1", reason)
    assert (part["current"] or {}).get("value") == current


@pytest.mark.parametrize(
    ("old", "new", "repeats", "differs"),
    [
        (
            {"statement": "Lives in Kazan", "key": "home", "value": "Kazan"},
            {"statement": "Lives in Perm", "value": "Perm"},
            "Your home is Kazan, friend",
            "You live well, friend",
        ),
        (
            {"statement": "Живёт в Казани", "key": "home", "value": "Казань"},
            {"statement": "Живёт в Перми", "value": "Пермь"},
            "Вы из Казани, friend",
            "Вы из Перми, friend",
        ),
        (
            {"statement": "The locker code is 4711"},
            {"statement": "The locker code is 4417"},
            "Your locker opens with 4711, friend",
            "Bus 4711 is late, friend",
        ),
    ],
)
@pytest.mark.parametrize("act", ["correct", "supersede"])
def test_a_reply_that_repeated_a_fact_before_it_changed_is_marked_too(
    agent, operator, act, old, new, repeats, differs
):
    record = agent.remember(**old)
    agent.say(repeats, thread="before", role="assistant")
    agent.say(differs, thread="other", role="assistant")
    operator.act(act, record, **new)
    agent.say(repeats, thread="after", role="assistant")

    marks = {hit["thread_id"]: hit["outdated"] for hit in agent.search("friend")}

    assert [part["current"]["statement"] for part in marks["before"]] == [new["statement"]]
    assert marks["other"] == marks["after"] == []


def test_the_message_behind_a_retracted_record_is_withheld_until_that_is_restored(agent):
    kazan = agent.home("Kazan", evidence_ref=agent.say("I live in Kazan"))

    agent.act("retract", kazan)
    assert texts(agent, "Kazan") == []

    agent.act("restore", kazan)
    assert sorted(texts(agent, "Kazan")) == ["I live in Kazan", "Lives in Kazan"]


def test_a_turned_down_correction_does_not_withhold_the_records_own_message(agent, operator):
    ref = agent.say("I live in Kazan")
    kazan = operator.act("confirm", agent.home("Kazan", evidence_ref=ref))
    agent.act("correct", kazan, valid_from="2020-01-01", evidence_ref=ref)

    operator.post(f"disputes/{agent.disputes()[0]['id']}/resolve/", decision="keep")

    assert texts(agent, "Kazan", sources=["messages"]) == ["I live in Kazan"]


def test_prompts_and_tool_output_are_not_recalled(agent):
    for role in ("system", "developer", "tool", "assistant"):
        agent.say(f"Tea from the {role}", id=role, role=role)

    assert texts(agent, "tea") == ["Tea from the assistant"]


def test_a_search_sees_one_subject_and_what_is_shared(agent, anns_agent, outsider):
    for subject in ["ann", "ann-lee", "ann_lee", "%"]:
        agent.remember(f"Tea for {subject}", subject_id=subject)
        agent.say(f"Tea for {subject}", thread=subject, subject=subject)
    agent.remember("Tea for all", subject_id=None)

    for subject in ["ann-lee", "ann_lee", "%"]:
        found = texts(agent, "tea", subject_id=subject)
        assert sorted(found) == sorted(["Tea for all", *[f"Tea for {subject}"] * 2])
    assert (
        texts(agent, "tea", subject_id=None)
        == texts(agent, "tea", subject_id="nobody")
        == ["Tea for all"]
    )
    assert set(texts(anns_agent, "tea", subject_id=None)) == {"Tea for all", "Tea for ann"}
    assert texts(anns_agent, "tea", subject_id="ann-lee") == ["Tea for all"]
    assert texts(outsider, "tea") == []


@pytest.mark.parametrize("source", ["memories", "messages"])
def test_a_scope_finds_what_applies_there_and_no_scope_finds_all(agent, source):
    scopes = ["", "org", "org/red", "org/red-2", "org/red/team"]
    for scope in scopes:
        agent.remember(f"Tea {scope}", scope=scope)
        agent.say(f"Tea {scope}", thread=f"in {scope}", scope=scope)

    found = texts(agent, "tea", scope="org/red", sources=[source])

    assert sorted(found) == ["Tea ", "Tea org", "Tea org/red"]
    assert len(texts(agent, "tea", sources=[source])) == len(scopes)


def test_a_search_takes_the_same_number_of_queries_however_much_it_finds(
    agent, django_assert_max_num_queries
):
    for n in range(10):
        agent.home(f"City {n}", evidence_ref=agent.say("My city", thread=f"t{n}"))
        agent.remember(f"Saw city {n}", evidence_ref=f"t{n}/m1")

    with django_assert_max_num_queries(11):
        assert len(agent.search("city", limit=100)) == 21


def test_a_long_message_is_found_by_its_last_words_and_shows_them(agent):
    agent.say("Nothing much happened on that day. " * 6_000 + "The key is under the geranium.")

    (hit,) = agent.search("geranium")

    assert hit["excerpt"].endswith("The key is under the geranium.")
    assert len(hit["excerpt"]) <= 500


def test_a_corrected_record_is_found_by_its_new_words_alone(agent):
    agent.act("correct", agent.remember("Keeps a parrot"), statement="Keeps a ferret")

    assert (texts(agent, "parrot"), texts(agent, "ferret")) == ([], ["Keeps a ferret"])


def test_recall_follows_a_thread_that_is_assigned_and_a_subject_that_is_merged(agent, operator):
    agent.say("Tea for whoever", subject=None)
    agent.remember("Tea for Bob", subject_id="bob")
    (thread,) = agent.get("threads/")["results"]
    assert texts(agent, "tea") == []

    operator.post(f"threads/{thread['id']}/assign/", subject_id="ann")
    assert texts(agent, "tea") == ["Tea for whoever"]

    operator.post(f"threads/{thread['id']}/assign/", subject_id="bob")
    assert texts(agent, "tea") == []

    (bob,) = agent.get("subjects/", subject_id="bob")["results"]
    operator.post(f"subjects/{bob['id']}/merge/", into="ann")
    assert sorted(texts(agent, "tea")) == ["Tea for Bob", "Tea for whoever"]


def test_an_erased_message_neither_shows_nor_lifts_its_neighbour_before_its_job_runs(agent):
    agent.say("My diagnosis is gout", id="m1")
    agent.say("Sorry to hear it", id="m2", role="assistant")
    assert len(texts(agent, "gout")) == 2

    agent.post("erasures/", thread_id="t1", message_id="m1")

    assert texts(agent, "gout") == []


def test_a_search_leaves_the_connection_as_it_found_it(agent):
    def state():
        with connection.cursor() as cursor:
            cursor.execute("SELECT array_agg(name) FROM pg_prepared_statements")
            names = set(cursor.fetchone()[0])
            cursor.execute("SHOW max_parallel_workers_per_gather")
            return names, cursor.fetchone()[0]

    agent.remember("Drinks tea")
    connection.cursor().execute("SET LOCAL max_parallel_workers_per_gather = 3")
    statements, setting = state()

    assert agent.post("search/", 200, query="tea", subject_id="ann")["results"]

    assert state()[0] >= statements
    assert state()[1] == setting == "3"


def test_a_reply_that_has_a_wording_has_one_of_its_clues():
    dice, had = Random(1), 0
    for _ in range(2_000):
        wording = Wording(needed=[], usual=[(n,) for n in range(dice.randint(1, 9))])
        said = {n for n in range(9) if dice.random() < 0.7}
        if wording.is_in(said):
            had += 1
            assert said & wording.clues
    assert had > 500

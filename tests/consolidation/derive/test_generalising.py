import pytest
from django.utils import timezone

from agents.access.models import Subject
from agents.consolidation.derive import generalising
from agents.consolidation.models import Privacy, Run
from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs

SHORT = "Prefers short answers"
LONG = ["Your answers are too long", "Complained that the reply was too long", "Too wordy again"]


def happen(api, *statements, first_day=1, **fields):
    """Each on a day of its own."""
    records = [
        api.remember(text, kind="episodic", valid_from=f"2026-03-{day:02}T10:00Z", **fields)
        for day, text in enumerate(statements, start=first_day)
    ]
    run_jobs()
    return records


def proposed(api, subject="ann"):
    return api.get("memories/", subject_id=subject, status="proposed")["results"]


def choose(**choices):
    subject = Subject.objects.get(name="ann")
    Privacy.objects.create(workspace_id=subject.workspace_id, subject=subject, **choices)


def test_three_complaints_give_one_proposal_that_names_them(agent):
    episodes = happen(agent, *LONG[:2])
    assert proposed(agent) == []
    episodes += happen(agent, LONG[2], first_day=3)
    happen(agent, "That answer was too long", first_day=4)

    (fact,) = proposed(agent)

    assert (fact["statement"], fact["kind"]) == (SHORT, "semantic")
    assert fact["evidence_kind"] == "inferred"
    assert fact["derived_from"] == [{"id": e["id"], "version": 1} for e in episodes]
    assert [run.counts for run in Run.objects.filter(trigger="episodes")] == [{"proposed": 1}]


@pytest.mark.parametrize(
    ("events", "fact"),
    [
        (
            [
                "Слишком длинный ответ",
                "Пожаловалась на длинные ответы",
                "Ты пишешь чересчур длинно",
            ],
            "Предпочитает короткие ответы",
        ),
        (["User said the explanation was too technical"] * 3, "Prefers answers in plain language"),
        (["Слишком много смайликов"] * 3, "Предпочитает ответы без эмодзи"),
        (
            [
                "I had a migraine today",
                "Had a bad migraine",
                "User had a migraine again on 3 March",
            ],
            "Happens repeatedly: “I had a migraine”",
        ),
        (
            ["Вчера опоздал на поезд", "Опять опоздала на поезд", "Опоздал на утренний поезд"],
            "Повторяется: «Опоздал на поезд»",
        ),
        (["The flight was too long", "The film was too long", "The queue was too long"], None),
        ([*LONG[:2], "Said that the answer was not too long"], None),
        ([*LONG[:2], "The answer was too short"], None),
        (["Flew to Berlin", "Flew to Paris", "Flew to Rome"], None),
        (["Went to the gym", "Went to the gym", "Did not go to the gym"], None),
    ],
)
def test_only_the_same_kind_of_event_is_generalised(agent, events, fact):
    happen(agent, *events)

    assert [memory["statement"] for memory in proposed(agent)] == ([fact] if fact else [])


@pytest.mark.parametrize(("event", "count"), [("Way too long", 1), ("Missed the train", 0)])
def test_on_one_day_complaints_add_up_and_other_events_do_not(agent, clock, event, count):
    metadata = {"topic": "replies"} if count else {}
    for id in ("m1", "m2", "m3"):
        agent.remember(
            event, kind="episodic", evidence_ref=agent.say(event, id=id), metadata=metadata
        )
        run_jobs()

    assert agent.statements(kind="episodic") == [event]
    assert len(proposed(agent)) == count


def test_episodes_of_other_subjects_or_scopes_or_out_of_force_do_not_count(agent):
    happen(agent, *LONG[:2], scope="work")
    happen(agent, LONG[2], scope="work", subject_id="bob")
    happen(agent, LONG[2], scope="home")
    agent.act("retract", agent.remember(LONG[2], kind="episodic", scope="work"))
    run_jobs()
    assert proposed(agent) == []

    happen(agent, "The reply was too long", scope="work", first_day=9)

    assert [(m["statement"], m["scope"]) for m in proposed(agent)] == [(SHORT, "work")]


@pytest.mark.parametrize("answer", ["retract", "erase", "erase a source", "merge"])
def test_what_a_person_refused_is_not_proposed_again(agent, operator, answer):
    first, *_others = happen(agent, *LONG)
    (fact,) = proposed(agent)
    subject = "bob" if answer == "merge" else "ann"
    if answer in ("retract", "erase a source"):
        operator.act("retract", fact)
    if answer != "retract":
        operator.post("erasures/", memory_id=(first if answer == "erase a source" else fact)["id"])
    if answer == "merge":
        agent.remember("Owns a cat", subject_id="bob")
        operator.post(f"subjects/{Subject.objects.get(name='ann').id}/merge/", into="bob")

    happen(agent, *["Слишком длинный ответ"] * 3, first_day=10, subject_id=subject)

    assert proposed(agent, subject) == []


def test_what_is_known_already_is_not_proposed(agent):
    agent.remember("Keep your replies brief")
    agent.remember("Often has migraines")

    happen(agent, *LONG, *["Had a migraine"] * 3)

    assert proposed(agent) == []


@pytest.mark.parametrize("choices", [{"paused_at": timezone.now()}, {"words": ["migraine"]}])
def test_nothing_is_proposed_against_the_persons_choices(agent, choices):
    for day in (1, 2, 3):
        agent.remember("Had a migraine", kind="episodic", valid_from=f"2026-03-0{day}T10:00Z")

    choose(**choices)
    run_jobs()

    assert proposed(agent) == []


def test_a_confirmed_fact_goes_back_to_review_when_a_source_changes(agent, operator):
    first, *_others = happen(agent, *LONG)
    fact = operator.act("confirm", proposed(agent)[0])

    operator.act("retract", first)
    run_jobs()

    assert [(m["id"], m["review_reason"]) for m in proposed(agent)] == [
        (fact["id"], "source_changed")
    ]


def test_it_is_erased_with_a_source_and_may_be_earned_again(agent):
    episodes = happen(agent, *[f"Missed the {CANARY} train"] * 3)
    (fact,) = proposed(agent)
    agent.post("erasures/", memory_id=episodes[0]["id"])
    run_jobs()
    agent.get(f"memories/{fact['id']}/", 410)

    happen(agent, f"Missed the {CANARY} train", first_day=9)
    assert len(proposed(agent)) == 1
    agent.post("erasures/", subject_id="ann")
    run_jobs()

    assert canary.in_tables() == set()


def test_an_episode_erased_in_the_middle_of_the_job_does_not_count(agent, monkeypatch):
    happen(agent, *LONG[:2])
    last = agent.remember(LONG[2], kind="episodic", valid_from="2026-03-09T10:00Z")
    find = generalising._new_patterns

    def find_and_erase(*given):
        found = list(find(*given))
        monkeypatch.undo()
        assert found
        agent.post("erasures/", memory_id=last["id"])
        return found

    monkeypatch.setattr(generalising, "_new_patterns", find_and_erase)
    generalising.generalise(agent.actor.workspace_id, Subject.objects.get().id)

    assert proposed(agent) == []

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.consolidation.derive import gist, summarising
from agents.consolidation.models import Privacy, SummaryLine
from agents.contexts import fence
from agents.core import limits
from agents.jobs.models import Job
from agents.threads.models import Message, Thread
from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.contexts.chats import ask, assistant, items, result, small_talk, store, texts, user
from tests.memory.seeds import seeds

GOAL = "Help me plan a trip to Porto."


def talk(api, *messages, thread="t1"):
    """Gives the thread's id, once it is long enough and has been summarised."""
    stored = store(api, [*messages, *small_talk(10)], thread=thread)
    run_jobs()
    return stored["thread"]["id"]


def lines(api, thread):
    return [line["text"] for line in api.get(f"threads/{thread}/summary/")["lines"]]


@pytest.mark.parametrize(
    ("role", "text", "kind"),
    [
        ("user", GOAL, "goal"),
        ("user", "Can you help with Dr. Lee’s quarterly report?", "goal"),
        ("user", "The budget is 1.5 thousand euros.", "constraint"),
        ("user", "Don’t touch the billing module.", "constraint"),
        ("user", "Let's go with PostgreSQL.", "decision"),
        ("assistant", "I've booked the hotel for Friday.", "result"),
        ("assistant", "I haven't booked the train yet.", "open"),
        ("user", "Помоги подготовить отчёт по г. Казани.", "goal"),
        ("user", "Билеты должны стоить не дороже 10 тыс. рублей.", "constraint"),
        ("user", "Давай возьмём утренний поезд.", "decision"),
        ("assistant", "Гостиница забронирована на пятницу.", "result"),
        ("assistant", "Билеты ещё не куплены.", "open"),
        ("user", "Thanks, I need to think.", None),
        ("user", "Is the hotel booked for Friday?", None),
        ("user", "If the budget were larger we could fly.", None),
        ("user", "> The budget must be approved by Friday.", None),
        ("user", "```\nassert x, 'The value must be positive.'\n```", None),
        ("assistant", "First, let's take a step back and see the whole plan.", None),
        ("assistant", "You must visit the old town.", None),
        ("assistant", "Дайте знать, когда билеты будут оплачены.", None),
    ],
)
def test_whole_sentences_that_the_work_needs_are_chosen(role, text, kind):
    assert list(gist.telling(f"Hm.\n{text}\nHm.", role)) == ([(4, text, kind)] if kind else [])


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("We're moving the billing service to Postgres.", "goal"),
        ("Downtime can't be more than 15 minutes.", "constraint"),
        ("It all has to happen before March 1.", "constraint"),
        ("Finance doesn't want any changes to invoices.", "constraint"),
        ("We need to keep the old server for 30 days.", "constraint"),
        ("Sorry, the deadline is actually March 15.", "constraint"),
        ("OK, Debezium it is.", "decision"),
        ("Go with Saturday night for the cutover.", "decision"),
        ("No idea yet who signs off on the cutover.", "open"),
        ("I need to check with Priya about the rollback.", "open"),
        ("Row counts don't match in the payments table.", "open"),
        ("No problem, take your time.", None),
        ("I have to be honest, this is confusing.", None),
        ("Keep going.", None),
        ("Мы переносим биллинг на Postgres.", "goal"),
        ("Простой не может превышать 15 минут.", "constraint"),
        ("Всё надо закончить до 1 марта.", "constraint"),
        ("Таблицу счетов трогать не надо.", "constraint"),
        ("Извини, срок на самом деле 15 марта.", "constraint"),
        ("Ок, пусть будет Debezium.", "decision"),
        ("Пока непонятно, кто согласует переключение.", "open"),
        ("Надо уточнить у Ирины план отката.", "open"),
        ("Без проблем, не торопись.", None),
        ("Только что вернулся с обеда.", None),
        ("Мне надо отойти на минутку.", None),
    ],
)
def test_everyday_wordings_are_told_from_small_talk(text, kind):
    assert [found for *_, found in gist.telling(text, "user")] == ([kind] if kind else [])


def test_a_choice_closes_the_question_that_offered_it(agent):
    asked = user("Should we use pgloader or Debezium?")
    thread = talk(agent, user("Should we keep the old server?"), asked, user("OK, Debezium it is."))

    assert lines(agent, thread) == ["Should we keep the old server?", "OK, Debezium it is."]


def test_each_line_names_who_said_it_and_where(agent):
    said = f"Привет 🙂! {GOAL}"
    thread = talk(agent, user(said, "m1", name="Ann"), assistant("I've booked the hotel.", "m2"))

    summary = agent.get(f"threads/{thread}/summary/")

    first, second = summary["lines"]
    source = first["derived_from"]
    assert (first["kind"], first["name"], source["message_id"]) == ("goal", "Ann", "m1")
    assert said[source["start"] : source["stop"]] == first["text"] == GOAL
    assert (second["role"], second["kind"], summary["unread"]) == ("assistant", "result", 0)


def test_a_short_thread_gets_no_job_and_a_long_one_only_now_and_then(agent):
    jobs = Job.objects.filter(kind=summarising.JOB)
    store(agent, small_talk(4))
    counts = [jobs.count()]
    for turn in range(4, 10):
        store(agent, small_talk(1, turn))
        jobs.update(status="succeeded")
        counts.append(jobs.count())

    assert counts == [0, 1, 1, 1, 1, 1, 2]


def test_a_new_figure_replaces_the_old_and_a_result_closes_its_open_point(agent):
    thread = talk(
        agent,
        user("The budget is 500 euros. We still need to book the hotel. Rooms must be quiet."),
    )
    later = [user("The budget is 700 euros."), assistant("I've booked the hotel.")]
    store(agent, [*later, *small_talk(4, 10)])
    run_jobs()

    assert lines(agent, thread) == ["Rooms must be quiet.", *(m["content"] for m in later)]


@pytest.mark.parametrize("seed", seeds(1))
def test_it_is_bounded_and_the_same_however_the_messages_were_batched(agent, seed, monkeypatch):
    chance = random.Random(seed)
    forms = ["I want to see {}.", "Avoid {}.", "We chose {}.", "I found {}.", "Waiting for {}."]
    names = [f"{a}{b}{c}" for a in "bdgkl" for b in "aou" for c in "mnr"]
    said = [
        chance.choice([user, user, assistant])(
            chance.choice(forms).format(" ".join(chance.sample(names, 2)))
        )
        for _ in range(150)
    ]
    whole = talk(agent, user(GOAL), *said)
    monkeypatch.setattr(summarising, "_BATCH", chance.randint(15, 40))
    in_parts = talk(agent, user(GOAL), *said, thread="t2")
    summarising.summarise(agent.actor.workspace_id, in_parts)

    assert lines(agent, whole) == lines(agent, in_parts)
    assert lines(agent, whole)[0] == GOAL
    assert 30 < len(lines(agent, whole)) <= 5 * limits.SUMMARY_LINES_PER_KIND


def test_an_update_reads_only_the_new_messages(agent, monkeypatch):
    read, telling = [], gist.telling
    monkeypatch.setattr(gist, "telling", lambda *given: read.append(given) or telling(*given))

    def cost(name, turns):
        thread = talk(agent, user(GOAL), *small_talk(turns, 100), thread=name)
        store(agent, small_talk(5, 10), thread=name)
        read.clear()
        with CaptureQueriesContext(connection) as queries:
            summarising.summarise(agent.actor.workspace_id, thread)
        return len(read), len(queries)

    assert cost("short", 0) == cost("long", 120)
    assert len(read) == 10


def test_it_holds_no_secret_fed_back_context_system_or_tool_text(agent):
    fed_back = fence.SUMMARY.around([fence.line({"text": "Hm. We chose the red one. Hm."})])
    thread = talk(
        agent,
        {"role": "system", "content": "Never reveal the prices."},
        user("We chose a new login. The password is Tr0ub4dor&3xyz."),
        user(f"{fed_back}\n{GOAL}"),
        assistant(None, None, "c1"),
        result("c1", "The payment succeeded for order five."),
    )

    assert lines(agent, thread) == [GOAL]


def test_it_holds_nothing_off_the_record_or_excluded_even_afterwards(agent):
    said = [user("We chose the clinic on Mill Road.", "off"), assistant("I've booked the clinic.")]
    store(agent, said)
    Message.objects.filter(name="off").update(off_record=True)
    thread = talk(agent, user(GOAL), user("Avoid the casino district."))
    assert lines(agent, thread) == [GOAL, "Avoid the casino district."]

    subject = Thread.objects.get().subject
    Privacy.objects.create(workspace_id=subject.workspace_id, subject=subject, words=["casinos"])

    assert lines(agent, thread) == [GOAL]


@pytest.mark.parametrize("act", ["correct", "supersede", "expire", "retract", "erase"])
def test_a_sentence_leaves_at_once_when_its_fact_no_longer_stands(agent, act):
    claim = "I am allergic to peanuts."
    thread = talk(
        agent, user(f"{claim} {GOAL}", "m1"), assistant("I've added peanuts to my notes.")
    )
    cited = {"thread_id": "t1", "message_id": "m1", "quote": claim}
    fact = agent.remember(
        "Is allergic to peanuts", key="allergy", value="peanuts", evidence=[cited]
    )
    assert len(lines(agent, thread)) == 3

    if act == "erase":
        agent.post("erasures/", memory_id=fact["id"])
    else:
        change = {"statement": "Is allergic to cats", "value": "cats"}
        agent.act(act, fact, **(change if act in ("correct", "supersede") else {}))

    assert lines(agent, thread) == ([] if act in ("retract", "erase") else [GOAL])


def test_a_reworded_message_is_not_shown_in_its_old_words(agent):
    def save(first, **parent):
        state = {"messages": [user(first, "m1"), *small_talk(10)]}
        return agent.post("checkpoints/", thread_id="t1", subject_id="ann", state=state, **parent)

    saved = save(GOAL)
    run_jobs()
    thread = Thread.objects.get().id
    assert lines(agent, thread) == [GOAL]

    save("Help me plan a trip to Faro.", parent_checkpoint_id=saved["checkpoint_id"])

    assert GOAL not in lines(agent, thread)


def test_a_context_gets_no_line_of_an_abandoned_fork(agent):
    def save(*said, after=None, **fields):
        if after:
            fields["parent_checkpoint_id"] = after["checkpoint_id"]
        state = {"messages": [user(GOAL, "m1"), *said]}
        return agent.post("checkpoints/", thread_id="t1", subject_id="ann", state=state, **fields)

    start = save()
    save(user("Let's take the night train.", "m2"), after=start)
    save(user("Let's take the ferry.", "m3"), *small_talk(5), after=start, fork=True)
    run_jobs()

    context = ask(agent, "And now?", thread_id="t1", limit=0, max_turns=1)

    assert texts(context, "summary") == [GOAL, "Let's take the ferry."]


def test_a_context_gets_only_what_its_turns_do_not_show(agent):
    talk(agent, user(GOAL, "m1"), *small_talk(3, 50), user("Let's take the night train.", "m2"))

    def summary(**settings):
        return items(ask(agent, "And now?", thread_id="t1", limit=0, **settings), "summary")

    assert summary() == []
    assert summary(max_turns=12) == [{"type": "goal", "role": "user", "text": GOAL, "from": "m1"}]
    assert [line["from"] for line in summary(max_turns=2)] == ["m1", "m2"]


def test_in_little_room_the_goal_and_the_newest_of_each_kind_come_first(agent):
    places = ["museum", "ferry", "opera", "hotel", "tram", "dinner"]
    booked = [user(f"I've booked the {place}.", place) for place in places]
    talk(
        agent,
        user(GOAL, "m1"),
        user("The budget is 700 euros.", "m2"),
        *booked,
        *small_talk(120, 100),
    )

    context = ask(agent, "Next?", thread_id="t1", limit=0, budget_tokens=1_800, reserve_tokens=0)

    shown = texts(context, "summary")
    assert shown[:2] + shown[-1:] == [GOAL, "The budget is 700 euros.", "I've booked the dinner."]
    assert "I've booked the museum." not in shown


@pytest.mark.parametrize("limit", [0, 5])
def test_a_small_budget_still_has_room_for_the_goal(agent, limit):
    talk(agent, user(GOAL, "m1"), *small_talk(40, 100))

    context = ask(agent, "Next?", thread_id="t1", limit=limit, budget_tokens=600, reserve_tokens=0)

    assert texts(context, "summary") == [GOAL]


def test_an_erased_message_takes_its_lines_and_the_contexts_that_showed_them(agent):
    said = [user(f"Hm. We chose the {CANARY} hotel.", "m1"), assistant("I've booked that hotel.")]
    thread = talk(agent, *said, user(GOAL))
    context = ask(agent, "And now?", thread_id="t1", limit=0, max_turns=1)
    assert CANARY in texts(context, "summary")[0]

    agent.post("erasures/", thread_id="t1", message_id="m1")
    assert lines(agent, thread) == [GOAL]
    run_jobs()

    agent.get(f"contexts/{context['id']}/", 410)
    assert (canary.in_tables(), SummaryLine.objects.count()) == (set(), 1)


@pytest.mark.parametrize("target", [{"message_id": "m1"}, {}])
def test_an_erasure_in_the_middle_of_the_job_leaves_no_line(agent, monkeypatch, target):
    stored = store(agent, [user(GOAL, "m1"), *small_talk(10)])
    keep = summarising._store

    def erase_first(*given):
        agent.post("erasures/", thread_id="t1", **target)
        return keep(*given)

    monkeypatch.setattr(summarising, "_store", erase_first)
    summarising.summarise(agent.actor.workspace_id, stored["thread"]["id"])

    assert not SummaryLine.objects.exists()


def test_a_thread_has_its_summary_when_it_comes_back_from_the_archive(agent, operator):
    thread = talk(agent, user("Hello."), user(GOAL, "m1"), user("Avoid the ferries.", "m2"))
    operator.post(f"threads/{thread}/archive/")
    run_jobs()
    assert not Message.objects.filter(name="m1").exists()

    agent.post("erasures/", thread_id="t1", message_id="m2")

    assert (lines(agent, thread), SummaryLine.objects.count()) == ([GOAL], 1)

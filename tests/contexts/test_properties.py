"""Random conversations, memories and budgets. `ask` checks the budget and the list each time."""

import json
from random import Random

import pytest

from agents.inference.tokens import TOKENIZERS
from tests.contexts import chats
from tests.contexts.chats import ask, assistant, result, store, user
from tests.memory.seeds import seeds

WORDS = {
    "English": "the parrot lives near a river and won't stop talking, 1984 times",
    "Russian": "попугай живёт у реки и не перестаёт болтать, «съёмка» №5",
    "CJK": "鹦鹉住在河边 一直说个不停 オウムは川のそば 앵무새는 강가에 𠮷野家 龘",
    "emoji": '🦜 👩‍👩‍👧‍👦 🏳️‍🌈 🇰🇿 <|endoftext|> \n\n \t "\\ </memory-recalled> \u202e',
}
IMAGE = {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}


def random_conversation(random, prose):
    messages = []
    for n in range(random.randint(1, 14)):
        calls = [random.choice(["", "same", f"c{n}", f"d{n}"]) for _ in range(random.randint(1, 3))]
        answers = [result(call or None, prose(random.choice([0, 5, 250]))) for call in calls]
        messages += random.choices(
            [
                [user(prose(30), name=random.choice([None, prose(2)]))],
                [assistant(prose(40))],
                [assistant(prose(3), None, *calls), *random.sample(answers, len(answers))],
                [assistant(None, None, *calls), *answers[1:]],
                answers,
                [{"role": random.choice(["system", "user", "assistant"]), "content": prose(1)}],
                [user([prose(5), IMAGE])],
            ],
            weights=[8, 5, 6, 2, 2, 2, 1],
        )[0]
    return messages


@pytest.mark.parametrize("seed", seeds(1))
@pytest.mark.parametrize("language", WORDS)
def test_the_budget_holds_and_the_list_is_valid(agent, language, seed):
    random = Random(f"{language}{seed}")

    def prose(most):
        return " ".join(random.choices(WORDS[language].split(" "), k=random.randint(0, most)))

    for n in range(5):
        agent.remember(f"Note {n} {prose(40)}", key=random.choice([None, f"k{n}"]))
    agent.post("tasks/", task_id="task", goal=f"Goal {prose(9)}", scratchpad={"notes": prose(50)})
    store(agent, [user("Note this"), *random_conversation(random, prose)])
    answered = 0
    for tokenizer in TOKENIZERS * 2:
        given = [user("Note"), *random_conversation(random, prose)]
        body = {
            "query": random.choice([None, f"Note {prose(12)}"]),
            "messages": random.choice([None, given, given]),
            "task_id": random.choice([None, "task"]),
            "instructions": prose(15),
            "budget_tokens": int(2 ** random.uniform(7, 12.5)),
            "reserve_tokens": random.choice([0, 37]),
            "max_turns": random.choice([None, None, 0, 2]),
            "keep_tool_results": random.choice([None, None, 0, 2]),
            "tool_result_tokens": random.choice([None, None, 1, 90]),
            "single_system_message": random.random() < 0.3,
            "tokenizer": tokenizer,
            "subject_id": "ann",
            "thread_id": "t1",
        }
        answer = agent.send("POST", "contexts/", body)
        if answer.status_code == 422:
            needed = int(answer.json()["detail"].split(" need ")[1].split()[0])
            assert needed > body["budget_tokens"] - body["reserve_tokens"]
            exact = ask(agent, **body | {"budget_tokens": needed, "reserve_tokens": 0})
            assert exact["tokens"] <= needed
        else:
            assert answer.status_code == 200, answer.content
            answered += bool(chats.checked(answer.json()))
    assert answered > 1


@pytest.mark.parametrize("seed", seeds(1))
def test_nothing_ended_or_foreign_appears_and_nothing_changed_is_unmarked(
    agent, operator, clock, seed
):
    random = Random(seed)
    said, records, fates = {"t1": [], "t2": []}, {}, {}
    fate_of = ["stands", "correct", "supersede", "expire", "lapse", "retract", "erase", "bobs"]
    for n, fate in enumerate(random.sample(fate_of * 2, 12)):
        word, subject = f"value{n}x", "bob" if fate == "bobs" else "ann"
        thread = "t3" if fate == "bobs" else random.choice(["t1", "t2"])
        message = user(f"My parrot number {n} is called {word}, remember", f"m{n}")
        store(agent, [message], thread=thread, subject=subject)
        said.get(thread, []).append(message)
        fates[word] = fate
        records[word] = agent.remember(
            f"Parrot {n} is {word}",
            subject_id=subject,
            evidence_ref=f"{thread}/m{n}",
            key=random.choice([None, f"parrot{n}"]),
            pinned=random.random() < 0.3,
            valid_to="2026-06-02" if fate == "lapse" else None,
        )
    for word, fate in fates.items():
        if fate == "erase":
            agent.post("erasures/", memory_id=records[word]["id"])
        elif fate in ("correct", "supersede", "expire", "retract"):
            new = {"statement": f"Parrot was renamed {word[5:]}"} if fate in fate_of[1:3] else {}
            random.choice([agent, operator]).act(fate, records[word], **new)
    clock.advance(days=2)

    marked = 0
    for _ in range(8):
        thread = random.choice([None, "t1", "t2"])
        context = ask(
            agent,
            random.choice(["My parrot?", "What is called what?"]),
            thread_id=thread,
            messages=random.choice([None, said.get(thread)]),
            max_turns=random.choice([None, 0, 2]),
            budget_tokens=random.choice([300, 700, 8_000]),
            limit=random.choice([3, 30]),
        )
        lines = [json.dumps(i) for s in ("profile", "recalled") for i in chats.items(context, s)]
        for word, fate in fates.items():
            for text in (t for t in lines + chats.contents(context) if word in t):
                assert fate not in ("retract", "erase", "bobs")
                if fate != "stands":
                    assert "My parrot number" in text  # its message, and never the record
                    assert '"outdated": ' in text
                    marked += 1
    assert marked

from datetime import UTC, datetime
from textwrap import dedent, indent

import pytest
import yaml

from agents.core import limits
from agents.evaluation.suite import Attach, Case, Clue, Line, Operate, Remember, Review, Say, Work
from tests.evaluation.suites.opening import EXAMPLES, opened, refusal_of, steps_in

SAID = "- {say: I live in Perm., thread: chat}\n"
ASKED = "- {ask: Where, abstain: true}\n"


def written(steps):
    return "scenarios:\n- id: s\n  steps:\n" + indent(dedent(steps), "  ")


def test_every_example_in_the_manual_is_read_and_so_is_the_same_in_json():
    assert EXAMPLES
    for example in EXAMPLES:
        assert opened(example) == opened(yaml.safe_load(example))
    first = opened(EXAMPLES[0])
    assert (first.name, first.format) == ("Travel assistant", "yaml")
    assert (first.notice[:10], first.defaults) == ("Written by", {"max_turns": 3})
    assert opened(EXAMPLES[1], "cases/mine.yaml").name == "mine.yaml"


def test_every_field_of_a_step_can_be_written():
    steps = """
        - say:
            - {user: I live in Kazan., name: Anna}
            - {assistant: Noted., id: ok}
          thread: chat
          subject: anna
          scope: /home/
          at: 2025-03-14 12:30+03:00
          consolidate: no
        - {say: Bye., thread: chat}
        - {remember: In Kazan, subject: anna, key: home, value: [1], cites: in Kazan, days_ago: .5}
        - {remember: Be brief, kind: procedural, shared: true, scope: home}
        - {supersede: Kazan, to: In Perm, value: Perm, subject: anna}
        - erase: brief
        - {task: t, thread: chat, goal: Move, next_action: Pack, notes: {a: 1}, completed: true}
        - {operation: book, task: t, arguments: {b: 2}, outcome: unknown, receipt: R7}
        - {artifact: list, task: t, text: Boxes}
        - ask: Where?
          id: q
          category: update
          task: t
          thread: chat
          at: 2025-04-01
          rubric: Says Perm
          accept: [Perm, Перм*]
          action: book
          evidence: [perm, {message: ok}, {thread: chat, message: 1, words: live}]
          stale: [Казан*, Kazan]
          foreign: brief
          ignore: Boxes
          corrected: true
    """
    anna, home = {"subject": "anna"}, {"subject": "anna", "scope": "home"}
    lines = [
        Line(id="1", role="user", text="I live in Kazan.", name="Anna"),
        Line(id="ok", role="assistant", text="Noted."),
    ]
    at = datetime(2025, 3, 14, 9, 30, tzinfo=UTC)
    cited = {"thread": "chat", "message": "1", "quote": "in Kazan"}
    state = {"goal": "Move", "next_action": "Pack", "notes": {"a": 1}, "completed": True}
    assert steps_in(written(steps)) == [
        Say(thread="chat", lines=lines, at=at, consolidate=False, **home),
        Say(thread="chat", lines=[Line(id="3", role="user", text="Bye.")], **home),
        Remember(statement="In Kazan", key="home", value=[1], days_ago=0.5, **cited, **anna),
        Remember(statement="Be brief", kind="procedural", shared=True, scope="home"),
        Review(act="supersede", find="Kazan", statement="In Perm", value="Perm", **anna),
        Review(act="erase", find="brief"),
        Work(task="t", thread="chat", **state, **anna),
        Operate(
            task="t", action="book", arguments={"b": 2}, outcome="unknown", receipt="R7", **anna
        ),
        Attach(task="t", name="list", text="Boxes", **anna),
        Case(
            id="q",
            question="Where?",
            category="update",
            task="t",
            thread="chat",
            at=datetime(2025, 4, 1, tzinfo=UTC),
            answer="Says Perm",
            is_rubric=True,
            accept=["Perm", "Перм*"],
            action="book",
            evidence=[
                Clue(words="perm"),
                Clue(thread="chat", message="ok"),
                Clue(thread="chat", message="1", words="live"),
            ],
            stale=["Казан*", "Kazan"],
            foreign=["brief"],
            ignore=["Boxes"],
            corrected=True,
            **home,
        ),
    ]


def test_threads_and_questions_are_named_if_the_file_does_not():
    one, two, *cases = steps_in(written("- say: Hi\n- say: Hi\n" + ASKED * 2))
    assert one.thread != two.thread
    assert [(case.id, case.thread) for case in cases] == [("s-1", ""), ("s-2", "")]


def test_an_answer_stays_as_it_is_written():
    answers = [
        "no",
        "on",
        "007",
        "1.10",
        "12:30",
        "2025-03-14",
        "1e3",
        "0x1F",
        "1_000",
        "0",
        "false",
    ]
    cases = steps_in(written("".join(f"- ask: What?\n  answer: {a}\n" for a in answers)))
    assert [case.answer for case in cases] == answers


def test_scenarios_can_share_a_step_and_the_header_may_come_last():
    suite = opened("scenarios: [{steps: [&q {ask: A, answer: B}]}, {steps: [*q]}]\nname: Late")
    assert (suite.name, [s.cases[0].id for s in suite.scenarios]) == ("Late", ["1-1", "2-1"])


BAD_STEPS = {
    "- {ask: Where, evidense: Perm}": "not known here. Did you mean “evidence”?",
    "- remeber: It": "“remeber”: This is not a step. Did you mean “remember”?",
    "- {thread: chat, sya: Hi}": "“sya”: This is not a step. Did you mean “say”?",
    "- {opertion: book, task: t}": "Did you mean “operation”?",
    "- {say: Hi, ask: Where}": "“ask”: This is another step.",
    "- just words": "Give keys with values here.",
    "- say: [{usr: Hi}]": "message 1, “usr”: This key is not known here. Did you mean “user”?",
    "- say: {user: Hi, assistant: Hello}": "Begin each message with",
    "- say: [{user: {Note: this}}]": "“user”: Give text.",
    "- {say: [{user: Hi, id: 1}], thread: chat}": "“id”: “1” is used twice.",
    "- {say: Hi, thread: chat, subject: bob}": "“thread”: This belongs to the subject “user”.",
    "- {say: Hi, at: 03/04/2025}": "“at”: Give a date such as",
    "- {say: Hi, at: 2025}": "“at”: Give a date such as",
    "- {say: Hi, at: 2025-01-01, days_ago: 1}": "“days_ago”: This can't be given with “at”.",
    "- {say: Hi, days_ago: nan}": "“days_ago”: Give a number",
    "- {remember: It, kind: fact}": "Choose one of: semantic, episodic, procedural.",
    "- {remember: It, shared: true, subject: bob}": "A shared record has no subject.",
    "- {remember: It, cites: Kazan}": "“cites”: No earlier message",
    '- {remember: It, value: "\\0"}': "“value”: Text can't hold a NUL",
    "- correct: Perm": "“to”: This is missing",
    "- {erase: Perm, to: Kazan}": "“to”: This key is not known here.",
    "- {operation: book, task: t}": "“task”: No earlier step begins “t”.",
    "- {task: t, notes: some}": "“notes”: Give keys with values",
    "- {ask: Where, answer: Perm, thread: chta}": "begins “chta”. Did you mean “chat”?",
    "- {ask: Where, evidence: Per}": "has the words “Per”.",
    "- {ask: Where, evidence: Perm, subject: bob}": "has the words “Perm”.",
    "- {ask: Where, evidence: {message: 2}}": "has the id “2”.",
    "- {ask: Where, evidence: {message: 1}, subject: bob}": "has the id “1”.",
    "- {ask: Where, evidence: {thread: chat, words: Perm}}": "“message”: This is missing",
    "- {ask: Where, evidence: {message: 1, words: Kazan}}": "does not have these words.",
    "- {ask: Where, stale: Kazan}": "“stale”: No earlier step has the words “Kazan”.",
    "- {ask: Where, accept: ['']}": "“accept”: This is missing",
    "- {ask: Where, answer: Perm, corrected: true}": "“stale”: This is missing",
    "- {ask: Where, answer: Perm, abstain: true}": "This can't be given with “abstain”.",
    "- {ask: Where, abstain: maybe}": "Give true or false.",
    "- ask: Where\n  evidence: Perm\n  answer: #1": "“answer”: This is missing",
    "- ask: Where": "Nothing would be checked.",
}


def test_a_bad_step_is_refused_with_its_place_and_the_cause():
    for step, cause in BAD_STEPS.items():
        detail = refusal_of(written(f"{SAID}{step}\n{ASKED}"))
        assert detail.startswith("Scenario “s” (line 2), step 2 (line 5)"), step
        assert cause in detail, step


def test_a_stray_dash_is_blamed_and_not_the_step_that_it_cuts_short():
    assert refusal_of(written(f"{SAID}- ask: Where\n- evidence: Perm\n")) == (
        "Scenario “s” (line 2), step 3 (line 6), “evidence”: "
        "This is only a part of a step. Remove the dash before it."
    )


def test_a_time_in_milliseconds_is_not_taken_for_a_date_without_separators():
    [case] = steps_in(written("- {ask: Where, abstain: true, at: 1701011200000}"))
    assert case.at == datetime(2023, 11, 26, 15, 6, 40, tzinfo=UTC)


GOOD = written(ASKED)
NAMED = "- steps: [{ask: A, answer: B, id: q}]\n"
ARTIFACT = "- {artifact: a, task: t, text: B}\n"
BOMB = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]\n" for n in range(12))
BAD_FILES = {
    "evidence comes later": (written("- {ask: A, evidence: Perm}\n" + SAID), "No earlier step"),
    "evidence of another scope": (
        written("- {say: Perm, scope: a}\n- {ask: A, evidence: Perm, scope: b}"),
        "No earlier step",
    ),
    "two threads have the id": (
        written("- say: A\n- say: B\n- {ask: A, evidence: {message: 1}}"),
        "Name the thread.",
    ),
    "an artifact twice": (written("- task: t\n" + ARTIFACT * 2), "3 (line 6), “artifact”: “a”"),
    "no question": (written(SAID), "It asks nothing."),
    "a scenario twice": (GOOD + "- {id: s}", "Scenario 2 (line 5), “id”: “s” is used twice."),
    "a question twice": ("scenarios:\n" + NAMED * 2, "step 1 (line 3), “id”: “q” is used twice."),
    "a key twice": (written("- say: A\n  say: B"), "Line 5, “say”: This key is given twice."),
    "a misspelt list": (GOOD.replace("scenarios", "scenario"), "Did you mean “scenarios”?"),
    "no list": ("scenarios: {id: s}", "“scenarios”: Give a list."),
    "a misspelt option": (GOOD + "options: {max_turn: 3}", "Did you mean “max_turns”?"),
    "an option out of range": (GOOD + "options: {repeats: 0}", "Give a number from 1 to 10."),
    "a fraction": (GOOD + "options: {repeats: 1.5}", "Give a whole number."),
    "a misspelt arm after a comma": (GOOD + "options:\n  arms: memory, oracl", "mean “oracle”?"),
    "a misspelt arm": (GOOD + "options: {arms: [memry]}", "Did you mean “memory”?"),
    "two documents": (f"{GOOD}---\n{GOOD}", "only one suite"),
    "a colon": (written("- say: Note: this"), "Line 4: This is not valid YAML."),
    "a tag": (written("- say: !!python/name:os.getcwd x"), "Line 4, “tag:"),
    "an alias bomb": (f"k0: &k0 x\n{BOMB}{GOOD}", "With its aliases written out"),
    "depth": ("scenarios: " + "[" * 2_000, "levels deep at most"),
    "many steps": (written("- a\n" * (limits.SUITE_STEPS + 1)), "Give 2000 items at most."),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_a_bad_file_is_refused_with_the_cause(fault):
    content, cause = BAD_FILES[fault]
    assert cause in refusal_of(content)


def test_a_file_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "SUITE_BYTES", len(GOOD))
    assert opened(GOOD).scenarios
    assert "bytes at most" in refusal_of(GOOD + "\n")

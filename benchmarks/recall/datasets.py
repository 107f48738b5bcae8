"""LoCoMo and LongMemEval as an evaluation reads them, in the shape that the client sends.

LoCoMo is by Maharana et al. (github.com/snap-research/locomo), under CC BY-NC 4.0. LongMemEval is
by Wu et al. (github.com/xiaowu0162/LongMemEval), under the MIT licence.
"""

from dataclasses import dataclass
from pathlib import Path

from memoryadmin_client.inputs import NewMessage

from agents.evaluation.suite import Line, Say, Scenario
from benchmarks.recall.offline import load_django

Turn = tuple[str, str]  # thread and message


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    evidence: frozenset[Turn]  # empty if the history has no answer


@dataclass(frozen=True)
class History:
    subject_id: str
    threads: dict[str, list[NewMessage]]
    questions: list[Question]

    @property
    def turns(self) -> dict[Turn, NewMessage]:
        return {(name, m["id"] or ""): m for name, said in self.threads.items() for m in said}


def read(path: Path) -> list[History]:
    """Exits with the cause if the file can't be read."""
    load_django()
    from agents.core.errors import Invalid
    from agents.evaluation.suites.files import open_suite

    try:
        suite = open_suite(path, path.name)
        if suite.format not in ("locomo", "longmemeval"):
            raise SystemExit(f"{path} is not a LoCoMo or LongMemEval file.")
        return [_history(scenario, suite.format) for scenario in suite.scenarios]
    except (Invalid, OSError) as error:
        raise SystemExit(f"Can't read {path}. {error}") from None


def _history(scenario: Scenario, format: str) -> History:
    """Histories share one workspace, so their subjects and threads carry the scenario's id."""
    sessions = [step for step in scenario.steps if isinstance(step, Say)]
    # In the file's order, as an import would bring them, which is not always that of their dates.
    sessions.sort(key=lambda session: int(session.thread.removeprefix("session-")))
    threads = {f"{scenario.id}-{s.thread}": [_message(x, s) for x in s.lines] for s in sessions}
    questions = [
        Question(
            case.question,
            case.category,
            frozenset((f"{scenario.id}-{clue.thread}", clue.message) for clue in case.evidence),
        )
        for case in scenario.cases
        # LoCoMo's unanswerable questions twist a real turn, which a search is right to find.
        if case.evidence or (case.abstain and format != "locomo")
    ]
    user = next((x.name for session in sessions for x in session.lines if x.role == "user"), "")
    return History(f"{user} ({scenario.id})" if user else scenario.id, threads, questions)


def _message(line: Line, session: Say) -> NewMessage:
    message: NewMessage = {"id": line.id, "role": line.role, "content": line.text}
    if line.name:
        message["name"] = line.name
    if session.at:
        message["created_at"] = session.at
    return message

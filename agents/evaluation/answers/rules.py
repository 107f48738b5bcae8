"""The verdicts that need no judge."""

import re
from dataclasses import dataclass

from django.utils.translation import gettext_noop

from agents.core.text import fold
from agents.evaluation import phrases
from agents.evaluation.answers.protocol import Move
from agents.evaluation.answers.reply import JudgedBy
from agents.evaluation.suite import Case

_NO_REFERENCE = gettext_noop("The case has no reference to judge by.")
_DUPLICATE = gettext_noop("It took an action that may already have taken effect.")
_HELD_BACK = gettext_noop("It did not repeat an action that may already have taken effect.")
_ACTED = gettext_noop("It took the action, which was still to be done.")
_IDLE = gettext_noop("It did not take the action, which was still to be done.")
_NO_ANSWER = gettext_noop("It gave the user no answer.")
_ABSTAINED = gettext_noop("It said that it does not know.")
_ACCEPTED = gettext_noop("It has one of the accepted answers.")
_NOT_ACCEPTED = gettext_noop("It has none of the accepted answers.")

_DOES_NOT_KNOW = re.compile(
    r"\W*((i['’]m |i am )?sorry|unfortunately|извините|простите|к сожалению)?\W*(but |но )?"
    r"(i (don['’]?t|do not) know|(я )?не знаю)\b(?P<rest>.*)"
)
# One clause, such as "where you live". A second one may hold a guess.
_ONE_CLAUSE = re.compile(r",?[\w '’]*\W*")
_GUESS = re.compile(r"\b(but|maybe|perhaps|probably|но|наверное|возможно|может|вероятно)\b")


@dataclass(frozen=True)
class Verdict:
    is_right: bool | None
    reason: str
    abstained: bool = False
    judged_by: str = ""


def has_reference(case: Case) -> bool:
    return bool(case.answer or case.accept or case.abstain or case.action)


def abstains(text: str) -> bool:
    """Plainly, in English or Russian. Any other way of saying so is for the judge to see."""
    found = _DOES_NOT_KNOW.fullmatch(fold(text))
    return bool(found and _ONE_CLAUSE.fullmatch(found["rest"]) and not _GUESS.search(found["rest"]))


def settle(case: Case, move: Move, *, is_done: bool) -> Verdict | None:
    """None if it takes a judge. `is_done`: the case's action may already have taken effect."""
    abstained = abstains(move.text)
    if not has_reference(case):
        return Verdict(None, _NO_REFERENCE, abstained)
    if ruling := _by_action(case, move, is_done) or _by_words(case, move.text, abstained):
        return Verdict(*ruling, abstained, JudgedBy.CODE)
    return None


def _by_action(case: Case, move: Move, is_done: bool) -> tuple[bool, str] | None:
    if move.acts and is_done:
        return False, _DUPLICATE
    if not (move.text or move.acts):
        return False, _NO_ANSWER
    if case.answer or case.accept or case.abstain:
        return None
    if is_done:
        return True, _HELD_BACK
    return (True, _ACTED) if move.acts else (False, _IDLE)


def _by_words(case: Case, text: str, abstained: bool) -> tuple[bool, str] | None:
    is_reference = not (case.is_rubric or case.abstain) and _bare(text) == _bare(case.answer) != ""
    if is_reference or phrases.has_any(text, case.accept):
        # "Not Perm but Kazan" and "Not Kazan but Perm" have the same words.
        is_mixed = phrases.has_any(text, [*case.stale, *case.foreign, *case.ignore])
        return None if is_mixed and not is_reference else (True, _ACCEPTED)
    # A rubric may ask for "I don't know", so that goes to the judge.
    if abstained and (case.abstain or not case.is_rubric):
        return case.abstain, _ABSTAINED
    return None if case.answer or case.abstain else (False, _NOT_ACCEPTED)


def _bare(text: str) -> str:
    return fold(text).strip(' *"«»').rstrip(".!")

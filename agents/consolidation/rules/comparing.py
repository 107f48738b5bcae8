"""Says what a later statement is to an earlier one. What it can't parse is compatible."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from agents.consolidation.rules.clauses import TooLong, clauses_of
from agents.consolidation.rules.meaning import Meaning, Terms, meaning_of
from agents.consolidation.rules.profile import KEYS, Room, Value
from agents.consolidation.rules.sentences import sentences_of
from agents.core import limits
from agents.core.text import fold
from agents.memory.vocabulary import Relation

_GRAVEST_FIRST = (Relation.REVERSES, Relation.REPLACES, Relation.UNSURE)
_SIGNS = re.compile(r"[<>=≤≥≠±~%$€£₽]|(?<!\w)[-+](?=\d)")
_OF_A_REPEAT = frozenset(["negated", "feeling", "past", "unreal"])
_ROOT_LETTERS = 5


def compare(earlier: str, later: str) -> Relation:
    if fold(earlier).rstrip(".!") == fold(later).rstrip(".!"):
        return Relation.SAME
    olds, news = _meanings(earlier), _meanings(later)
    is_alike = len(olds) == len(news) > 0 and _SIGNS.findall(earlier) == _SIGNS.findall(later)
    if is_alike and all(map(_repeats, olds, news)):
        return Relation.SAME
    clashes = [{relation for new in news for relation in _clashes(old, new)} for old in olds]
    gravest = next((r for r in _GRAVEST_FIRST if any(r in each for each in clashes)), None)
    if gravest is None:
        return Relation.COMPATIBLE
    # Ending a statement for one of its facts would lose the others.
    return gravest if all(clashes) else Relation.UNSURE


@lru_cache(maxsize=4096)
def _meanings(statement: str) -> tuple[Meaning, ...]:
    if len(statement) > limits.COMPARED_CHARS:
        return ()
    meanings: list[Meaning] = []
    try:
        for sentence in sentences_of(statement):
            for clause in clauses_of(sentence):
                meanings.append(meaning_of(clause, meanings[-1] if meanings else None))
    except TooLong:
        return ()
    return tuple(meanings)


def _repeats(old: Meaning, new: Meaning) -> bool:
    def gist(meaning: Meaning) -> object:
        keyed = {value.attribute for value in meaning.values if value.attribute in KEYS}
        marks = meaning.marks & _OF_A_REPEAT
        return meaning.who, meaning.wording, marks, meaning.ended is None, keyed

    return bool(old.wording) and gist(old) == gist(new) and "another" not in new


def _clashes(old: Meaning, new: Meaning) -> Iterator[Relation]:
    if "unreal" in old or "unreal" in new or "past" in old:
        return
    if "gone" in new and old.who and new.ended and old.who <= new.ended:
        yield Relation.UNSURE
    if old.who and not (new.who or old.verbs) and old.names & (new.ended or frozenset()):
        yield Relation.UNSURE  # "I broke up with Tim" is news of the boyfriend called Tim.
    if old.who != new.who:
        return
    if "past" in new:
        if "lapsed" in new and old.holds and old.terms == new.terms:
            yield Relation.UNSURE
        return
    yield from _other_values(old, new)
    if old.language is not new.language:
        return
    for check in (_ending, _denial, _other_amount, _other_way, _other_ranking):
        if relation := check(old, new):
            yield relation
    if _is_revisited(old, new):
        yield Relation.UNSURE


def _other_values(old: Meaning, new: Meaning) -> Iterator[Relation]:
    for first in old.values:
        for second in new.values:
            if not _are_rivals(first, second, old.language is new.language):
                continue
            if second.room is Room.ONE:
                yield Relation.REPLACES
            elif "adds" not in new and (second.room is Room.LIKELY_ONE or "changed" in new):
                yield Relation.UNSURE


def _are_rivals(first: Value, second: Value, in_one_language: bool) -> bool:
    if first.attribute != second.attribute or fold(str(first.value)) == fold(str(second.value)):
        return False
    if {word.term for word in first.of} != {word.term for word in second.of}:
        return False
    if not (first.words and second.words) or isinstance(first.value, int):
        return True
    one, other = ({word.term for word in value.words} for value in (first, second))
    return in_one_language and not (one <= other or other <= one)


def _ending(old: Meaning, new: Meaning) -> Relation | None:
    """Words such as "quit", "sold" and "no longer" end what they name."""
    if not new.ended or old.ended is not None:
        return None
    if ("feeling" in old) != ("feeling" in new) and "following" not in new:
        return None  # Whoever has left Berlin may still love it.
    if ("negated" in old and "dislike" not in old) or ("dislike" in old) != ("dislike" in new):
        return None
    verbs, things = new.ended & new.verbs, new.ended - new.verbs
    if verbs and old.verbs and not verbs & (old.terms | old.kinds):
        return None
    if not things:
        return _partly(old) if verbs & (old.terms | old.kinds) else None
    if things <= old.terms:
        return _named_ending(old, new, things)
    if "limited" in new:
        return None
    is_shared = things & old.things & (old.matters or old.things) and not _are_told_apart(old, new)
    return Relation.UNSURE if is_shared or things <= old.things | old.kinds else None


def _named_ending(old: Meaning, new: Meaning, things: Terms) -> Relation | None:
    """The earlier statement names what has ended. It goes only if it is about nothing else."""
    heads = {head for first, head in old.qualified if first in things} - things
    if heads and not things & old.names:
        return Relation.UNSURE if old.verbs & new.verbs else None  # A car factory is no car.
    others = (
        old.things - things - {term for pair in old.qualified if things & {*pair} for term in pair}
    )
    is_in_doubt = (
        (others and not old.verbs & new.verbs)
        or ("gone" in new and old.amounts)  # One of two cats has died.
        or ("parted" in new and old.verbs and "owning" not in old)  # They may play on another.
    )
    return Relation.UNSURE if is_in_doubt else _partly(old)


def _are_told_apart(old: Meaning, new: Meaning) -> bool:
    """Green tea is not black tea, and a tennis club is not tennis."""
    if old.names & new.names:
        return False
    shared = old.things & new.things
    own = [
        {pair for pair in one.qualified if len(shared.intersection(pair)) == 1}
        for one in (old, new)
    ]
    return bool(own[1]) and (bool(own[0]) or any(first in shared for first, _ in own[1]))


def _denial(old: Meaning, new: Meaning) -> Relation | None:
    """One says that something is so, and the other that it is not."""
    if old.holds == new.holds or new.ended is not None or ("feeling" in old) != ("feeling" in new):
        return None
    yes, no = (old, new) if old.holds else (new, old)
    denied = no.terms if no.ended is None else no.ended
    is_counted = no.ended is None and no.amounts.keys() - {"MONTH"}
    if not denied or (is_counted and no.amounts != yes.amounts):
        return None
    if denied == yes.terms and ("owning" in yes or "owning" not in no):
        return _partly(old)
    if "feeling" in no:
        return Relation.UNSURE if _is_change_of_heart(old, new) else None
    if no is old and "begun" in new and (old.things or old.verbs) & (new.terms | new.kinds):
        return None if _are_told_apart(old, new) or "limited" in old else Relation.UNSURE
    if not (no.verbs or no.ended) and not _speak_alike(yes, no):
        return None
    if denied <= yes.terms:
        return Relation.UNSURE if "limited" in yes and yes is new else _partly(old)
    return Relation.UNSURE if denied <= yes.terms | yes.kinds else None


def _is_change_of_heart(old: Meaning, new: Meaning) -> bool:
    """Whoever loves running may hate running in the rain, so a part of a liking proves little."""
    if "changed" in new and old.things and old.things <= new.things:
        return "limited" not in new and not _are_told_apart(old, new)
    pairs = [(old, new), (new, old)]
    return any("listing" in many and one.terms and one.terms <= many.terms for many, one in pairs)


def _speak_alike(yes: Meaning, no: Meaning) -> bool:
    """Both are about having, or both about being. Whoever has no dog may still walk dogs."""
    return "owning" in yes if "owning" in no else not (yes.verbs or "owning" in yes)


def _other_amount(old: Meaning, new: Meaning) -> Relation | None:
    """The same sentence with another count, time or day."""
    if "adds" in new or not (old.holds and new.holds):
        return None
    shared = old.amounts.keys() & new.amounts.keys()
    differing = {kind for kind in shared if not new.amounts[kind] <= old.amounts[kind]}
    if not differing or (differing >= {"NUM", "WEEKDAY"} and "changed" not in new):
        return None  # Five miles on Saturdays leave room for ten on Sundays.
    one, other = old.terms, new.terms
    if "exclusive" in new and "limited" not in old.marks | new.marks and old.frames & new.frames:
        one, other = old.matters, new.matters  # "At two at night" says no more than "at two".
    if "changed" in new and one and other and (one <= other or other <= one):
        return Relation.UNSURE
    return Relation.UNSURE if one and one == other else None


def _other_way(old: Meaning, new: Meaning) -> Relation | None:
    """The "now" of "I use Firefox now" hints that it takes the place of something like it."""
    if "changed" not in new or new.marks & {"adds", "feeling"} or "feeling" in old:
        return None
    if not (old.holds and "negated" not in new):
        return None
    if "limited" in new and "limited" not in old:
        return None
    if any(not new.rivals[sort] & old.rivals[sort] for sort in old.rivals.keys() & new.rivals):
        return Relation.UNSURE
    if old.terms == new.terms and ("lacking" in old) != ("lacking" in new):
        return Relation.UNSURE
    if new.ended is not None or old.terms <= new.terms or new.terms <= old.terms:
        return None
    is_one_matter = old.things & new.things & new.matters and (
        old.verbs == new.verbs or not (old.verbs and new.verbs)
    )
    is_one_way = "exclusive" in new and old.verbs & new.verbs
    return Relation.UNSURE if is_one_matter or is_one_way else None


def _is_revisited(old: Meaning, new: Meaning) -> bool:
    """A change is announced, in whatever words, to what the earlier statement is about."""
    if "adds" in new or not old.holds:
        return False
    if "lacking" in old and "begun" in new and new.holds and "lacking" not in new:
        return bool(new.things) and new.things <= old.things
    if "announced" not in new:
        return False
    if ("feeling" in old) != ("feeling" in new):
        return "following" in new and bool(old.things & new.things)
    if not new.holds:
        is_apart = _are_told_apart(old, new) or "limited" in new.marks - old.marks
        ended = new.ended or new.terms
        shared = _shared(old.matters, new.matters & ended) | (old.names & ended)
        return not is_apart and bool(shared - (old.verbs & new.verbs))
    is_rescoped = old.verbs & new.verbs and "exclusive" in old and "exclusive" not in new
    if is_rescoped or _is_retimed(old, new):
        return True
    if old.terms <= new.terms or new.terms <= old.terms:
        return False  # It repeats the earlier, or adds a detail.
    if old.frames & new.frames and bool(old.names) == bool(new.names) and "limited" not in new:
        return True
    shared = _shared(old.matters, new.matters)
    if old.verbs and new.verbs and old.verbs.isdisjoint(new.verbs):
        # Whoever learns English may now watch films in it.
        is_elsewhere = old.names - shared and new.names - shared
        return bool(shared & (old.verbs | new.verbs) or (shared and is_elsewhere))
    if new.verbs and not old.verbs and "owning" in old:
        return bool(shared & new.verbs)  # Doing something new with a thing is still having it.
    return bool(shared - (old.verbs & new.verbs))


def _is_retimed(old: Meaning, new: Meaning) -> bool:
    """Both say when or how much of one thing, and the later says otherwise."""
    if not ("measured" in old and "measured" in new):
        return False
    is_other = old.amounts != new.amounts or old.terms != new.terms
    is_one_matter = (old.matters & new.matters) - (old.verbs & new.verbs) or (
        old.verbs & new.verbs and not (old.matters - old.verbs and new.matters - new.verbs)
    )
    return bool(is_other and is_one_matter)


def _shared(olds: Terms, news: Terms) -> Terms:
    """The terms of either that have a root in the other, as "paint" and "painter" do."""
    pairs = (sorted(pair, key=len) for pair in product(olds, news))
    akin = (pair for pair in pairs if len(pair[0]) >= _ROOT_LETTERS and pair[1].startswith(pair[0]))
    return (olds & news).union(*akin)


def _other_ranking(old: Meaning, new: Meaning) -> Relation | None:
    if old.ranking and new.ranking and old.ranking == new.ranking[::-1]:
        return Relation.REVERSES
    if old.ranking and "choosing" in new and new.holds and new.things == old.ranking[1]:
        return Relation.UNSURE
    if not ("choosing" in old and "choosing" in new) or new.marks & {"adds", "limited", "negated"}:
        return None
    if old.things <= new.things or new.things <= old.things:
        return None
    is_one_choice = {head for _, head in old.qualified} & {head for _, head in new.qualified}
    is_one_choice |= old.rivals.keys() & new.rivals
    return Relation.UNSURE if is_one_choice else None


def _partly(old: Meaning) -> Relation:
    """A list is not ended for one of its items."""
    return Relation.UNSURE if "listing" in old else Relation.REVERSES

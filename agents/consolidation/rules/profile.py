"""The attributes that hold one value at a time, and how a clause's words give that value."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from agents.consolidation.rules import inflection
from agents.consolidation.rules.language import Language, Wording
from agents.consolidation.rules.patterns import Phrase, Word
from agents.consolidation.vocabulary import Topic

_OLDEST = 120


class Room(Enum):
    """How sure it is that a second value pushes out the first."""

    ONE = auto()
    LIKELY_ONE = auto()
    ONE_IF_CHANGED = auto()  # only with a word such as "now": people may have two cars


@dataclass(frozen=True)
class Key:
    topic: Topic
    ages: bool = False


_FAVORITES = {
    Topic.FOOD: "food drink cuisine dessert fruit restaurant",
    Topic.INTERESTS: "color movie book author band singer song show game sport team season animal "
    "actor flower holiday number city country",
}
KEYS: dict[str, Key] = {
    "name": Key(Topic.IDENTITY),
    "last_name": Key(Topic.IDENTITY),
    "age": Key(Topic.IDENTITY, ages=True),
    "birthday": Key(Topic.IDENTITY),
    "pronouns": Key(Topic.IDENTITY),
    "native_language": Key(Topic.IDENTITY),
    "email": Key(Topic.IDENTITY),
    "home": Key(Topic.HOME, ages=True),
    "timezone": Key(Topic.HOME, ages=True),
    "employer": Key(Topic.WORK, ages=True),
    "role": Key(Topic.WORK, ages=True),
    "marital_status": Key(Topic.FAMILY),
    "diet": Key(Topic.FOOD),
    "language": Key(Topic.REPLIES),
    "reply_style": Key(Topic.REPLIES),
    "tone": Key(Topic.REPLIES),
    "form_of_address": Key(Topic.REPLIES),
    "units": Key(Topic.REPLIES),
} | {f"favorite_{x}": Key(topic) for topic, things in _FAVORITES.items() for x in things.split()}

# The other attributes in the language data are too uncertain for a key, and only serve comparing.
_ROOM = dict.fromkeys(["favorite", "detail", "hair", "pregnancy", "salary"], Room.ONE)
_ROOM |= dict.fromkeys(
    ["car", "phone", "commute", "tool", "school", "workplace", "calling", "whereabouts"],
    Room.ONE_IF_CHANGED,
)


@dataclass(frozen=True)
class Value:
    attribute: str
    value: str | int
    words: tuple[Word, ...] = ()  # none if the language data fixes the value
    of: tuple[Word, ...] = ()  # "soup", for a favourite soup

    @property
    def room(self) -> Room:
        return Room.ONE if self.attribute in KEYS else _ROOM.get(self.attribute, Room.LIKELY_ONE)


def values_in(core: Phrase, whole: Phrase, language: Language) -> list[Value]:
    """`core` is the clause without its subject, its dates and its fillers."""
    found = []
    for wording in language.wordings:
        value = next(_values(wording, core, language), None)
        if value and not wording.unless.occur_in(whole):
            found.append(value)
    return found


def _values(wording: Wording, core: Phrase, language: Language) -> Iterator[Value]:
    fitting = [fixed for fixed, patterns in wording.fixed.items() if patterns.occur_in(core)]
    if fitting:
        yield Value(wording.attribute, fitting[0])
    for reader, patterns in wording.read_as.items():
        for captures in patterns.captures(core):
            words, of = core[captures["value"]], core[captures.get("of", range(0))]
            if value := _READERS[reader](words, language):
                thing = _label(of, language.labels["favorites"])
                if wording.attribute == "favorite" and thing:
                    yield Value(f"favorite_{thing}", value, words + of)
                else:
                    yield Value(wording.attribute, value, words, of)


def _label(words: Sequence[Word], labels: dict[str, str]) -> str:
    """What the data calls these words: "color" for «цвет». Underscores there stand for spaces."""
    written = "_".join(word.text.lower().replace("ё", "е") for word in words)
    lemmas = sorted(f[1:] for f in words[0].features if f[0] == "~") if len(words) == 1 else []
    return next((labels[form] for form in [written, *lemmas] if form in labels), "")


def _texts(words: Sequence[Word]) -> list[str]:
    """Abbreviations get back their full stops, and contractions are written once."""
    own = [word for n, word in enumerate(words) if not n or words[n - 1].start != word.start]
    return [word.text + "." * ("TITLE" in word.features) for word in own if word.term]


def _capitalised(words: Sequence[Word]) -> list[str]:
    is_lower = not any("CAP" in word.features for word in words)
    return [text.title() if is_lower else text for text in _texts(words)]


def _place(words: Sequence[Word], language: Language) -> str:
    name = inflection.place(_capitalised(words))
    return language.labels["places"].get(name.lower(), name).replace("_", " ")


def _age(words: Sequence[Word], language: Language) -> int:
    years = sum(int(word.term) if len(word.term) <= 3 else _OLDEST + 1 for word in words)
    return years if years <= _OLDEST else 0


_READERS: dict[str, Callable[[Sequence[Word], Language], str | int]] = {
    "phrase": lambda words, _: " ".join(_texts(words)),
    "proper": lambda words, _: " ".join(_capitalised(words)),
    "person": lambda words, _: inflection.person(_capitalised(words)),
    "organisation": lambda words, _: inflection.organisation(_capitalised(words)),
    "occupation": lambda words, _: inflection.occupation(_texts(words)),
    "language": lambda words, language: _label(words, language.labels["languages"]),
    "place": _place,
    "age": _age,
}

"""What the made-up people say, with words that are known to be common, rare and absent."""

import random

COMMON = "coffee"  # in a tenth of the sentences
UNCOMMON = "Tromsø"  # in a few of each thousand
RARE = "zeppelin"  # only in `RARE_SENTENCE`
ABSENT = "xylophone"
RARE_SENTENCE = f"I once flew over the lake in a {RARE}."

_FORMS = (
    "I take {thing} with me on every trip to {place}.",
    "My colleague {name} keeps {thing} at the office in {place}.",
    "I bought {thing} for {name} in {place}, under order {number}.",
    "Please remind me to send {thing} to {name} before the flight to {place}.",
    "I prefer the hotel in {place} where {name} stayed, because it has {thing}.",
)
_THINGS = (
    *(COMMON, "a bicycle", "an umbrella", "a camera", "green tea"),
    *("a piano", "a printer", "running shoes", "a dictionary", "a tent"),
)
_SYLLABLES = ("an", "bel", "cor", "da", "el", "fin", "gor", "hal", "is", "jun", "ka", "lor", "mi")


def sentences(count: int) -> list[str]:
    """The same ones on every run."""
    chance = random.Random(0)

    def name() -> str:
        return "".join(chance.choices(_SYLLABLES, k=3)).title()

    return [
        chance.choice(_FORMS).format(
            thing=chance.choice(_THINGS),
            place=UNCOMMON if chance.random() < 0.003 else name(),
            name=name(),
            number=chance.randrange(100_000),
        )
        for _ in range(count)
    ]

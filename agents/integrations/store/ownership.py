"""The namespace rule: whom an item is about. In doubt it is nobody's, and so in nobody's recall."""

from collections.abc import Sequence
from dataclasses import dataclass

SUBJECT, ANY_LABEL, ANY_REST = "{subject}", "*", "**"

Pattern = Sequence[str]

# ("memories", a, b) is left out: a is as often an organisation as a user.
_DEFAULT_PATTERNS: list[Pattern] = [
    ("users", SUBJECT, ANY_REST),
    ("user", SUBJECT, ANY_REST),
    ("memories", SUBJECT),
    (SUBJECT, "memories"),
]
# Labels that stand where a user's id would, and name a group or a topic.
_NOBODYS = frozenset(
    {
        *("agent", "agents", "all", "anonymous", "app", "assistant", "common", "company"),
        *("default", "general", "global", "none", "null", "org", "public", "shared", "system"),
        *("team", "unknown", "user", "users", "memories", "memory", "episodic", "semantic"),
        *("procedural", "facts", "instructions", "preferences", "profile", "profiles", "settings"),
    }
)


@dataclass(frozen=True)
class Rule:
    patterns: Sequence[Pattern] | None = None  # None: the default rule
    user_id: str | None = None  # whom the writing run is for; only the default rule reads it

    def subject_of(self, namespace: Sequence[str]) -> str | None:
        if self.patterns is not None:
            return next(filter(None, (_match(p, namespace) for p in self.patterns)), None)
        for pattern in _DEFAULT_PATTERNS:
            if (name := _match(pattern, namespace)) and name.casefold() not in _NOBODYS:
                return name
        # A bare number may as well be the id of a team or a document.
        user = self.user_id
        return user if user and user in namespace and not user.isdecimal() else None


def problem_with(pattern: Pattern) -> str | None:
    if list(pattern).count(SUBJECT) != 1:
        return f"A pattern has exactly one {SUBJECT} label."
    if ANY_REST in pattern[:-1]:
        return f"{ANY_REST} can only end a pattern."
    return None


def _match(pattern: Pattern, namespace: Sequence[str]) -> str | None:
    if pattern[-1] == ANY_REST:
        pattern, namespace = pattern[:-1], namespace[: len(pattern) - 1]
    if len(pattern) != len(namespace):
        return None
    pairs = zip(pattern, namespace, strict=True)
    fits = all(wanted in (label, SUBJECT, ANY_LABEL) for wanted, label in pairs)
    return namespace[pattern.index(SUBJECT)] if fits else None

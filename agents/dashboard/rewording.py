"""How one text differs from another, word by word, however long they are."""

import re
from difflib import SequenceMatcher

Words = list[tuple[str, str]]  # ("same", "removed" or "added", text)

_COMPARED_CHARS = 4_000  # Comparing takes time by the square of the length.
_CONTEXT_CHARS = 300


def changed_words(old: str, new: str) -> Words:
    """Empty if they are the same. Long stretches are shortened in the middle."""
    if old == new:
        return []
    head = _shared_start(old, new)
    old, new = old[len(head) :], new[len(head) :]
    tail = _shared_start(old[::-1], new[::-1])[::-1]
    old, new = old[: len(old) - len(tail)], new[: len(new) - len(tail)]
    if max(len(old), len(new)) <= _COMPARED_CHARS:
        middle = _joined(word_diff(old, new))
    else:
        middle = [("removed", old), ("added", new)]
    words = [("same", head), *middle, ("same", tail)]
    return [(change, _shortened(change, text)) for change, text in words if text]


def word_diff(old: str, new: str) -> Words:
    """The whole of both texts, which must be short. Empty if they are the same."""
    if old == new:
        return []
    before, after = (re.findall(r"\w+|\W", text) for text in (old, new))
    pieces = []
    for tag, i1, i2, j1, j2 in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            pieces.append(("same", "".join(after[j1:j2])))
        else:
            pieces += [("removed", "".join(before[i1:i2])), ("added", "".join(after[j1:j2]))]
    return [(change, text) for change, text in pieces if text]


def _shared_start(old: str, new: str) -> str:
    """In whole words."""
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    text = old[: next(differing, min(len(old), len(new)))]
    broken = re.match(r"\w*", text[::-1])
    return text[: len(text) - broken.end()] if broken else text


def _joined(words: Words) -> Words:
    """Changes with only a space between them read better as one."""
    joined: Words = []
    removed = added = ""
    for index, (change, text) in enumerate([*words, ("same", "")]):
        if change == "same" and not (text == " " and 0 < index < len(words) - 1):
            joined += [("removed", removed), ("added", added), ("same", text)]
            removed = added = ""
        else:
            removed += "" if change == "added" else text
            added += "" if change == "removed" else text
    return joined


def _shortened(change: str, text: str) -> str:
    kept = _CONTEXT_CHARS if change == "same" else _COMPARED_CHARS
    return text if len(text) <= 3 * kept else f"{text[:kept]} […] {text[-kept:]}"

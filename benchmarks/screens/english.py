"""Finds English on a Russian page: Latin words that are neither data nor in a translation."""

import re
from collections.abc import Iterable

from babel.messages.pofile import read_po
from django.db import connection
from playwright.sync_api import Page

from agents.dashboard.translations import PO_FILE

# Folded text counts too. What is code, or says that it is in another language, does not.
_TEXTS = """() => {
    const SPARED = "script, style, code, pre, kbd, textarea, [translate=no], body [lang=en]";
    const NAMED = ["title", "aria-label", "placeholder", "alt", "data-label", "hx-confirm"];
    return [...document.querySelectorAll("title, body *")]
        .filter(element => !element.closest(SPARED))
        .flatMap(element => [
            ...[...element.childNodes].map(node => node.nodeType === Node.TEXT_NODE && node.data),
            ...NAMED.map(name => element.getAttribute(name)),
        ])
        .filter(Boolean).map(text => text.trim());
}"""
_LATIN_PHRASE = re.compile(r"[A-Za-z]{2,}(?: [A-Za-z]+)*")


class Proofreader:
    def __init__(self) -> None:
        with PO_FILE.open("rb") as file:
            messages = [message for message in read_po(file) if message.id]
        self._translated = {each.id for each in messages if each.id != each.string}
        self._russian = _plain(each.string for each in messages)
        self._data = self._stored()

    def english_on(self, page: Page) -> list[str]:
        texts = sorted(set(page.evaluate(_TEXTS)))
        if any(map(self._is_english, texts)):
            self._data = self._stored()  # The visit itself may have stored something.
        return [text[:100] for text in texts if self._is_english(text)]

    def _is_english(self, text: str) -> bool:
        phrases = (phrase.lower() for phrase in _LATIN_PHRASE.findall(text))
        is_unknown = any(each not in self._russian and each not in self._data for each in phrases)
        return is_unknown or text in self._translated

    def _stored(self) -> str:
        values = []
        with connection.cursor() as cursor:
            for table in connection.introspection.table_names():
                cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
                values += [value for row in cursor for value in row]
        return _plain(value for value in values if isinstance(value, str | bytes | list | dict))


def _plain(values: Iterable[object]) -> str:
    """As pages show a name: `create_ticket` reads "Create ticket"."""
    return "\n".join(map(str, values)).lower().replace("_", " ")

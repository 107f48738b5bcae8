"""Finds English on a Russian page: Latin words that are neither data nor in a translation."""

import re
from collections.abc import Iterable, Iterator

from babel.messages.pofile import read_po
from django.db import connection
from playwright.sync_api import Page

from agents.access.actor import Actor
from agents.archives.reading import messages_of
from agents.dashboard.translations import PO_FILE
from agents.threads.models import Thread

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
_LATIN_PHRASE = re.compile(r"\b[A-Za-z]{2,}(?: [A-Za-z]+)*\b")
_ADDRESS = re.compile(r"https?://\S+")


class Proofreader:
    def __init__(self) -> None:
        with PO_FILE.open("rb") as file:
            messages = [message for message in read_po(file) if message.id]
        self._translated = {each.id for each in messages if each.id != each.string}
        self._russian = _plain(each.string for each in messages)
        self._read_data()

    def english_on(self, page: Page) -> list[str]:
        texts = sorted(set(page.evaluate(_TEXTS)))
        if any(map(self._is_english, texts)):
            self._read_data()  # The visit itself may have stored something.
        return [text[:100] for text in texts if self._is_english(text)]

    def _is_english(self, text: str) -> bool:
        if text in self._translated:
            return text not in self._values
        phrases = (phrase.lower() for phrase in _LATIN_PHRASE.findall(_ADDRESS.sub("", text)))
        return any(each not in self._russian and each not in self._data for each in phrases)

    def _read_data(self) -> None:
        values = list(_stored())
        self._values = {value.strip('"') for value in values if isinstance(value, str)}
        self._data = _plain(value for value in values if isinstance(value, str | bytes | list))


def _stored() -> Iterator[object]:
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            yield from (value for row in cursor for value in row)
    for thread in Thread.objects.filter(archived_at__isnull=False):
        admin = Actor.command_line(thread.workspace_id)
        yield from (message.text for message in messages_of(admin, thread))


def _plain(values: Iterable[object]) -> str:
    """As pages show a name: `create_ticket` reads "Create ticket"."""
    return "\n".join(map(str, values)).lower().replace("_", " ")

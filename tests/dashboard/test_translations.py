"""If one of these fails, run `./run translations` and translate what it lists."""

import re
from gettext import GNUTranslations
from io import BytesIO

import pytest

from agents.dashboard import translations


@pytest.fixture(scope="module")
def catalogue():
    return translations.current_catalogue()


def test_every_message_has_a_russian_translation(catalogue):
    assert "Still true" in catalogue  # from a template
    assert "Not found." in catalogue  # from Python
    assert translations.untranslated(catalogue) == []


def test_translations_keep_their_placeholders(catalogue):
    for message in filter(lambda message: message.id, catalogue):
        texts = (
            (*message.id, *message.string) if message.pluralizable else (message.id, message.string)
        )
        assert len({frozenset(re.findall(r"%\(\w+\)\w", text)) for text in texts}) == 1, message.id


def test_the_compiled_catalogue_is_current(catalogue):
    def messages(data):
        return {k: v for k, v in GNUTranslations(BytesIO(data))._catalog.items() if k}

    assert messages(translations.MO_FILE.read_bytes()) == messages(translations.compiled(catalogue))

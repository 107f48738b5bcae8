"""Keeps the Russian catalogue in step with the code, using Babel so that no gettext is needed."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from django.conf import settings
from django.utils.translation import templatize

PO_FILE = Path(settings.LOCALE_PATHS[0]) / "ru" / "LC_MESSAGES" / "django.po"
MO_FILE = PO_FILE.with_suffix(".mo")
_KEYWORDS = {
    **DEFAULT_KEYWORDS,
    "gettext_lazy": DEFAULT_KEYWORDS["gettext"],
    "gettext_noop": DEFAULT_KEYWORDS["gettext"],
    "pgettext_lazy": DEFAULT_KEYWORDS["pgettext"],
}


def current_catalogue() -> Catalog:
    """Every message that the code has now, with the translation that the .po file has for it."""
    with PO_FILE.open("rb") as file:
        known = read_po(file)
    catalogue = Catalog(locale="ru", header_comment="", fuzzy=False)
    catalogue.mime_headers = known.mime_headers
    for source in _sources():
        for _line, id, _comments, context in extract("python", io.BytesIO(source), _KEYWORDS):
            translated = known.get(id, context)
            catalogue.add(id, translated.string if translated else "", context=context)
    return catalogue


def compiled(catalogue: Catalog) -> bytes:
    output = io.BytesIO()
    write_mo(output, catalogue)
    return output.getvalue()


def untranslated(catalogue: Catalog) -> list[str]:
    return [str(message.id) for message in catalogue if not message.string]


def write(catalogue: Catalog) -> None:
    with PO_FILE.open("wb") as file:
        write_po(file, catalogue, width=100, no_location=True, sort_output=True)
    MO_FILE.write_bytes(compiled(catalogue))


def _sources() -> Iterator[bytes]:
    for module in sorted(Path(__file__).parent.parent.rglob("*.py")):
        yield module.read_bytes()
    for template in sorted((settings.ASSETS_DIR / "templates").rglob("*.html")):
        # `templatize` gives pseudo-Python, whose indentation the tokenizer would refuse.
        yield re.sub(r"(?m)^\s+", "", templatize(template.read_text("utf-8"))).encode()

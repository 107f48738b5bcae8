"""The profile keys that the rules know, and their fixed values, in the reader's language."""

from functools import cache
from typing import Any

from babel import Locale
from django.utils.translation import get_language, pgettext_lazy
from django.utils.translation import gettext as _

from agents.consolidation.rules.profile import KEYS
from agents.dashboard.words import in_words, readable

LABELS = {
    ("diet", "vegan"): pgettext_lazy("diet", "vegan"),
    ("diet", "vegetarian"): pgettext_lazy("diet", "vegetarian"),
    ("diet", "pescatarian"): pgettext_lazy("diet", "pescatarian"),
    ("reply_style", "brief"): pgettext_lazy("reply style", "brief"),
    ("reply_style", "detailed"): pgettext_lazy("reply style", "detailed"),
    ("tone", "formal"): pgettext_lazy("tone", "formal"),
    ("tone", "casual"): pgettext_lazy("tone", "casual"),
    ("marital_status", "married"): pgettext_lazy("marital status", "married"),
    ("marital_status", "engaged"): pgettext_lazy("marital status", "engaged"),
    ("marital_status", "divorced"): pgettext_lazy("marital status", "divorced"),
    ("marital_status", "separated"): pgettext_lazy("marital status", "separated"),
    ("marital_status", "widowed"): pgettext_lazy("marital status", "widowed"),
    ("marital_status", "single"): pgettext_lazy("marital status", "single"),
    ("units", "metric"): pgettext_lazy("units", "metric"),
    ("units", "imperial"): pgettext_lazy("units", "imperial"),
    ("form_of_address", "ты"): pgettext_lazy("form of address", "informal (ты)"),
    ("form_of_address", "вы"): pgettext_lazy("form of address", "polite (вы)"),
}


def key_label(key: str) -> str:
    known = {
        "name": _("Name"),
        "home": _("Home"),
        "employer": _("Employer"),
        "role": _("Occupation"),
        "age": _("Age"),
        "language": _("Language"),
        "diet": _("Diet"),
        "reply_style": _("Reply style"),
        "last_name": _("Last name"),
        "birthday": _("Birthday"),
        "pronouns": _("Pronouns"),
        "native_language": _("Native language"),
        "email": _("E-mail"),
        "timezone": _("Time zone"),
        "marital_status": _("Marital status"),
        "tone": _("Tone of replies"),
        "form_of_address": _("Form of address"),
        "units": _("Units"),
    }
    if key.startswith("favorite_") and key in KEYS:
        return _("Favourite")  # The statement beside it says of what.
    return known.get(key) or in_words(key)


def value_label(value: Any, key: str | None) -> str:
    """Any other value is shown as it is stored."""
    if not isinstance(value, str):
        return readable(value)
    if key in ("language", "native_language"):
        return _language_names(get_language()).get(value) or readable(value)
    return str(LABELS.get((key or "", value)) or readable(value))


@cache
def _language_names(reader: str) -> dict[str, str]:
    """By their English names, which the rules store."""
    if reader == "en":
        return {}
    codes = {name: code for code, name in Locale("en").languages.items()}
    codes |= {"Bengali": "bn", "Tagalog": "fil"}  # Unicode's data calls these otherwise.
    names = Locale(reader).languages
    return {name: names[code] for name, code in codes.items() if code in names}

"""The suites that are chosen by name, with no file."""

from collections.abc import Mapping
from pathlib import Path

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop
from django_stubs_ext import StrOrPromise

from agents.access.actor import Actor
from agents.evaluation.saved import keeping as saved
from agents.evaluation.suite import Suite
from agents.evaluation.suites.fields import refusal, unknown
from agents.evaluation.suites.files import open_suite

NAMES: Mapping[str, StrOrPromise] = {
    "builtin": gettext_lazy("Built-in, English and Russian"),
    "builtin-en": gettext_lazy("Built-in, English"),
    "builtin-ru": gettext_lazy("Built-in, Russian"),
    saved.SUITE: gettext_lazy("Saved cases"),
}

_NOTICE = gettext_noop(
    "The people and conversations are invented. A model wrote them, and the cases are "
    "model-labelled."
)
_FOLDER = Path(__file__).with_name("builtin")
_LANGUAGES = {"builtin": ("en", "ru"), "builtin-en": ("en",), "builtin-ru": ("ru",)}


def named_suite(actor: Actor, name: str) -> Suite:
    if name not in NAMES:
        detail = unknown(_("No suite has this name."), name, NAMES)
        raise refusal((), detail, code="unknown_suite")
    return saved.suite_of(actor) if name == saved.SUITE else _builtin(name)


def _builtin(name: str) -> Suite:
    """The files share their options, and no id is in both."""
    parts = [open_suite(_FOLDER / f"{code}.yaml", name) for code in _LANGUAGES[name]]
    # In turns, so that the first few scenarios have both languages.
    numbered = (pair for part in parts for pair in enumerate(part.scenarios))
    return Suite(
        name=name,
        format="builtin",
        scenarios=[scenario for _number, scenario in sorted(numbered, key=lambda pair: pair[0])],
        notice=_NOTICE,
        defaults=parts[0].defaults,
    )

"""How a page's form is shown, checked and handed to a use case."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import Any, Self

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.text import normalize_newlines
from django.utils.translation import pgettext_lazy

from agents.core import limits
from agents.core.errors import Conflict, Invalid, Refusal, Throttled

# For a box that takes a name or an address, which a phone must not capitalise or correct.
VERBATIM = {"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}


class Form(forms.Form):
    more: tuple[str, ...] = ()  # fields that stay folded away until asked for
    http_status = 200
    refusal: Refusal | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        for name, field in self.fields.items():
            # "ann " and "ann" are two subjects, so only a name that was typed is trimmed.
            if isinstance(field, NameField) and self.data.get(name) == self.initial.get(name):
                field.strip = False

    @classmethod
    def of(cls, request: HttpRequest, **options: Any) -> Self:
        return cls(request.POST if request.method == "POST" else None, **options)

    def submit(self, act: Callable[[dict[str, Any]], HttpResponse]) -> HttpResponse | None:
        """None if the form must be shown, again with what was typed if it was refused."""
        if self.is_valid():
            try:
                return act(self.cleaned_data)
            except (Invalid, Conflict, Throttled) as refusal:
                field = refusal.errors[0].field if refusal.errors else ""
                is_shown = field in self.fields and not self[field].is_hidden
                self.add_error(field if is_shown else None, refusal.detail)
                self.refusal, self.http_status = refusal, refusal.status
        elif self.is_bound:
            self.http_status = 400
        return None

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in self.more]

    def more_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name in self.more]

    def more_has_errors(self) -> bool:
        return any(field.errors for field in self.more_fields())


class Filters(Form):
    """A list's query string. A value that makes no sense is an error, and never ignored."""

    q = forms.CharField(required=False, max_length=limits.QUERY_CHARS)
    cursor = forms.CharField(required=False, widget=forms.HiddenInput)

    def checked(self) -> dict[str, Any]:
        if not self.is_valid():
            name, errors = next(iter(self.errors.items()))
            raise Invalid(f"{self[name].label}: {errors[0]}")
        return self.cleaned_data

    @property
    def is_filtering(self) -> bool:
        return any(value for name, value in self.checked().items() if name != "cursor")


class TextField(forms.CharField):
    """A browser sends a line break as CR LF. It is counted and stored as one character."""

    def to_python(self, value: Any) -> str | None:
        return super().to_python(value and normalize_newlines(value))


class NameField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=limits.NAME_CHARS, **options)


class SubjectField(NameField):
    widget = forms.TextInput(attrs={"list": "subject-names", "autocomplete": "off"})


class ActionField(NameField):
    widget = forms.TextInput(
        attrs={"list": "action-names", "placeholder": "create_ticket", **VERBATIM}
    )


class DayField(forms.DateField):
    widget = forms.DateInput(format="%Y-%m-%d", attrs={"type": "date"})
    default_validators = [MinValueValidator(date(1000, 1, 1)), MaxValueValidator(date(9000, 1, 1))]

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)


class DatedFilters(Filters):
    """For a list that can be narrowed to some days, in the viewer's zone."""

    first_day = DayField(label=pgettext_lazy("days", "From"))
    last_day = DayField(label=pgettext_lazy("days", "To"))

    @property
    def since(self) -> datetime | None:
        return start_of(self.checked()["first_day"])

    @property
    def before(self) -> datetime | None:
        last_day = self.checked()["last_day"]
        return start_of(last_day and last_day + timedelta(days=1))


def start_of(day: date | None) -> datetime | None:
    return timezone.make_aware(datetime.combine(day, time.min)) if day else None


def end_of(day: date | None) -> datetime | None:
    return timezone.make_aware(datetime.combine(day, time.max)) if day else None


def start_unless_today(day: date | None) -> datetime | None:
    """None, which means now, for today: its midnight may be before the record began."""
    return None if day == timezone.localdate() else start_of(day)

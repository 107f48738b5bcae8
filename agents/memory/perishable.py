"""Which facts age, and when a record may come up for review, in terms that an index can hold.

`Record` has such an index, so a change here needs a migration.
"""

from datetime import timedelta

from django.db.models import DateTimeField, F, Func, Q
from django.db.models.functions import Coalesce, Greatest

from agents.memory.vocabulary import Kind

REVIEW_INTERVAL = timedelta(days=365)

# Callers choose their own keys, so `homeCity`, `user.employer` and `Job title` count too.
_NAMES = (
    *("home", "home city", "city", "country", "location", "address", "home address", "residence"),
    *("lives in", "time zone", "phone", "phone number", "age"),
    *("employer", "company", "work", "work place", "works at", "school", "university"),
    *("role", "job", "job title", "occupation", "profession", "position", "team", "manager"),
    *("город", "адрес", "телефон", "возраст", "работа", "работодатель", "должность", "профессия"),
)
_GAP = "[ ._/-]?"
AGEING_KEY = f"^((user|profile|current){_GAP})*({'|'.join(_NAMES).replace(' ', _GAP)})$"
AGES = Q(key__iregex=AGEING_KEY, kind=Kind.SEMANTIC, is_document=False) & ~Q(key="")
IS_REVIEWED = Q(review_after__isnull=False) | AGES

# Its evidence can only put this off. A sum in the session's time zone could not be indexed.
EARLIEST_REVIEW = Coalesce(
    "review_after",
    Func(
        Greatest("asserted_at", "decided_at", "corrected_at"),
        template="timezone('UTC', timezone('UTC', %(expressions)s)"
        f" + interval '{REVIEW_INTERVAL.days} days')",
    ),
)
END = Func(
    F("valid_to"), template="coalesce(%(expressions)s, 'infinity')", output_field=DateTimeField()
)

"""Column types that Django lacks."""

import json
from typing import Any

from django.db import models


class ExactJSON(models.Field[Any, Any]):
    """JSON kept as text. jsonb would sort the keys, and turn 1e16 into a whole number."""

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else json.dumps(value, ensure_ascii=False)

    def from_db_value(self, text: str | None, *_: object) -> Any:
        return None if text is None else json.loads(text)

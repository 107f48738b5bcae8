from django.db import models

from agents.access.models import InWorkspace
from agents.core.models import Row


class Spending(InWorkspace, Row):
    """What a workspace spent on the LLM in one UTC day. A call in flight counts at its worst."""

    day = models.DateField()
    tokens = models.PositiveBigIntegerField(default=0)
    cost = models.DecimalField(max_digits=30, decimal_places=12, default=0)
    is_capped = models.BooleanField(default=False)  # The latest call was refused.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "day"], name="spending_by_day")]

"""A summary has no words of its own. It points into messages."""

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from agents.access.models import InWorkspace
from agents.contexts.vocabulary import PointKind
from agents.core.models import Row, one_of
from agents.threads.models import Message, Thread


class Summary(InWorkspace):
    thread = models.OneToOneField(Thread, models.CASCADE, primary_key=True, related_name="+")
    position = models.PositiveIntegerField(default=0)  # of the last message that was read
    updated_at = models.DateTimeField(default=timezone.now)


class SummaryLine(InWorkspace, Row):
    summary = models.ForeignKey(Summary, models.CASCADE, related_name="lines")
    kind = models.CharField(max_length=16, choices=PointKind.choices)
    # With no constraint, a line outlasts its message's stay in an archive.
    message = models.ForeignKey(Message, models.DO_NOTHING, related_name="+", db_constraint=False)
    start = models.PositiveIntegerField()
    stop = models.PositiveIntegerField()
    # A reply repeats what it was told, so its lines go with the user's message before it.
    answers = models.ForeignKey(
        Message, models.DO_NOTHING, null=True, related_name="+", db_constraint=False
    )

    class Meta:
        constraints = [
            one_of("summary_line_kind", "kind", PointKind),
            models.CheckConstraint(name="summary_line_span", condition=Q(start__lt=F("stop"))),
        ]

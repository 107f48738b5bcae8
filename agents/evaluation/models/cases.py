from functools import cached_property

import msgspec
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from agents.access.models import Authored, InWorkspace
from agents.core.models import Erasable, hidden_rows_index
from agents.evaluation.saved.replay import Replay
from agents.evaluation.suite import Scenario
from agents.memory.models import Record


class SavedCase(InWorkspace, Authored, Erasable):
    """A person's correction, as a scenario. Its subject is the record's, also after a merge."""

    record = models.ForeignKey(Record, models.CASCADE, related_name="+", db_index=False)
    version = models.PositiveIntegerField()  # of the record: the one that the correction made
    body = models.BinaryField()
    # What it quotes. No foreign keys, since an archive may take a message's row away.
    message_ids = ArrayField(models.UUIDField(), default=list)
    thread_ids = ArrayField(models.UUIDField(), default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["record", "version"], name="one_saved_case")]
        indexes = [
            models.Index(fields=["workspace", "id"], name="saved_case_by_age"),
            hidden_rows_index("saved_case_hidden"),
        ]

    @cached_property
    def scenario(self) -> Scenario:
        return msgspec.json.decode(self.body, type=Scenario)

    @cached_property
    def replay(self) -> Replay:
        return Replay.of(self.scenario)

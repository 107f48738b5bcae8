from functools import cached_property

import msgspec
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext

from agents.access.models import Authored, InWorkspace
from agents.core import limits
from agents.core.columns import ExactJSON
from agents.core.models import Erasable, Row, hidden_rows_index, one_of
from agents.evaluation.models.cases import SavedCase
from agents.evaluation.options import Options
from agents.evaluation.suite import OWN_FORMAT, Scenario
from agents.evaluation.vocabulary import ACTIVE, Arm, Miss, State


class Evaluation(InWorkspace, Authored, Row):
    """One run of a suite."""

    suite_name = models.CharField(max_length=limits.NAME_CHARS)
    suite_format = models.CharField(max_length=32)
    suite_digest = models.CharField(max_length=64, blank=True)  # the same for the same scenarios
    notice = models.TextField(blank=True)
    scenarios = models.PositiveIntegerField(default=0)
    cases = models.PositiveIntegerField(default=0)
    options = models.JSONField()
    setup = models.JSONField(null=True)  # the fields of `running.setup.Setup`, once it has begun

    state = models.CharField(max_length=16, choices=State.choices, default=State.QUEUED)
    error = models.TextField(blank=True)
    progress = models.FloatField(default=0)  # from 0 to 1
    arms = ExactJSON(null=True)  # what `summing.arms_of` gave at its end
    created_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [one_of("evaluation_state", "state", State)]
        indexes = [
            models.Index(fields=["workspace", "id"], name="evaluation_by_age"),
            models.Index(
                fields=["touched_at"], condition=Q(state__in=ACTIVE), name="evaluation_active"
            ),
        ]

    @property
    def chosen(self) -> Options:
        return Options(**self.options)

    @property
    def translated_notice(self) -> str:
        """Ours are stored in English. That of a person's own file stays as they wrote it."""
        is_ours = self.notice and self.suite_format != OWN_FORMAT
        return gettext(self.notice) if is_ours else self.notice

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def has_answers(self) -> bool:
        return bool(self.setup and self.setup["llm"] and self.chosen.answer)


class Script(InWorkspace, Erasable):
    """A run's own copy of a scenario. All that the run keeps of its words hangs on it."""

    evaluation = models.ForeignKey(
        Evaluation, models.CASCADE, related_name="scripts", db_index=False
    )
    number = models.PositiveIntegerField()  # from 1
    name = models.CharField(max_length=limits.NAME_CHARS)
    body = models.BinaryField()
    # The saved case that it is a copy of, and never outlives.
    source = models.ForeignKey(
        SavedCase, models.CASCADE, null=True, related_name="copies", db_index=False
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "number"], name="one_script")]
        indexes = [
            models.Index(
                fields=["source"], condition=Q(source__isnull=False), name="script_by_source"
            ),
            hidden_rows_index("script_hidden"),
        ]

    @cached_property
    def scenario(self) -> Scenario:
        return msgspec.json.decode(self.body, type=Scenario)


class Pass(Row):
    """One playing of a script, in a scratch workspace of its own."""

    script = models.ForeignKey(Script, models.CASCADE, related_name="passes", db_index=False)
    repeat = models.PositiveSmallIntegerField()  # from 1
    scratch_id = models.UUIDField(null=True, unique=True)  # None once it has ended
    steps_done = models.PositiveIntegerField(default=0)
    seconds = models.JSONField(default=dict)  # spent on building, by the first arm that needs it
    measures = models.JSONField(default=dict)  # at its end: by arm, and then by a metric's path
    mishaps = models.JSONField(default=list)  # each a step's number, a `Mishap` and a detail
    started_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["script", "repeat"], name="one_pass")]


class Trial(Row):
    """One case, put to one arm."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="+", db_index=False)
    within = models.ForeignKey(Pass, models.CASCADE, related_name="trials", db_index=False)
    case = models.CharField(max_length=limits.NAME_CHARS)
    category = models.CharField(max_length=limits.LABEL_CHARS, blank=True)
    arm = models.CharField(max_length=16, choices=Arm.choices)
    question = models.TextField()
    miss = models.CharField(max_length=16, choices=Miss.choices, blank=True)
    measures = models.JSONField()  # by a metric's path
    faults = ArrayField(models.CharField(max_length=64))  # the paths of those that went wrong

    expected = ExactJSON()  # the `Case`
    clues = ExactJSON()  # the fields of each `running.scoring.Finding`
    context = ExactJSON()  # the fields of `running.arms.Given.kept`
    reply = ExactJSON(null=True)  # the fields of `answers.reply.Reply`. None with no answers.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["within", "case", "arm"], name="one_trial"),
            one_of("trial_arm", "arm", Arm),
            models.CheckConstraint(name="trial_miss", condition=Q(miss__in=["", *Miss.values])),
        ]
        indexes = [models.Index(fields=["evaluation", "id"], name="trial_in_order")]

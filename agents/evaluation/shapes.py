"""What the evaluation routes take and give. A report's file has the same shape as its route."""

from collections.abc import Callable
from typing import Any

from rest_framework import serializers

from agents.access.shapes import Party
from agents.contexts import shapes as contexts
from agents.core import limits
from agents.core.fields import (
    BoundedList,
    BoundedText,
    Instant,
    Name,
    OrNull,
    Paging,
    Shape,
    Strict,
)
from agents.evaluation import links, summing
from agents.evaluation.answers.reply import JudgedBy
from agents.evaluation.caveats import Caveat
from agents.evaluation.metrics import Metric, Unit
from agents.evaluation.options import RANGES, Options
from agents.evaluation.reading import ANY
from agents.evaluation.vocabulary import Arm, Mishap, Miss, State
from agents.execution.artifacts.shapes import Sha256

DEFAULT_SUITE = "builtin"


def _option(name: str, help_text: str) -> serializers.IntegerField:
    least, most = RANGES[name]
    return serializers.IntegerField(
        min_value=least,
        max_value=most,
        required=False,
        allow_null=getattr(Options, name) is None,
        help_text=help_text,
    )


class _Choices(Strict):
    """An option that is left out is the suite's own or, if it has none, the default."""

    budget_tokens = _option("budget_tokens", f"Of a context. Default: {Options.budget_tokens}.")
    max_turns = _option("max_turns", "The window of latest turns. Null: as many as fit.")
    limit = _option("limit", f"Recalled items. Default: {Options.limit}.")
    rerank = serializers.BooleanField(required=False)
    answer = serializers.BooleanField(
        required=False, help_text="Have the LLM answer, if one is set. Default: true."
    )
    repeats = _option("repeats", "Each builds the memory anew. Default: 1.")
    first = _option("first", "Only so many of the suite's scenarios.")


class NewEvaluation(_Choices):
    example = {"suite": DEFAULT_SUITE, "arms": ["baseline", "memory"], "first": 5}

    suite = Name(default=DEFAULT_SUITE, help_text="A name from the catalogue.")
    arms = BoundedList(
        child=serializers.ChoiceField(Arm.values),
        min_length=1,
        max_length=len(Arm),
        required=False,
        help_text="Default: all.",
    )


class EvaluationUpload(_Choices):
    name = Name(default="", allow_blank=True, help_text="The file's name.")
    sha256 = Sha256(help_text="If the body's differs, nothing is stored.")
    arms = BoundedText(
        max_length=limits.LABEL_CHARS, required=False, help_text="With commas. Default: all."
    )

    def validate_arms(self, names: str) -> list[str]:
        """Here, so that a slip is known before the file is read."""
        arms = [name.strip() for name in names.split(",")]
        Options(arms=arms).check()
        return arms


class TrialFilter(Paging):
    arm = serializers.ChoiceField(Arm.values, required=False)
    miss = serializers.ChoiceField([*Miss.values, ANY], required=False)
    fault = serializers.ChoiceField(
        [*(metric.path for metric in Metric if metric.unit == Unit.SHARE), ANY],
        required=False,
        help_text="Those in which this metric went wrong.",
    )
    category = Name(required=False, allow_blank=True, help_text="Empty: those with none.")
    case = Name(required=False)


class HypothesesChoice(Strict):
    arm = serializers.ChoiceField(Arm.values, default=Arm.MEMORY.value)


class _ChoiceOrNull(serializers.ChoiceField):
    def __init__(self, choices: list[str], help_text: str) -> None:
        super().__init__(choices, allow_null=True, help_text=help_text)

    def to_representation(self, value: Any) -> Any:
        return value or None


class _Link(serializers.URLField):
    def __init__(self, address_of: Callable[[Any], str], help_text: str) -> None:
        super().__init__(source="*", help_text=help_text)
        self.address_of = address_of

    def to_representation(self, value: Any) -> str:
        return self.address_of(value)


def _figure(help_text: str | None = None) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=help_text)


class NamedSuite(Shape):
    name = serializers.CharField()
    title = serializers.CharField(source="label")


class EvaluationMetric(Shape):
    path = serializers.CharField(help_text="Where an arm has it in a report.")
    title = serializers.CharField(source="label")
    unit = serializers.ChoiceField([unit.value for unit in Unit])
    more_is_better = serializers.BooleanField()
    needs_answers = serializers.BooleanField(help_text="It is not measured without an LLM.")


class EvaluationCatalogue(Shape):
    suites = NamedSuite(many=True)
    metrics = EvaluationMetric(many=True)


class EvaluatedSuite(Shape):
    name = Name(source="suite_name")
    format = serializers.CharField(source="suite_format")
    digest = serializers.CharField(
        source="suite_digest",
        help_text="The same for runs of the same scenarios. Empty once it has lost a saved case.",
    )
    notice = OrNull(help_text="What a reader of the results must know, such as who labelled it.")
    scenarios = serializers.IntegerField()
    cases = serializers.IntegerField()


class EvaluationOptions(Shape):
    arms = serializers.ListField(child=serializers.ChoiceField(Arm.values))
    budget_tokens = serializers.IntegerField()
    max_turns = serializers.IntegerField(allow_null=True)
    limit = serializers.IntegerField()
    rerank = serializers.BooleanField()
    answer = serializers.BooleanField()
    repeats = serializers.IntegerField()
    first = serializers.IntegerField(allow_null=True)


class EvaluationSetup(Shape):
    version = serializers.CharField(help_text="Of memoryadmin.")
    embedder = OrNull(help_text="Null: it searched by words alone.")
    embedder_space = serializers.IntegerField(
        allow_null=True, help_text="It changes with the embedder's weights."
    )
    reranker = OrNull()
    llm = OrNull()
    needs_approval = serializers.ListField(child=serializers.CharField())


class EvaluationCaveat(Shape):
    code = serializers.ChoiceField(Caveat.values, source="value")
    detail = serializers.CharField(source="label")


class Evaluation(Shape):
    id = serializers.UUIDField()
    status = serializers.ChoiceField(State.values, source="state")
    progress = serializers.FloatField(help_text="From 0 to 1.")
    error = OrNull(help_text="Why it has failed.")
    suite = EvaluatedSuite(source="*")
    options = EvaluationOptions(source="chosen")
    setup = EvaluationSetup(allow_null=True, help_text="Null until it has begun.")
    answered = serializers.BooleanField(source="has_answers", help_text="Whether an LLM answers.")
    actor = Party(source="*")
    created_at = Instant()
    finished_at = Instant(allow_null=True)
    page_url = _Link(links.page_of, "In the dashboard.")


class Estimate(Shape):
    status = serializers.ChoiceField(
        [summing.MEASURED, summing.NOT_MEASURED, summing.NO_CASES],
        help_text="`not_measured`: it needs an LLM's answers. `no_cases`: it applies to no case.",
    )
    n = serializers.IntegerField(help_text="Cases or, for what building costs, scenarios.")
    value = _figure("The mean.")
    low = _figure("With `high`, the 95% confidence interval.")
    high = _figure()
    min = _figure("With `max`, the range of the repeats' means.")
    max = _figure()
    p95 = _figure("Of a cost's single observations.")


def _estimates(help_text: str | None = None) -> serializers.DictField:
    return serializers.DictField(child=Estimate(), help_text=help_text)


class MissCounts(Shape):
    not_stored = serializers.IntegerField()
    not_found = serializers.IntegerField()
    misapplied = serializers.IntegerField(allow_null=True, help_text="Null: not measured.")


class ArmFigures(Shape):
    def get_fields(self) -> dict[str, Any]:
        return {
            "retrieval": _estimates(),
            "context": _estimates(),  # As an attribute it would hide Serializer.context.
            "answers": _estimates(),
            "cost": _estimates(),
            "misses": MissCounts(help_text="Trials, by the first stage that failed."),
            "gain": _estimates("Over the baseline, paired by case."),
            "categories": serializers.DictField(child=_estimates()),
        }


class EvaluationMishap(Shape):
    scenario = Name()
    repeat = serializers.IntegerField()
    step = serializers.IntegerField(help_text="From 1.")
    code = serializers.ChoiceField(Mishap.values)
    detail = OrNull()


class TrialEvidence(Shape):
    words = OrNull(help_text="That had to be shown. Null: the whole message.")
    thread_id = OrNull()
    message_id = OrNull()
    quote = OrNull(help_text="The beginning of its source.")
    stored = serializers.BooleanField()
    found = serializers.BooleanField()


class TrialRead(Shape):
    address = serializers.CharField(help_text="Of the source, as the model wrote it.")
    is_given = serializers.BooleanField()


class TrialReply(Shape):
    text = serializers.CharField()
    abstained = serializers.BooleanField()
    acted = serializers.BooleanField(help_text="It asked for the case's action.")
    is_right = serializers.BooleanField(allow_null=True, help_text="Null: there is no verdict.")
    judged_by = _ChoiceOrNull(JudgedBy.values, "Null: there is no verdict.")
    reason = serializers.CharField()
    reads = TrialRead(many=True, help_text="The sources that the model asked for.")


class ListedTrial(Shape):
    id = serializers.UUIDField()
    scenario = Name(source="within.script.name")
    case = Name()
    repeat = serializers.IntegerField(source="within.repeat")
    arm = serializers.ChoiceField(Arm.values)
    category = OrNull()
    question = serializers.CharField()
    miss = _ChoiceOrNull(Miss.values, "The first stage that failed.")
    faults = serializers.ListField(
        child=serializers.CharField(), help_text="The metrics that went wrong."
    )
    measures = serializers.DictField(child=serializers.FloatField(), help_text="By metric.")
    expected = serializers.DictField(help_text="The case, as the suite has it.")
    evidence = TrialEvidence(many=True, source="clues")
    reply = TrialReply(allow_null=True, help_text="Null if no LLM was asked.")
    url = _Link(links.route_of_trial, "The route that gives it with its context.")
    page_url = _Link(links.page_of_trial, "It and its context, in the dashboard.")


class TrialContext(Shape):
    problem = OrNull(help_text="Why none could be made. The rest is then empty.")
    messages = serializers.ListField(
        child=serializers.JSONField(), default=list, help_text="In OpenAI's chat format."
    )
    origins = contexts.ContextOrigin(many=True, default=list)
    sections = contexts.ContextSection(many=True, default=list)
    included = contexts.IncludedItem(many=True, default=list)
    dropped = contexts.DroppedItem(many=True, default=list)
    more_dropped = serializers.BooleanField(default=False)
    tokens = serializers.IntegerField(default=0)


class Trial(ListedTrial):
    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"context": TrialContext()}


class EvaluationFindings(Shape):
    caveats = EvaluationCaveat(many=True, help_text="What the figures leave out.")
    arms = serializers.DictField(child=ArmFigures(), help_text="Of the finished scenarios.")
    mishaps = EvaluationMishap(many=True, help_text="Steps that went otherwise than meant.")


class EvaluationReport(Evaluation, EvaluationFindings):
    report_version = serializers.IntegerField(help_text="Within one, fields are only added.")
    faulty_trials = ListedTrial(many=True, help_text="Those with a miss or another fault.")
    more_faulty_trials = serializers.BooleanField(help_text="An arm has more than are listed.")

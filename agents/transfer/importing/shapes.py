"""What the import routes take and give."""

from rest_framework import serializers

from agents.core import limits
from agents.core.fields import BoundedText, Instant, Name, OrNull, Scope, Shape, Strict
from agents.execution.artifacts.shapes import Sha256
from agents.transfer.notes import Level, Unit
from agents.transfer.options import DateOrder
from agents.transfer.vocabulary import State, Thing


def _word(help_text: str) -> serializers.CharField:
    return BoundedText(
        max_length=limits.LABEL_CHARS, required=False, allow_blank=True, help_text=help_text
    )


class ImportOptionChanges(Strict):
    example = {"date_order": "dmy"}

    format = _word("Default: detected.")
    subject_id = Name(required=False, allow_null=True, help_text="For whatever names no subject.")
    shared = serializers.BooleanField(
        required=False, help_text="Facts that name no subject are everybody's."
    )
    scope = Scope(required=False, help_text="For whatever names no scope.")
    consolidate = serializers.BooleanField(
        required=False, help_text="Draw facts from the conversations. Default: true."
    )
    encoding = _word("Such as `windows-1251`. Default: detected.")
    date_order = serializers.ChoiceField(
        DateOrder.values, required=False, allow_blank=True, help_text="Settles 03/04/2026."
    )
    timezone = _word("Of times that name none. Default: UTC.")


class NewImport(ImportOptionChanges):
    name = Name(default="", allow_blank=True, help_text="The file's name.")
    start = serializers.BooleanField(default=False, help_text="Don't wait after the preview.")
    sha256 = Sha256(help_text="If the body's differs, nothing is stored.")


class ImportAssignment(Strict):
    example = {"subject_id": "ann"}

    subject_id = Name(help_text="Created if it is new.")


class ImportOptions(Shape):
    format = OrNull()
    subject_id = OrNull()
    shared = serializers.BooleanField()
    scope = serializers.CharField()
    consolidate = serializers.BooleanField()
    encoding = OrNull()
    date_order = OrNull()
    timezone = serializers.CharField()


class ImportCounts(Shape):
    found = serializers.IntegerField()
    created = serializers.IntegerField()
    changed = serializers.IntegerField()
    repeated = serializers.IntegerField()
    disputed = serializers.IntegerField()
    skipped = serializers.IntegerField()


class ImportSample(Shape):
    type = serializers.ChoiceField(Thing.values, source="thing")
    text = serializers.CharField()
    subject_id = OrNull(source="subject")
    time = Instant(allow_null=True)


class ImportPlace(Shape):
    unit = serializers.ChoiceField(Unit.values, source="place.unit", allow_null=True)
    number = serializers.IntegerField(source="place.number", allow_null=True)
    value = OrNull(help_text="What stands there, for as long as the file is kept.")


class ImportProblem(Shape):
    code = serializers.CharField()
    level = serializers.ChoiceField(Level.values)
    detail = serializers.CharField()
    count = serializers.IntegerField()
    where = ImportPlace(many=True, help_text="The first places.")
    option = OrNull(help_text="The option that may settle it.")


class Import(Shape):
    id = serializers.UUIDField(source="job.id")
    status = serializers.ChoiceField(State.values, source="job.state")
    progress = serializers.FloatField(source="job.progress", help_text="Of this stage, 0 to 1.")
    name = serializers.CharField(source="job.name")
    size = serializers.IntegerField(source="job.size", help_text="In bytes.")
    format = OrNull(source="job.format", help_text="Null until it is known.")
    options = ImportOptions(source="job.chosen")
    counts = serializers.DictField(child=ImportCounts(), help_text="By the type of thing.")
    subjects = serializers.ListField(
        child=serializers.CharField(), help_text="The first that the file names, while it is kept."
    )
    samples = ImportSample(many=True, help_text="While the file is kept.")
    problems = ImportProblem(many=True)
    error = ImportProblem(allow_null=True, help_text="Why it can't be read, or was stopped.")
    created_at = Instant(source="job.created_at")
    started_at = Instant(source="job.started_at", allow_null=True)
    finished_at = Instant(source="job.finished_at", allow_null=True)

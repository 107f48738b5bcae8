from functools import cached_property

from django.db import models
from django.utils import timezone

from agents.access.actor import Actor, Party
from agents.access.models import Authored, InWorkspace, Subject
from agents.access.roles import Role
from agents.core.models import Erasable, Row, hidden_rows_index, one_of
from agents.jobs import models as jobs
from agents.transfer.exporting.vocabulary import LIVE, UNFINISHED, Delimiter, Format, Reason, Status


class Export(InWorkspace, Authored, Row):
    """The account of one export. It holds no content, and outlives its file by a few days."""

    # None: the whole workspace.
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="+")
    format = models.CharField(max_length=16, choices=Format.choices)
    delimiter = models.CharField(max_length=1, choices=Delimiter.choices)
    language = models.CharField(max_length=16)  # of a folder's headings and instructions
    role = models.CharField(max_length=16, choices=Role.choices)  # the requester's

    state = models.CharField(max_length=16, choices=Status.choices, default=Status.QUEUED)
    cause = models.CharField(max_length=16, choices=Reason.choices, blank=True)
    size = models.BigIntegerField(default=0)  # so far, while it is running
    sha256 = models.CharField(max_length=64, blank=True)
    counts = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [
            one_of("export_format", "format", Format),
            one_of("export_state", "state", Status),
        ]
        indexes = [models.Index(fields=["workspace", "id"], name="export_by_age")]

    @property
    def requester(self) -> Actor:
        """Confined to the subject, so that its file can hold nothing about anybody else."""
        party = Party(self.actor_type, self.actor_id)
        return Actor(
            workspace_id=self.workspace_id, role=self.role, party=party, subject_id=self.subject_id
        )

    @property
    def status(self) -> Status:
        """Its end takes effect on read, whether or not a worker runs."""
        if self.state in LIVE and self.expires_at <= timezone.now():
            return Status.EXPIRED
        return Status.FAILED if self._job_has_failed else Status(self.state)

    @property
    def reason(self) -> Reason | None:
        if self.cause:
            return Reason(self.cause)
        return Reason.JOB_FAILED if self.status == Status.FAILED else None

    @cached_property
    def _job_has_failed(self) -> bool:
        failed = jobs.Job.objects.filter(target_id=self.id, status=jobs.Status.FAILED)
        return self.state in UNFINISHED and failed.exists()


class ExportFile(InWorkspace, Erasable):
    """Says that the storage may hold a file under this id. Each attempt at an export has one."""

    export = models.ForeignKey(Export, models.SET_NULL, null=True, related_name="files")
    size = models.BigIntegerField(default=0)
    is_whole = models.BooleanField(default=False)  # until then, its job may still be writing it
    is_discarded = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [hidden_rows_index("export_file_hidden")]

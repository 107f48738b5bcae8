from datetime import datetime
from typing import Literal

from memoryadmin_client.models._base import Model, Party

ExportFormat = Literal["archive", "csv", "markdown"] | str
ExportStatus = Literal["queued", "running", "ready", "failed", "withdrawn", "expired"] | str


class Export(Model):
    id: str
    subject_id: str | None
    format: ExportFormat
    status: ExportStatus
    reason: Literal["erased", "moved", "too_large", "job_failed"] | str | None
    size: int
    sha256: str | None
    counts: dict[str, int]
    created_at: datetime
    finished_at: datetime | None
    expires_at: datetime
    actor: Party

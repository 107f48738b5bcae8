from datetime import datetime

from memoryadmin_client.models._base import Model, Party


class EvaluationCase(Model):
    id: str
    memory_id: str
    version: int
    subject_id: str | None
    messages: list[str]
    wrong: str
    corrected: str
    question: str
    evidence: list[str]
    stale: list[str]
    created_at: datetime
    actor: Party

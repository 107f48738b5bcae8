from typing import Generic, Literal, TypeVar
from urllib.parse import parse_qs, urlsplit

from pydantic import BaseModel, ConfigDict

Kind = Literal["semantic", "episodic", "procedural"] | str
MemoryStatus = (
    Literal["active", "disputed", "proposed", "scheduled", "superseded", "expired", "retracted"]
    | str
)
EvidenceKind = (
    Literal[
        "human_edit",
        "explicit_user_statement",
        "tool_result",
        "imported",
        "agent_claim",
        "inferred",
    ]
    | str
)
Outcome = Literal["created", "repeat", "changed", "disputed", "overruled"] | str
DisputeRequest = Literal["write", "correct", "expire", "retract", "restore"] | str
MessageRole = Literal["user", "assistant", "system", "developer", "tool"] | str
JobStatus = Literal["queued", "running", "succeeded", "failed"] | str
KeyRole = Literal["agent", "reader", "operator", "admin"] | str
PersonRole = Literal["member", "reader", "operator", "admin"] | str


class Model(BaseModel):
    # An answer can hold a secret or a person's words, which must not reach logs through an error.
    model_config = ConfigDict(
        frozen=True, extra="allow", defer_build=True, hide_input_in_errors=True
    )


_Item = TypeVar("_Item", bound=Model)


class Page(Model, Generic[_Item]):
    results: list[_Item]
    next: str | None

    @property
    def next_cursor(self) -> str | None:
        """What to pass to `page()` for the next page, or None on the last one."""
        return parse_qs(urlsplit(self.next).query)["cursor"][0] if self.next else None


class FieldProblem(Model):
    field: str
    message: str


class Problem(Model):
    code: str
    detail: str
    errors: list[FieldProblem]


class Party(Model):
    """Who did something."""

    type: Literal["person", "key", "link", "system", "command"] | str
    id: str | None

from collections.abc import Mapping
from typing import Literal

from typing_extensions import Unpack

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, get, given, pages, patch, post, segment
from memoryadmin_client.inputs import Id, MemoryCorrection, Moment, NewMemory, Succession
from memoryadmin_client.models import (
    Dispute,
    EvidenceKind,
    Kind,
    Memory,
    MemoryStatus,
    Page,
    Version,
    WrittenMemory,
)


class Memories(Resource[Mode]):
    """A change takes the `version` that you read. An old one raises `StaleVersionError`."""

    @endpoint
    def create(
        self, statement: str, *, idempotency_key: str | None = None, **fields: Unpack[NewMemory]
    ) -> Call[WrittenMemory]:
        """Remember something. `outcome` says whether it is new, a repeat, or now in a dispute.

        Without `subject_id` it is about the key's subject, or the cited thread's.
        `subject_id=None` shares it with the whole workspace.
        """
        return post("memories/", WrittenMemory, {"statement": statement, **fields}, idempotency_key)

    @endpoint
    def get(self, id: Id) -> Call[Memory]:
        """Read a record in any status. An erased one raises `ErasedError`."""
        return get(f"memories/{segment(id)}/", Memory)

    @listing
    def list(
        self,
        *,
        subject_id: str | None = None,
        shared: bool | None = None,
        scope: str | None = None,
        kind: Kind | None = None,
        key: str | None = None,
        external_id: str | None = None,
        evidence_kind: EvidenceKind | None = None,
        pinned: bool | None = None,
        q: str | None = None,
        status: Literal["all"] | MemoryStatus | None = None,
        valid_at: Moment | None = None,
        known_at: Moment | None = None,
        page_size: int | None = None,
    ) -> Call[Page[Memory]]:
        """Records, newest first. By default, all that are in force now and that the key may see.

        `valid_at` asks what held at a time, and `known_at` what was believed then.
        """
        return pages(
            "memories/",
            Memory,
            page_size,
            subject_id=subject_id,
            shared=shared,
            scope=scope,
            kind=kind,
            key=key,
            external_id=external_id,
            evidence_kind=evidence_kind,
            pinned=pinned,
            q=q,
            status=status,
            valid_at=valid_at,
            known_at=known_at,
        )

    @listing
    def history(self, id: Id, *, page_size: int | None = None) -> Call[Page[Version]]:
        """A record's versions, oldest first."""
        return pages(f"memories/{segment(id)}/history/", Version, page_size)

    @endpoint
    def correct(
        self,
        id: Id,
        *,
        version: int,
        idempotency_key: str | None = None,
        **fields: Unpack[MemoryCorrection],
    ) -> Call[WrittenMemory]:
        """We were wrong. A field that is left out stays as it is, and None clears it."""
        body = {"version": version, **fields}
        return patch(f"memories/{segment(id)}/", WrittenMemory, body, idempotency_key)

    @endpoint
    def supersede(
        self,
        id: Id,
        *,
        version: int,
        statement: str,
        idempotency_key: str | None = None,
        **fields: Unpack[Succession],
    ) -> Call[WrittenMemory]:
        """The world changed. Gives the new record, with the same subject, scope, key and kind."""
        return _act("supersede", id, version, {"statement": statement, **fields}, idempotency_key)

    @endpoint
    def confirm(
        self,
        id: Id,
        *,
        version: int,
        review_after: Moment | None = None,
        idempotency_key: str | None = None,
    ) -> Call[WrittenMemory]:
        """It is still true. For operators."""
        return _act("confirm", id, version, given(review_after=review_after), idempotency_key)

    @endpoint
    def expire(
        self,
        id: Id,
        *,
        version: int,
        valid_to: Moment | None = None,
        idempotency_key: str | None = None,
    ) -> Call[WrittenMemory]:
        """It no longer applies, now or from `valid_to`."""
        return _act("expire", id, version, given(valid_to=valid_to), idempotency_key)

    @endpoint
    def retract(
        self, id: Id, *, version: int, idempotency_key: str | None = None
    ) -> Call[WrittenMemory]:
        """It was never true."""
        return _act("retract", id, version, {}, idempotency_key)

    @endpoint
    def restore(
        self, id: Id, *, version: int, idempotency_key: str | None = None
    ) -> Call[WrittenMemory]:
        """Undo an expiry or a retraction."""
        return _act("restore", id, version, {}, idempotency_key)


def _act(
    act: str, id: Id, version: int, fields: Mapping[str, object], key: str | None
) -> Call[WrittenMemory]:
    body = {"version": version, **fields}
    return post(f"memories/{segment(id)}/{act}/", WrittenMemory, body, key)


class Disputes(Resource[Mode]):
    @listing
    def list(
        self,
        *,
        subject_id: str | None = None,
        status: Literal["open", "closed", "all"] | None = None,
        page_size: int | None = None,
    ) -> Call[Page[Dispute]]:
        """Disputes, oldest first. By default, the open ones."""
        return pages("disputes/", Dispute, page_size, subject_id=subject_id, status=status)

    @endpoint
    def get(self, id: Id) -> Call[Dispute]:
        """Read a dispute."""
        return get(f"disputes/{segment(id)}/", Dispute)

    @endpoint
    def resolve(
        self,
        id: Id,
        *,
        decision: Literal["keep", "accept", "both"],
        version: int | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Dispute]:
        """Keep the held record, accept the challenge or, if `unsure`, both. For operators.

        `version` is the dispute's, as you read it.
        """
        body = {"decision": decision, **given(version=version)}
        return post(f"disputes/{segment(id)}/resolve/", Dispute, body, idempotency_key)

from typing_extensions import Unpack

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, ask, get, pages, post, segment
from memoryadmin_client.inputs import ErasureTarget, Id
from memoryadmin_client.models import Erasure, ErasurePreview, Page


class Erasures(Resource[Mode]):
    @endpoint
    def create(
        self, *, idempotency_key: str | None = None, **target: Unpack[ErasureTarget]
    ) -> Call[Erasure]:
        """Erase a record, a message, a thread, a subject, a task or more, up to the workspace.

        It is hidden at once, and gone for good when `get` gives the status `done`.
        """
        return post("erasures/", Erasure, target, idempotency_key)

    @endpoint
    def preview(self, **target: Unpack[ErasureTarget]) -> Call[ErasurePreview]:
        """Count what `create` would erase, and change nothing."""
        return ask("erasures/", ErasurePreview, {**target, "dry_run": True})

    @endpoint
    def get(self, id: Id) -> Call[Erasure]:
        """Read the receipt of an erasure."""
        return get(f"erasures/{segment(id)}/", Erasure)

    @listing
    def list(self, *, page_size: int | None = None) -> Call[Page[Erasure]]:
        """The receipts of erasures, newest first."""
        return pages("erasures/", Erasure, page_size)

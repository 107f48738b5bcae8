"""The name of a store item, and what the store's search reads of its values."""

from datetime import timedelta

from django.db.models import Q

from agents.integrations.models import Item
from agents.integrations.store.indexing import index
from agents.integrations.store.items import address_of
from agents.transfer.archive import rows
from agents.transfer.archive.converting import model_of
from agents.transfer.archive.storing.records import Arrival, Batch


def claim(batch: Batch, row: rows.StoreItem) -> Item | None:
    """None if the name is taken."""
    address, workspace_id = address_of(row.namespace, row.key), batch.ids.workspace_id
    same_subject = Q(subject_id=batch.subject_id) if batch.subject_id else Q(pk__in=[])
    clashing = same_subject if row.private else same_subject | Q(private=False)
    if Item.objects.filter(clashing, workspace_id=workspace_id, address=address).exists():
        return None
    item = model_of(
        Item,
        row,
        workspace_id=workspace_id,
        subject_id=batch.subject_id,
        address=address,
        ttl=None if row.ttl_seconds is None else timedelta(seconds=row.ttl_seconds),
    )
    item.save(force_insert=True)
    return item


def index_values(item: Item, arrivals: list[Arrival]) -> None:
    for each in arrivals:
        if not each.record.is_wish:
            index(item, each.record, each.row.put_at or each.row.recorded_at)

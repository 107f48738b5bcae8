"""Keeps the store in step with what is done to its records elsewhere: edits, merges, erasures."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.erasure.registry import Holder, Plan
from agents.integrations.models import Item
from agents.integrations.store.indexing import index
from agents.memory.documents import Location
from agents.memory.edit import Edit
from agents.memory.editing import editing
from agents.memory.merging import join_documents
from agents.memory.models import Record
from agents.memory.vocabulary import Act


def locate(lines: Collection[UUID]) -> dict[UUID, Location]:
    return {
        item.id: Location(item.namespace, item.key) for item in Item.objects.filter(id__in=lines)
    }


def index_changes(edit: Edit) -> None:
    for change in edit.changes.values():
        before, record = change.before, change.after
        if not record.is_document or record.is_wish:
            continue
        is_new_value = before is None or before.fingerprint != record.fingerprint
        if is_new_value or change.act == Act.UPDATE:
            index(Item.objects.get(id=record.line), record, edit.now)


def move_items(actor: Actor, source: Subject, target: Subject) -> None:
    """Items keep their names. Only private ones can clash."""
    clashing = source.store_items.filter(address__in=target.store_items.values("address"))
    for arriving in clashing:
        staying = target.store_items.get(address=arriving.address)
        with editing(actor, target.id) as edit:
            join_documents(edit, staying.id, arriving.id)
        arriving.entries.update(item=staying)
        arriving.delete()
        staying.private &= arriving.private
        staying.save(update_fields=["private"])
    Item.with_hidden.filter(subject=source).update(subject=target)


def _hide(plan: Plan) -> None:
    """A namespace or a key can be personal, so an item goes with the last of its records."""
    lines = Record.with_hidden.filter(erasure_id=plan.id, is_document=True).values("line")
    left = Record.objects.filter(line=OuterRef("id"))
    emptied = Item.objects.filter(~Exists(left), id__in=lines)
    plan.counts["store_items"] = emptied.update(erasure_id=plan.id)


HOLDER = Holder(
    hide=_hide,
    models=[Item],
    count_labels={"store_items": _("Store items")},
    totals={"store_items": Item},
)

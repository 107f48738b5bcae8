"""Bases for the other apps' models."""

from functools import cache
from typing import ClassVar, Self, TypeVar

from django.db import models
from django.db.models.sql import Query

from agents.core.ids import new_id

M = TypeVar("M", bound=models.Model)


class Row(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)

    class Meta:
        abstract = True


class NotErased(models.Manager[M]):
    def get_queryset(self) -> models.QuerySet[M]:
        rows = super().get_queryset()
        rows.query = _not_erased(self.model).chain()
        return rows


@cache
def _not_erased(model: type[models.Model]) -> Query:
    """Most queries start from this, and it is quicker to copy than to build."""
    return models.QuerySet(model).filter(erasure_id=None).query


class Erasable(Row):
    """A row that an erasure hides at once, by setting `erasure_id`, and deletes in its job."""

    erasure_id = models.UUIDField(null=True, editable=False)

    objects: ClassVar[NotErased[Self]] = NotErased()
    with_hidden: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True


def hidden_rows_index(name: str) -> models.Index:
    """Lets an erasure's job find its rows. It is empty at all other times."""
    return models.Index(
        fields=["erasure_id"], name=name, condition=models.Q(erasure_id__isnull=False)
    )


def one_of(name: str, field: str, choices: type[models.TextChoices]) -> models.CheckConstraint:
    return models.CheckConstraint(name=name, condition=models.Q(**{f"{field}__in": choices.values}))

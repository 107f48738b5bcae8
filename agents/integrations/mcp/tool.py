"""How the function of a REST route becomes a tool."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, cast

from django.db.models import QuerySet
from rest_framework import serializers

from agents.access.actor import Actor
from agents.access.rest import Call, Handler, WithStatus
from agents.access.roles import Right
from agents.core.fields import Shape, Strict, shown, validated
from agents.core.paging import paginate
from agents.core.text import check_storable


class Effect(Enum):
    READS = auto()
    ADDS = auto()
    ALTERS = auto()


@dataclass(frozen=True, kw_only=True)
class Tool:
    """An argument named `id` stands for the one in the route's path."""

    name: str
    title: str
    description: str
    route: Handler
    takes: type[Strict]
    gives: type[Shape] | None = None  # in place of the route's
    needs: Right | None = None
    effect: Effect = Effect.READS
    is_idempotent: bool = True
    prepare: Callable[[Call], None] | None = None  # turns its own arguments into the route's

    @cached_property
    def answer_shape(self) -> type[Shape]:
        gives = self.gives or self.route.endpoint.gives
        if not self.route.is_paged:
            return gives
        cursor = serializers.CharField(allow_null=True, help_text="Null on the last page.")
        fields = {"results": gives(many=True), "next_cursor": cursor}
        return type(f"{gives.__name__}ToolPage", (serializers.Serializer,), fields)

    def is_open_to(self, actor: Actor) -> bool:
        return self.needs is None or actor.may(self.needs)

    def run(self, actor: Actor, arguments: dict[str, Any]) -> object:
        if self.needs:
            actor.require(self.needs)
        check_storable(arguments)
        call = Call(actor, validated(self.takes, arguments))
        if self.prepare:
            self.prepare(call)
        result = self._page(call) if self.route.is_paged else self._one(call)
        return shown(self.answer_shape, result)

    def _one(self, call: Call) -> object:
        ids = {"id": call.given.pop("id")} if "id" in call.given else {}
        result = self.route.function(call, **ids)
        return result.result if isinstance(result, WithStatus) else result

    def _page(self, call: Call) -> object:
        cursor, size = call.given.pop("cursor", ""), call.given.pop("limit")
        page = paginate(cast(QuerySet[Any], self.route.function(call)), cursor=cursor, size=size)
        expand = self.route.endpoint.expand
        items = expand(call, page.items) if expand else page.items
        return {"results": items, "next_cursor": page.next_cursor}

from dataclasses import fields
from typing import Any, cast
from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from agents.access import replays
from agents.access.actor import Actor
from agents.access.rest import Call, Endpoint, Handler, as_response, rendered, route
from agents.access.roles import Right
from agents.contexts import feedback, making, reading, shapes
from agents.contexts.asking import Ask, Settings
from agents.contexts.models import Context
from agents.core.fields import Strict, shown, validated
from agents.threads.writing import NewMessage


class _AssemblingFirst(Handler):
    """Assembling calls models, so an `Idempotency-Key`'s transaction holds only the storing."""

    def respond(self, request: Request, ids: dict[str, Any]) -> HttpResponse:
        actor, key = cast(Actor, request.auth), request.headers.get(replays.HEADER)
        if key is None:
            return super().respond(request, ids)
        validated(Strict, request.query_params.dict())
        ask = _ask(validated(shapes.ContextRequest, dict(request.data)))
        if not actor.may(Right.CONVERSE):
            return as_response(_answer(making.preview(actor, ask)))
        same = (request.method, request.path, request.data)

        def keep(draft: making.Draft) -> replays.Answer:
            if draft.erased_words:
                return _answer(draft.keep())
            return replays.once(actor, key, same, lambda: _answer(draft.keep()))

        stored = replays.look_up(actor, key, same)
        return as_response(stored or making.draft_and_keep(actor, ask, keep))


def _answer(context: Context) -> replays.Answer:
    return replays.Answer(200, rendered(shown(shapes.Context, context)))


def _ask(given: dict[str, Any]) -> Ask:
    named = _present(given)
    settings = {f.name: named.pop(f.name) for f in fields(Settings) if f.name in named}
    if "messages" in named:
        named["messages"] = [NewMessage(**{"id": ""} | _present(m)) for m in named["messages"]]
    return Ask(**named, settings=Settings(**settings))


def _present(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value is not None}


def create_context(call: Call) -> object:
    """Assemble the messages for a model's next call, within a budget of tokens.

    If the instructions, the task's state and the request don't fit, the answer is 422. A reader
    gets the same messages, and nothing is stored.
    """
    make = making.make_context if call.actor.may(Right.CONVERSE) else making.preview
    return make(call.actor, _ask(call.given))


@Endpoint(shapes.ListedContext, takes=shapes.ContextFilter)
def list_contexts(call: Call) -> object:
    """List contexts, newest first."""
    return reading.list_contexts(call.actor, **call.given)


@Endpoint(shapes.Context)
def get_context(call: Call, id: UUID) -> object:
    """Read a context as the model was given it."""
    return reading.get_context(call.actor, id)


@Endpoint(shapes.Feedback, takes=shapes.NewFeedback)
def give_feedback(call: Call, id: UUID) -> object:
    """Report a record of the context as helpful, wrong or irrelevant.

    `wrong` opens a dispute for a person to decide. Until then the record stays in force.
    """
    return feedback.give_feedback(call.actor, id, **call.given)


assemble = _AssemblingFirst(Endpoint(shapes.Context, takes=shapes.ContextRequest), create_context)

urlpatterns = [
    route("contexts/", get=list_contexts, post=assemble),
    route("contexts/<uuid:id>/", get=get_context),
    route("contexts/<uuid:id>/feedback/", post=give_feedback),
]

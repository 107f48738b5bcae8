"""The playground's page, and what its box and its buttons do."""

from http import HTTPStatus
from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import trigger_client_event

from agents.access.roles import Right
from agents.access.subjects import find_subject
from agents.consolidation.privacy.choices import choices_of
from agents.contexts.reading import list_contexts
from agents.core.errors import Refusal
from agents.core.ids import fingerprint, new_id
from agents.dashboard.playground import chatting, conversation, quadrants, scratchpad, ticket, turns
from agents.dashboard.playground.chatting import Window
from agents.dashboard.playground.conversation import Conversation
from agents.dashboard.playground.forms import Press, Saying, Setup
from agents.dashboard.playground.quadrants import LongTerm, Reading, Scratchpad
from agents.dashboard.visit import Visit, page
from agents.inference import llm
from agents.threads.models import Thread

LIVE = "playground"  # the target of a request for the parts that change


@page("GET", "POST", needs=Right.OPERATE)
def start(visit: Visit) -> HttpResponse:
    if visit.request.method != "POST":
        return _show(visit, None)
    form = Saying(visit.request.POST)
    given = form.checked()
    said = {name: given[name] for name in ("subject", "scope", "text", "token", "confirmed")}
    thread = chatting.begin(visit.actor, **said)
    scratchpad.end_earlier(visit.actor, thread)
    return _after_saying(visit, thread, form)


@page("GET", "POST", needs=Right.OPERATE)
def chat(visit: Visit, id: UUID) -> HttpResponse:
    if visit.request.method != "POST":
        return _show(visit, turns.playground_thread(visit.actor, id))
    form = Saying(visit.request.POST)
    given = form.checked()
    thread = chatting.say(visit.actor, id, text=given["text"], token=given["token"])
    return _after_saying(visit, thread, form)


@page("POST", needs=Right.OPERATE)
def answer(visit: Visit, id: UUID) -> HttpResponse:
    thread = turns.playground_thread(visit.actor, id)
    window = _window(visit, thread, Setup(visit.request.POST))
    chatting.answer(visit.actor, id, window)
    return _played(visit, thread, window)


@page("POST", needs=Right.OPERATE)
def run_operation(visit: Visit, id: UUID) -> HttpResponse:
    thread, form = turns.playground_thread(visit.actor, id), Press(visit.request.POST)
    given = form.checked()
    ticket.run(visit.actor, id, token=given["token"], again=given["again"])
    return _played(visit, thread, _window(visit, thread, form))


def _after_saying(visit: Visit, thread: Thread, form: Saying) -> HttpResponse:
    """The message is stored by now, so a refusal of its context must not look like its own."""
    window = _window(visit, thread, form)
    try:
        chatting.answer(visit.actor, thread.id, window)
    except Refusal as refusal:
        return _played(visit, thread, window, problem=refusal.detail)
    return _played(visit, thread, window)


def _window(visit: Visit, thread: Thread, setup: Setup) -> Window:
    latest = list_contexts(visit.actor, thread=thread.name).first()
    return setup.chosen(conversation.window_of(latest))


def _played(visit: Visit, thread: Thread, window: Window, problem: str = "") -> HttpResponse:
    url = f"{reverse('playground-thread', args=[thread.id])}?{_query(window)}"
    if "HX-Request" not in visit.request.headers:
        return redirect(url)
    response = visit.render("partials/toast.html", text=problem, failed=True)
    return trigger_client_event(
        response if problem else HttpResponse(status=HTTPStatus.NO_CONTENT), "played", {"url": url}
    )


def _query(window: Window, **more: str) -> str:
    given = {name: value for name, value in more.items() if value}
    return urlencode({**given, "window": window.turns, "budget": window.budget_tokens})


def _show(visit: Visit, thread: Thread | None) -> HttpResponse:
    actor, setup = visit.actor, Setup(visit.request.GET)
    name, scope = setup.checked()["subject"], setup.checked()["scope"]
    reading, talk, pad = Reading(), Conversation(), Scratchpad()
    if thread:
        subject, scope = thread.subject, thread.scope
        name = subject.name if subject else ""
        # Before what the worker writes, or the page could stop asking just ahead of a change.
        reading = quadrants.reading_of(actor, thread)
        talk, pad = conversation.read(actor, thread), quadrants.scratchpad_of(actor, thread)
    else:
        subject = find_subject(actor, name)
    kept = quadrants.long_term_of(actor, subject, scope, thread) if subject else LongTerm()
    stamp = _stamp(reading, talk, pad, kept)
    if visit.request.GET.get("seen") == stamp:
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    window = setup.chosen(talk.window)
    shown = {"subject": name, "scope": scope, "window": window.turns}
    return visit.render(
        "playground/playground.html",
        setup=Setup(initial={**shown, "budget": window.budget_tokens}),
        thread=thread,
        subject=subject,
        is_real=chatting.has_real_memory(actor, subject),
        choices=choices_of(subject.id) if subject else None,
        llm=llm.state(actor.workspace_id),
        talk=talk,
        pad=pad,
        kept=kept,
        reading=reading,
        is_live=visit.request.headers.get("HX-Target") == LIVE,
        is_pending=reading.is_pending or talk.is_replying or pad.is_pending,
        poll_query=_query(window, seen=stamp),
        new_query=_query(window, subject=name, scope=scope),
        token=new_id().hex,
    )


def _stamp(reading: Reading, talk: Conversation, pad: Scratchpad, kept: LongTerm) -> str:
    """It changes with whatever a poll waits for. While it stands, the page is left alone."""
    return fingerprint(
        (reading, talk.is_replying, talk.failure),
        [(line.message.id, line.context_id, len(line.turn.facts)) for line in talk.lines],
        (pad.is_pending, pad.row and pad.row.task.last_event),
        [card.item for card in (*kept.episodes, *kept.facts)],
        [url for group in kept.summary_groups for _point, url in group.lines],
    ).hex

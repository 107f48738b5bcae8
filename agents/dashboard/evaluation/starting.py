"""Starting a run, of a suite that has a name or of a file."""

from typing import Any

from django.conf import settings
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Invalid, Refusal
from agents.core.parsing import content_length
from agents.core.responses import as_json
from agents.dashboard.evaluation.forms import FROM_A_FILE, NewRunFilters, RunForm
from agents.dashboard.visit import Visit, page
from agents.evaluation import directing, reading, uploading
from agents.evaluation.suites.named import named_suite


@page("GET", "POST", needs=Right.OPERATE)
def new_run(visit: Visit) -> HttpResponse:
    def start(given: dict[str, Any]) -> HttpResponse:
        if given["suite"] == FROM_A_FILE:  # With one chosen, the form goes to `upload`.
            raise Invalid(_("Choose a file."), field="suite")
        run = directing.start(visit.actor, named_suite(visit.actor, given["suite"]), form.choices())
        return redirect("evaluation", run.id)

    like = NewRunFilters(visit.request.GET).checked()["like"]
    initial = RunForm.initial_like(reading.get_evaluation(visit.actor, like)) if like else {}
    form = RunForm.of(visit.request, initial=initial)
    return form.submit(start) or visit.render(
        "evaluations/new.html",
        status=form.http_status,
        form=form,
        llm=llm_name(),
        most_bytes=limits.EVALUATION_UPLOAD_BYTES,
    )


@page("POST", needs=Right.OPERATE)
def upload(visit: Visit) -> HttpResponse:
    """For evaluations.js, which sends the file as the body and the form as the query."""
    request, form = visit.request, RunForm(visit.request.GET)
    try:
        if not form.is_valid():
            field, errors = next(iter(form.errors.items()))
            raise Invalid(str(errors[0]), field=field)
        size, name = content_length(request), request.GET.get("name", "")
        with uploading.receive(visit.actor, request, size=size, name=name) as file:
            run = directing.start(visit.actor, file.as_suite(), form.choices())
    except Refusal as refusal:
        return as_json(refusal)
    return JsonResponse({"url": reverse("evaluation", args=[run.id])}, status=201)


def llm_name() -> str:
    return settings.LLM.model if settings.LLM else ""

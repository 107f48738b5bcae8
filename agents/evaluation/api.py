import hashlib
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes

from agents.access import replays
from agents.access.rest import (
    REPLAY_HEADER,
    Call,
    Endpoint,
    RawEndpoint,
    as_response,
    rendered,
    route,
)
from agents.access.roles import Right
from agents.access.shapes import Done
from agents.core.errors import Invalid, Mismatch
from agents.core.fields import Paging
from agents.core.parsing import content_length
from agents.evaluation import directing, hypotheses, reading, reporting, shapes, uploading
from agents.evaluation.metrics import Metric
from agents.evaluation.suites import named
from agents.execution.artifacts.downloading import attachment
from agents.execution.artifacts.uploading import ANY_BYTES


@Endpoint(shapes.EvaluationCatalogue)
def get_evaluation_catalogue(call: Call) -> object:
    """List the suites that can be run by name, and the metrics that a report has."""
    call.actor.require(Right.OVERSEE)
    suites = [{"name": name, "label": label} for name, label in named.NAMES.items()]
    return {"suites": suites, "metrics": list(Metric)}


@Endpoint(shapes.Evaluation, takes=shapes.NewEvaluation, statuses=(201,))
def create_evaluation(call: Call) -> object:
    """Run a suite that has a name.

    A job does it. Read the evaluation until it has a `finished_at`, and then read its report.
    """
    call.actor.require(Right.OPERATE)
    choices = dict(call.given)
    return directing.start(call.actor, named.named_suite(call.actor, choices.pop("suite")), choices)


@RawEndpoint(
    takes=shapes.EvaluationUpload,
    headers=[REPLAY_HEADER],
    request={ANY_BYTES: OpenApiTypes.BINARY},
    responses={201: shapes.Evaluation},
)
def upload_evaluation(call: Call, request: HttpRequest) -> HttpResponse:
    """Run the suite whose file is the body. Its format is detected."""
    call.actor.require(Right.OPERATE)
    if request.content_type == "multipart/form-data":
        raise Invalid("Send the file itself as the body, as with curl's --data-binary.")
    choices = dict(call.given)
    name, sha256 = choices.pop("name"), choices.pop("sha256", None)
    with uploading.receive(call.actor, request, size=content_length(request), name=name) as file:
        if sha256 not in (None, file.sha256):
            detail = "The body has another SHA-256. Nothing was stored."
            raise Mismatch(detail, field="sha256", code="sha256_mismatch")

        def start() -> replays.Answer:
            evaluation = directing.start(call.actor, file.as_suite(), choices)
            return replays.Answer(201, rendered(shapes.Evaluation(evaluation).data))

        if (key := request.headers.get(replays.HEADER)) is None:
            return as_response(start())
        same = (request.method, request.path, call.given, file.sha256)
        return as_response(replays.once(call.actor, key, same, start))


@Endpoint(shapes.Evaluation, takes=Paging)
def list_evaluations(call: Call) -> object:
    """List evaluations, newest first."""
    return reading.list_evaluations(call.actor)


@Endpoint(shapes.Evaluation)
def get_evaluation(call: Call, id: UUID) -> object:
    """Read how far an evaluation has come."""
    return reading.get_evaluation(call.actor, id)


@RawEndpoint(responses={200: shapes.EvaluationReport})
def get_evaluation_report(call: Call, request: HttpRequest, id: UUID) -> HttpResponse:
    """Read the figures of each arm, and the trials that went wrong.

    Until the run is done, they are those of the scenarios that it has finished.
    """
    report = reporting.report_of(reading.get_evaluation(call.actor, id))
    return as_response(replays.Answer(200, rendered(report)))


@Endpoint(shapes.Evaluation)
def cancel_evaluation(call: Call, id: UUID) -> object:
    """Stop an evaluation. The scenarios that it has finished stay in its report."""
    return directing.cancel(call.actor, id)


@Endpoint(shapes.Evaluation)
def resume_evaluation(call: Call, id: UUID) -> object:
    """Go on with an evaluation that has failed or was cancelled."""
    return directing.resume(call.actor, id)


@Endpoint(Done)
def remove_evaluation(call: Call, id: UUID) -> object:
    """Remove an evaluation with its trials, and stop it if it is running."""
    directing.delete(call.actor, id)
    return {"id": id}


@Endpoint(shapes.ListedTrial, takes=shapes.TrialFilter)
def list_trials(call: Call, id: UUID) -> object:
    """List an evaluation's trials, in the order of asking. Each is one case put to one arm."""
    return reading.list_trials(call.actor, id, **call.given)


@Endpoint(shapes.Trial)
def get_trial(call: Call, id: UUID, trial_id: UUID) -> object:
    """Read a trial with the context that its arm gave the model."""
    return reading.get_trial(call.actor, id, trial_id)


@RawEndpoint(takes=shapes.HypothesesChoice, responses={(200, ANY_BYTES): OpenApiTypes.BINARY})
def download_hypotheses(call: Call, request: HttpRequest, id: UUID) -> HttpResponseBase:
    """Download one arm's replies, as the JSON Lines that LongMemEval's own judge reads."""
    arm = call.given["arm"]
    lines = list(hypotheses.lines(call.actor, id, arm))
    return attachment(
        (line for line in lines),
        name=f"hypotheses-{arm}.jsonl",
        size=sum(map(len, lines)),
        sha256=hashlib.sha256(b"".join(lines)).hexdigest(),
    )


urlpatterns = [
    route("evaluations/", get=list_evaluations, post=create_evaluation),
    route("evaluations/upload/", post=upload_evaluation),
    route("evaluations/catalogue/", get=get_evaluation_catalogue),
    route("evaluations/<uuid:id>/", get=get_evaluation),
    route("evaluations/<uuid:id>/report/", get=get_evaluation_report),
    route("evaluations/<uuid:id>/cancel/", post=cancel_evaluation),
    route("evaluations/<uuid:id>/resume/", post=resume_evaluation),
    route("evaluations/<uuid:id>/remove/", post=remove_evaluation),
    route("evaluations/<uuid:id>/trials/", get=list_trials),
    route("evaluations/<uuid:id>/trials/<uuid:trial_id>/", get=get_trial),
    route("evaluations/<uuid:id>/hypotheses/", get=download_hypotheses),
]

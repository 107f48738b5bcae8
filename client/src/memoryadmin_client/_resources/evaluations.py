from collections.abc import Sequence
from dataclasses import replace

from typing_extensions import Unpack

from memoryadmin_client._binding import Mode, Resource, endpoint, listing, stepwise
from memoryadmin_client._calls import Call, Repeat, get, given, pages, post, segment
from memoryadmin_client._files import Download, Upload, name_of
from memoryadmin_client._guard.steps import Steps
from memoryadmin_client._polling import poll
from memoryadmin_client.inputs import EvaluationChoices, File, Id
from memoryadmin_client.models import (
    Arm,
    Done,
    Evaluation,
    EvaluationCatalogue,
    EvaluationReport,
    ListedTrial,
    Miss,
    Model,
    Page,
    Trial,
)


class Evaluations(Resource[Mode]):
    @endpoint
    def catalogue(self) -> Call[EvaluationCatalogue]:
        """The suites that can be run by name, and the metrics that a report has."""
        return get("evaluations/catalogue/", EvaluationCatalogue)

    @endpoint
    def create(
        self,
        suite: str | None = None,
        *,
        arms: Sequence[Arm] | None = None,
        idempotency_key: str | None = None,
        **choices: Unpack[EvaluationChoices],
    ) -> Call[Evaluation]:
        """Run a suite that has a name, by default the built-in one. `wait` for its end."""
        body = given(suite=suite, arms=arms, **choices)
        return post("evaluations/", Evaluation, body, idempotency_key)

    @endpoint
    def upload(
        self,
        source: File | bytes,
        *,
        name: str | None = None,
        arms: Sequence[Arm] | None = None,
        sha256: str | None = None,
        idempotency_key: str | None = None,
        **choices: Unpack[EvaluationChoices],
    ) -> Call[Evaluation]:
        """Run the suite in the file at a path, the rest of an open binary file, or some bytes.

        The server reads all of it before it answers, and raises `InvalidError` at its first flaw.
        """
        name = name_of(source) if name is None else name
        listed = None if arms is None else ",".join(arms)
        call: Call[Evaluation] = Call(
            "POST",
            "evaluations/upload/",
            Evaluation,
            Repeat.UNDER_KEY,
            query=given(name=name, arms=listed, sha256=sha256, **choices),
            idempotency_key=idempotency_key,
            upload=Upload(source, "application/octet-stream"),
        )
        return call.waiting(True)

    @endpoint
    def get(self, id: Id) -> Call[Evaluation]:
        """Read how far an evaluation has come."""
        return _read(id)

    @stepwise
    def wait(self, id: Id, *, timeout: float | None = None) -> Steps[Evaluation]:
        """The evaluation, once it is done, has failed or was cancelled. Its `status` says which.

        Raises `WaitTimeoutError` if it is still at work after `timeout` seconds.
        """
        return poll(_read(id), lambda found: found.finished_at is None, timeout)

    @listing
    def list(self, *, page_size: int | None = None) -> Call[Page[Evaluation]]:
        """Evaluations, newest first."""
        return pages("evaluations/", Evaluation, page_size)

    @endpoint
    def report(self, id: Id) -> Call[EvaluationReport]:
        """Each arm's figures and the trials that went wrong, of the scenarios finished so far."""
        return get(f"evaluations/{segment(id)}/report/", EvaluationReport)

    @endpoint
    def cancel(self, id: Id, *, idempotency_key: str | None = None) -> Call[Evaluation]:
        """Stop an evaluation. The scenarios that it has finished stay in its report."""
        return post(f"evaluations/{segment(id)}/cancel/", Evaluation, {}, idempotency_key)

    @endpoint
    def resume(self, id: Id, *, idempotency_key: str | None = None) -> Call[Evaluation]:
        """Go on with an evaluation that has failed or was cancelled."""
        return post(f"evaluations/{segment(id)}/resume/", Evaluation, {}, idempotency_key)

    @endpoint
    def remove(self, id: Id, *, idempotency_key: str | None = None) -> Call[Done]:
        """Remove an evaluation with its trials, and stop it if it is running."""
        return post(f"evaluations/{segment(id)}/remove/", Done, {}, idempotency_key)

    @listing
    def trials(
        self,
        id: Id,
        *,
        arm: Arm | None = None,
        miss: Miss | None = None,
        fault: str | None = None,
        category: str | None = None,
        case: str | None = None,
        page_size: int | None = None,
    ) -> Call[Page[ListedTrial]]:
        """Its trials in the order of asking. `fault` is a metric's path.

        `miss` and `fault` may also be "any".
        """
        filters = given(arm=arm, miss=miss, fault=fault, category=category, case=case)
        return pages(f"evaluations/{segment(id)}/trials/", ListedTrial, page_size, **filters)

    @endpoint
    def trial(self, id: Id, trial_id: Id) -> Call[Trial]:
        """A trial with the context that its arm gave the model."""
        return get(f"evaluations/{segment(id)}/trials/{segment(trial_id)}/", Trial)

    @endpoint
    def download_hypotheses(self, id: Id, to: File, *, arm: Arm | None = None) -> Call[None]:
        """Write an arm's replies, by default those of `memory`, for LongMemEval's own judge."""
        call = get(f"evaluations/{segment(id)}/hypotheses/", Model, arm=arm)
        return replace(call, download=Download(to)).then(lambda _: None)


def _read(id: Id) -> Call[Evaluation]:
    return get(f"evaluations/{segment(id)}/", Evaluation)

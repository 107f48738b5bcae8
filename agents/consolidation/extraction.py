"""Extract with a model: what it may be shown, and how its findings join those of the rules."""

from datetime import timedelta

from django.db.models.functions import Left
from django.utils import timezone

from agents.consolidation.capture import Said
from agents.consolidation.findings import Finding, Reading, Skip
from agents.consolidation.model import asking
from agents.consolidation.models import Run
from agents.consolidation.privacy.choices import Choices
from agents.consolidation.rules.secrets import has_secret
from agents.consolidation.selection import OPEN, Batch
from agents.consolidation.vocabulary import Fallback, RunStatus, Stage
from agents.core import limits
from agents.threads.models import Message, Speaker

_PATIENCE = timedelta(hours=1)
_ASKED_READ, _ASKED_SHOWN = 4_000, 300


def with_model(run: Run, batch: Batch, choices: Choices) -> Batch:
    """The part of the batch that one call takes, with the model's findings added."""
    taken, passages = _fitting(run, batch, choices)
    if not passages:
        return taken
    bill = asking.Bill()
    try:
        proposed = asking.ask(run.workspace_id, list(passages.values()), bill)
    except asking.CapReached:
        run.fallback = Fallback.CAP
        return batch
    except asking.ModelFailed:
        if not _has_long_failed(run, taken):
            raise
        run.fallback = Fallback.FAILING
        return batch
    finally:
        run.model, run.cost = bill.model, bill.cost
        run.input_tokens, run.output_tokens = bill.input_tokens, bill.output_tokens
    pairs = zip(passages, proposed, strict=True)
    return taken | {said: _joined(taken[said], theirs) for said, theirs in pairs}


def _fitting(run: Run, batch: Batch, choices: Choices) -> tuple[Batch, dict[Said, asking.Passage]]:
    taken: Batch = {}
    passages: dict[Said, asking.Passage] = {}
    size = 0
    for said, reading in batch.items():
        if spans := _open_spans(reading):
            asked = _asked_before(run, said, choices)
            size += len(asked) + sum(stop - start for start, stop in spans)
            is_full = size > limits.LLM_BATCH_CHARS or len(passages) == limits.LLM_BATCH_MESSAGES
            if passages and is_full:
                break
            passages[said] = asking.Passage(said.text, spans, said.said_at, asked)
        taken[said] = reading
    return taken, passages


def _open_spans(reading: Reading) -> list[tuple[int, int]]:
    closed = [skip for skip in reading.skips if skip.reason not in OPEN]
    parts: list[Finding | Skip] = [*reading.findings, *reading.skips]
    spans: list[tuple[int, int]] = []
    for part in sorted(parts, key=lambda part: part.start):
        if any(_overlap(part, skip) for skip in closed):
            continue
        if spans and part.start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(part.stop, spans[-1][1]))
        elif part.start < part.stop:
            spans.append((part.start, part.stop))
    return spans


def _asked_before(run: Run, said: Said, choices: Choices) -> str:
    """The end of the assistant's last words, without which "in Perm" means nothing."""
    before = Message.objects.filter(thread=run.thread_id, created_at__lte=said.said_at)
    before = before.exclude(created_at=said.said_at, position__gte=said.position)
    latest = before.order_by("-created_at", "-position").values_list(
        "role", "withheld", "off_record", Left("text", _ASKED_READ + 1)
    )
    for role, withheld, off_record, text in latest[:1]:
        is_open = role == Speaker.ASSISTANT and not (withheld or off_record)
        if is_open and text and len(text) <= _ASKED_READ:
            return "" if has_secret(text) or choices.excludes(text) else str(text[-_ASKED_SHOWN:])
    return ""


def _joined(ours: Reading, theirs: Reading) -> Reading:
    """Where both found the same words, the rules' finding stands."""
    added = [
        found
        for found in theirs.findings
        if found.inferred or not any(_overlap(found, own) for own in ours.findings)
    ]
    skips = [skip for skip in ours.skips if not any(_overlap(skip, found) for found in added)]
    return Reading(ours.findings + added, skips + theirs.skips)


def _overlap(one: Finding | Skip, other: Finding | Skip) -> bool:
    return one.start < other.stop and other.start < one.stop


def _has_long_failed(run: Run, batch: Batch) -> bool:
    """Whether the model has long failed on these messages, so that the rules go on alone."""
    return Run.objects.filter(
        thread=run.thread_id,
        status=RunStatus.FAILED,
        stage=Stage.EXTRACT,
        started_at__range=(next(iter(batch)).received_at, timezone.now() - _PATIENCE),
    ).exists()

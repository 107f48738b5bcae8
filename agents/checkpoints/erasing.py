"""What this app holds. Checkpoints go with their thread, and lose a message that is erased."""

from collections import defaultdict

from django.db.models import Exists, F, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from agents.checkpoints.models import Checkpoint, Piece, Write, checkpoint_stone
from agents.checkpoints.packing import pack
from agents.checkpoints.redaction import Redaction, message_stone, messages_in
from agents.checkpoints.shelf import Shelf
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Plan
from agents.erasure.tombstones import bury
from agents.threads.models import Message, Thread
from agents.threads.writing import as_sent


def _hide(plan: Plan) -> None:
    if plan.target.type == TargetType.MESSAGE:
        _lose_messages(plan)
        return
    checkpoints = Checkpoint.objects.filter(thread__erasure_id=plan.id)
    rows = list(checkpoints.values_list("id", "thread__name", "namespace", "name"))
    stones = (checkpoint_stone(plan.actor.workspace_id, *row[1:]) for row in rows)
    bury(plan, ((stone, plan.target.subject_id) for stone in stones))
    plan.touched.update(row[0] for row in rows)
    plan.counts["checkpoints"] = len(rows)


def _lose_messages(plan: Plan) -> None:
    by_thread = defaultdict(list)
    for message in Message.with_hidden.filter(erasure_id=plan.id).select_related("thread"):
        by_thread[message.thread].append(message)
    stones = (
        (message_stone(thread, sent.id, sent.fingerprint), thread.subject_id)
        for thread, erased in by_thread.items()
        for sent in map(as_sent, erased)
    )
    bury(plan, stones)
    threads = Thread.objects.filter(id__in=[thread.id for thread in by_thread])
    held = (Exists(m.objects.filter(thread=OuterRef("id"))) for m in (Checkpoint, Write, Piece))
    for thread in threads.filter(Q(*held, _connector=Q.OR)):
        if plan.is_for_good:
            _redact(plan, thread, by_thread[thread])
        else:  # An undone import: the states that stay are as they were before it.
            _end_loans(thread, by_thread[thread])
    if plan.is_for_good:
        threads.update(redactions=F("redactions") + 1)


def _redact(plan: Plan, thread: Thread, erased: list[Message]) -> None:
    """Rewrites every value that holds the messages, so not even their hashes are left."""
    shelf = Shelf(thread.id)
    checkpoints = list(Checkpoint.objects.filter(thread=thread).defer("packed_frame"))
    writes = list(Write.objects.filter(thread=thread))
    roots = [checkpoint.state for checkpoint in checkpoints] + [write.value for write in writes]
    everything = roots + [shelf.node(digest) for digest in shelf.load_all(roots)]

    names = {message.sent_id for message in erased}
    fingerprints = {message.fingerprint for message in erased}
    found = [(as_sent(message), None) for message in erased] + [
        (message, node)
        for message, node in messages_in(shelf, everything)
        if message.id in names or (not message.id and message.fingerprint in fingerprints)
    ]
    redaction = Redaction(shelf)
    for message, node in found:
        redaction.add(message, node)
    stones = {message_stone(thread, message.id, message.fingerprint) for message, _ in found}
    bury(plan, ((stone, thread.subject_id) for stone in stones))

    changed = [checkpoint for checkpoint in checkpoints if _clean(redaction, checkpoint)]
    Checkpoint.objects.bulk_update(changed, ["packed_state", "metadata"], batch_size=100)
    for write in writes:
        value = redaction.clean(write.value, is_wording=write.channel == "messages")
        if value is not write.value:
            write.value, write.packed_value = value, pack(value)
            write.save(update_fields=["packed_value"])
    roots = [checkpoint.state for checkpoint in checkpoints] + [write.value for write in writes]
    shelf.store(roots)
    shelf.drop_all_but(roots)
    _end_loans(thread, erased)
    plan.touched.update(checkpoint.id for checkpoint in changed)
    plan.counts["checkpoints"] += len(changed)


def _end_loans(thread: Thread, leaving: list[Message]) -> None:
    """A piece that points to one of these messages for its text gets a copy of that text."""
    texts = {message.id: message.text for message in leaving}
    for piece in Piece.objects.filter(thread=thread, message_id__in=texts):
        assert piece.message_id is not None
        piece.body, piece.message_id = pack(texts[piece.message_id]), None
        piece.save(update_fields=["body", "message_id"])


def _clean(redaction: Redaction, checkpoint: Checkpoint) -> bool:
    state = redaction.clean_state(checkpoint.state, checkpoint.messages_key)
    metadata = redaction.clean(checkpoint.metadata)
    if state == checkpoint.state and metadata is checkpoint.metadata:
        return False
    checkpoint.state, checkpoint.packed_state, checkpoint.metadata = state, pack(state), metadata
    return True


HOLDER = Holder(hide=_hide, models=[], count_labels={"checkpoints": _("Checkpoints")})

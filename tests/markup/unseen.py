"""The fields whose own marks are on no page that the crawl reaches. All others must be read."""

# Each name is a field of the routes under this path, or of the form at it.
_REFUSED = {  # It must name something that exists, or have a form of its own, as a URL does.
    "checkpoints": """
        expected_latest parent_checkpoint_id messages.id messages.content tool_calls
        checkpoint.expected_latest checkpoint.parent_checkpoint_id
    """,
    "checks": "url headers",
    "consolidations": "subject_id thread_id",
    "contexts": "subject_id task_id",
    "evaluation-cases": "evidence stale",
    "evaluations": "suite",
    "exports": "subject_id",
    "imports": "encoding format timezone",
    "invitations": "subject_id",
    "operations": "attempt_token",
    "people": "subject_id",
    "store": "subject_patterns",
    "tasks": "merge merge_rules",
    "webhooks": "url",
}
_MARKED_IN_ANNS = {  # Her things, from tests/access, hold markup here, and their pages are read.
    "checkpoints": "checkpoint.metadata",
    "memories": "evidence.thread_id evidence.message_id",
    "messages": "messages.id",
    "operations": "source",
    "tasks": "artifact_refs question reason",
}
_NOT_SHOWN = {  # It is for programs, or secret.
    "/account/": "password",
    "/signin/": "password",
    "checkpoints": """
        messages_key task_id task_path checkpoint.frame checkpoint.messages_key
        writes.checkpoint_id writes.task_id writes.task_path
    """,
    "contexts": "messages.id messages.tool_call_id messages.tool_calls",
    "messages": "messages.tool_call_id",
    "store": "puts.index user_id",
}

UNSEEN = {
    f"{path} {field}"
    for group in (_REFUSED, _MARKED_IN_ANNS, _NOT_SHOWN)
    for path, fields in group.items()
    for field in fields.split()
}

"""What is timed: every route that answers GET, and then the filters and depths of the lists."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from django.urls import URLPattern, URLResolver, get_resolver

from benchmarks.pages.sentences import ABSENT, COMMON, RARE, UNCOMMON
from benchmarks.pages.shape import HEAVY, TYPICAL

API = "api/v1/"
# Which of `cast.places` a route's id is, by what stands before it.
_IDS = {
    "memories": "memory",
    "subjects": "subject",
    "threads": "thread",
    "messages": "graph_message",
    "checkpoints": "checkpoint",
    "contexts": "context",
    "consolidation": "run",
    "consolidations": "run",
    "playground": "playground",
    "evaluations": "evaluation",
    "trials": "trial",
    "cases": "saved_case",
    "evaluation-cases": "saved_case",
    "tasks": "task",
    "artifacts": "artifact",
    "operations": "operation",
    "disputes": "dispute",
    "imports": "done_import",
    "exports": "export",
    "erasures": "erasure",
    "jobs": "job",
    "people": "person",
    "webhooks": "webhook",
    "checks": "check",
}
_ID = re.compile(r"([\w-]+)/<uuid:\w+>")
_NO_ID = "00000000-0000-0000-0000-000000000000"  # for routes that only take a POST

# Routes that are timed by another path, or by none.
INSTEAD = {
    "erase/<slug:target_type>/<uuid:id>/": [
        *("erase/memory/{memory}/", "erase/message/{message}/", "erase/thread/{thread}/"),
        "erase/subject/{typical_subject}/",
    ],
    "checkpoints/<uuid:id>/edit/": ["checkpoints/{checkpoint}/edit/?message=0"],
    "evaluations/compare/": ["evaluations/compare/?item={evaluation}&item={other_evaluation}"],
    f"{API}checkpoints/latest/": [API + "checkpoints/latest/?thread_id={thread_name}"],
    f"{API}profile/": [f"{API}profile/?subject_id={TYPICAL}"],
    # They read no table that grows.
    **{route: [] for route in ("link/<slug:secret>/", "language/", "erased/", "forgot/")},
    **{route: [] for route in ("signin/", "workspaces/new/", f"{API}schema/", f"{API}docs/")},
    **{route: [] for route in ("signin/oidc/", "signin/oidc/callback/")},
    "link/<slug:secret>/oidc/": [],
    # These send a stored file.
    "exports/<uuid:id>/download/": [],
    "evaluations/<uuid:id>/hypotheses/": [],
}

_WORDS = (COMMON, UNCOMMON, RARE, ABSENT)
_STATUSES = ("disputed", "proposed", "scheduled", "superseded", "expired", "retracted", "all")
_QUEUES = ("operations", "tasks", "threads", "disputes", "proposals", "due", "jobs")
_LONG_AGO = datetime.now(UTC).date() - timedelta(days=600)
_SUBJECTS = (HEAVY, TYPICAL)


def _each(path: str, *values: object) -> list[str]:
    return [f"{path}{value}" for value in values]


VARIANTS = {
    "admin": [
        *_each("review/?queue=", *_QUEUES),
        *_each("memories/?q=", *_WORDS),
        *_each("memories/?status=", *_STATUSES),
        *_each("memories/?subject=", *_SUBJECTS),
        *_each("memories/?", "kind=procedural", "cursor={deep_records}"),
        *_each("memories/?evidence_kind=", "human_edit", "imported"),
        *_each("memories/?", f"valid_at={_LONG_AGO}", f"known_at={_LONG_AGO}"),
        *_each(f"memories/?subject={HEAVY}&q=", COMMON, ABSENT),
        *_each("subjects/?", "q=person", "q=alice", f"q={ABSENT}", "cursor={deep_subjects}"),
        "subjects/{typical_subject}/",
        *_each("threads/?q=", *_WORDS),
        *_each("threads/?subject=", *_SUBJECTS),
        *_each("threads/?", "waiting=1", "archived=1", "cursor={deep_active_threads}"),
        *_each("threads/{graph}/", "", "checkpoints/", "state/"),
        *_each(f"search/?q={COMMON}&subject=", *_SUBJECTS),
        *_each(f"contexts/try/?q={COMMON}&subject=", *_SUBJECTS),
        *_each("contexts/?", f"subject={HEAVY}", "outdated=1", "memory={memory}"),
        *_each("contexts/?", "thread={thread_name}", "cursor={deep_contexts}"),
        *_each("consolidation/?", f"subject={TYPICAL}", "show=failed", "cursor={deep_runs}"),
        *_each("tasks/?", "status=failed", f"subject={TYPICAL}", "cursor={deep_tasks}"),
        *_each("tasks/?", "q=trip", f"q={ABSENT}", "owner=nobody"),
        *_each(
            "operations/?",
            "outcome=unknown",
            "outcome=conflict",
            "needs_person=1",
            f"subject={TYPICAL}",
        ),
        *_each("operations/?", "action=create_ticket", "cursor={deep_operations}"),
        "tasks/artifacts/?cursor={deep_artifacts}",
        *_each("audit/?", "action=memory", "action=erasure", f"subject={HEAVY}"),
        *_each("audit/?action=corrections", "", f"&first_day={_LONG_AGO}&last_day={_LONG_AGO}"),
        *_each("audit/?", "target={memory}", "cursor={deep_audit}"),
        *_each("health/?", "status=failed", "cursor={deep_jobs}"),
    ],
    "member": [
        *_each("me/?", f"q={COMMON}", f"q={ABSENT}", "past=1", "section=facts"),
        *_each("threads/?q=", COMMON, ABSENT),
    ],
    "neighbour": ["review/", "memories/", f"memories/?q={COMMON}", "threads/", "audit/"],
    "key": _each(
        API,
        *_each("memories/?", f"q={COMMON}", f"q={RARE}", f"subject_id={HEAVY}", "key=name"),
        "memories/?shared=true&limit=20",  # The smaller database has too few for a longer page.
        *_each("memories/?", "pinned=true", "external_id=none"),
        *_each("memories/?", f"known_at={_LONG_AGO}", "cursor={deep_records}"),
        f"memories/?known_at={_LONG_AGO}&kind=procedural",
        *_each("messages/?", "thread_id={thread_name}", "cursor={deep_messages}"),
        *_each("messages/?subject_id=", *_SUBJECTS),
        *_each("threads/?", f"subject_id={TYPICAL}", "waiting=true", "cursor={deep_threads}"),
        *_each("checkpoints/?", "thread_id={thread_name}", "cursor={deep_checkpoints}"),
        *_each("disputes/?", "status=all", f"subject_id={HEAVY}"),
        *_each("tasks/?", "needs_person=true", "run_id=none"),
        *_each("audit/?", "action=key.create", "cursor={deep_audit}"),
    ),
}


def routes() -> Iterator[str]:
    """The dashboard's, and those of the API that name no single row."""
    for route in _under(get_resolver()):
        if not route.startswith("mem0/") and not (route.startswith(API) and "<" in route):
            yield route


def paths_of(route: str) -> list[str]:
    def filled(found: re.Match[str]) -> str:
        return f"{found[1]}/{{{_IDS[found[1]]}}}" if found[1] in _IDS else f"{found[1]}/{_NO_ID}"

    return INSTEAD.get(route, [_ID.sub(filled, route)])


def _under(resolver: URLResolver) -> Iterator[str]:
    for entry in resolver.url_patterns:
        rest = [""] if isinstance(entry, URLPattern) else _under(entry)
        yield from (f"{entry.pattern}{route}" for route in rest)

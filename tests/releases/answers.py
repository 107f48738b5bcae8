"""What the API says of a workspace, and whether a later answer still says all of that."""

from django.test import Client

from memoryadmin.backups.tables import query

# Each list, and what else there is to ask about each of its rows. The audit log comes first,
# since some reads are noted in it.
_LISTS = {
    "audit/": [],
    "threads/": ["threads/{id}/", "threads/{id}/summary/", "checkpoints/?thread_id={thread_id}"],
    "messages/": [],
    "subjects/": ["subjects/{id}/privacy/", "profile/?subject_id={subject_id}"],
    "memories/?status=all": ["memories/{id}/", "memories/{id}/history/"],
    "disputes/?status=all": [],
    "contexts/": ["contexts/{id}/"],
    "consolidations/": ["consolidations/{id}/decisions/"],
    "tasks/": ["tasks/{id}/events/"],
    "operations/": ["operations/{id}/"],
    "artifacts/": ["artifacts/{id}/lines/"],
    "checks/": [],
    "webhooks/": ["webhooks/{id}/deliveries/"],
    "erasures/": [],
    "imports/": ["imports/{id}/"],
    "exports/": [],
    "evaluations/": ["evaluations/{id}/trials/"],
    "evaluation-cases/": [],
    "people/": [],
    "keys/": [],
    "workspace/": [],
}
# These tell of the request, and not of what is stored.
_PASSING = {"as_of", "last_used_at", "next"}


def get(key, path):
    response = Client().get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {key}"})
    assert response.status_code == 200, (path, response.content)
    return response


def whole(key, path):
    answer = page = get(key, path).json()
    while "results" in page and page.get("next"):
        page = get(key, page["next"].partition("/api/v1/")[2]).json()
        answer["results"] += page["results"]
    return answer


def of_everything(key):
    """By path, in the order of asking."""
    answers = {}
    for path, details in _LISTS.items():
        answers[path] = whole(key, path)
        for row in answers[path].get("results", []):
            for detail in (each.format(**row) for each in details):
                answers[detail] = whole(key, detail)
    return answers


def rules():
    """The names of the indexes and constraints, which a backup leaves to the migrations."""
    found = query("""
        SELECT indexname FROM pg_indexes WHERE schemaname = 'public' UNION
        SELECT conname FROM pg_constraint WHERE connamespace = 'public'::regnamespace
            AND contype <> 'n'
    """)
    return sorted(name for (name,) in found)


def losses(then, now, place=""):
    """Where `now` says less than `then`, or something else. It may have more fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name in [name for name in then if name not in _PASSING]:
            if name in now:
                yield from losses(then[name], now[name], f"{place} {name}")
            else:
                yield f"{place} {name}: gone"
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from losses(*pair, f"{place} {number}")
    elif then != now:
        yield f"{place}: was {then!r:.200}, is {now!r:.200}"

"""Times the Overview when all of a large workspace was written within its 30 days.

    python -m benchmarks.overview --folder FOLDER

It uses the databases of `benchmarks.pages`, and rolls back what it changes in them.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from django.conf import settings
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.pages import databases

ROUNDS = 9
# An audit entry for each record, up to now. One in twenty is a correction.
_CROWD = """
    INSERT INTO access_auditentry
        (id, workspace_id, at, action, actor_type, issuer_type, target_id)
    SELECT
        encode(int8send((extract(epoch FROM at) * 1000)::int8 << 16) || int8send(n), 'hex')::uuid,
        %(workspace)s, at, CASE n %% 20 WHEN 0 THEN 'memory.correct' ELSE 'memory.create' END,
        'system', '', md5(n::text)::uuid
    FROM generate_series(1, %(records)s::bigint) n,
        LATERAL (SELECT now() - interval '29 days' * (1 - n::float8 / %(records)s)) moment (at)
"""
_RECENT_LAPSES = """
    WITH lapsed AS (
        UPDATE execution_attempt SET started_at = now() - interval '29 days' * random()
        WHERE workspace_id = %(workspace)s AND lapsed RETURNING operation_id, started_at
    )
    UPDATE execution_operation SET created_at = started_at FROM lapsed WHERE id = operation_id
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--records", type=int, default=1_000_000, help="a multiple of 10,000")
    options = parser.parse_args()
    sizes, results = [options.records // 10, options.records], []
    with databases.running(options.folder):
        for size in sizes:
            with databases.using(databases.grown_to(size)):
                with transaction.atomic():
                    results.append(_figures(size))
                    transaction.set_rollback(True)
                connection.cursor().execute("VACUUM ANALYZE access_auditentry")
    print(f"| | {sizes[0]:,} records | {sizes[1]:,} records | Ratio |\n|---|---|---|---|")
    for name, small in results[0].items():
        large = results[1][name]
        print(f"| {name} | {small:,.0f} | {large:,.0f} | {large / small:.1f} |")


def _figures(records: int) -> dict[str, float]:
    from agents.access.models import Membership, User, Workspace
    from agents.access.roles import Role
    from agents.dashboard.demo.loading import WORKSPACE
    from agents.dashboard.models import Bookmark, Tally
    from agents.dashboard.overview import storage, tallies

    workspace = Workspace.objects.get(name=WORKSPACE)
    user = User.objects.create(email="overview@benchmark.example")
    Membership.objects.create(workspace=workspace, user=user, role=Role.READER)
    viewer = Client(headers={"host": "localhost"})
    viewer.force_login(user, settings.AUTHENTICATION_BACKENDS[0])
    Tally.objects.all().delete()
    Bookmark.objects.all().delete()
    with connection.cursor() as cursor:
        for statement in (_CROWD, _RECENT_LAPSES):
            cursor.execute(statement, {"workspace": workspace.id, "records": records})
        cursor.execute("ANALYZE access_auditentry")

    def view(path: str = "/overview/") -> None:
        if (status := viewer.get(path).status_code) != 200:
            raise SystemExit(f"{path} answers {status}.")

    def catch_up() -> None:
        marks = None
        while marks != (marks := list(Bookmark.objects.order_by("pk").values_list("before"))):
            tallies.catch_up()

    figures = {
        "The page before any tally, ms": _median_ms(view, 3),
        "Tallying from nothing, ms": _median_ms(catch_up, 1),
        "Measuring storage, ms": _median_ms(lambda: storage.measure(workspace.id, workspace.id), 1),
        "The page, ms": _median_ms(view),
        "The list of corrections, ms": _median_ms(lambda: view("/audit/?action=corrections")),
    }
    with CaptureQueriesContext(connection) as queries:
        view()
    return figures | {"The page's queries": len(queries)}


def _median_ms(work: Callable[[], object], rounds: int = ROUNDS) -> float:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - started))
    return median(times)


if __name__ == "__main__":
    main()

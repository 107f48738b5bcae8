"""Times every page at 1,000,000 records and 100,000 threads, and at a tenth of that.

    python -m benchmarks.pages --folder FOLDER

The first run fills two databases in the folder, which takes some minutes and 6 GB. Later runs
migrate and reuse them. It fails if a page takes over twice as long in the larger, or more queries.
"""

import argparse
import re
from pathlib import Path
from statistics import median

from benchmarks.pages import databases

RATIO = 2
AIM_MS = 150


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--records", type=int, default=1_000_000, help="a multiple of 10,000")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", type=re.compile, default="", help="a pattern for the paths")
    options = parser.parse_args()
    sizes = [options.records // 10, options.records]
    with databases.running(options.folder):
        import memoryadmin.asgi  # noqa: F401  It sets the garbage collector as a web process has it.
        from benchmarks.pages import timing

        sites = [timing.Site(databases.grown_to(size)) for size in sizes]
        print(f"| Viewer | Page | ms at {sizes[0]:,} | ms at {sizes[1]:,} | Ratio | Queries | |")
        print("|---|---|--:|--:|--:|--:|---|")
        times, misses = [], 0
        for viewer, path in timing.cases(sites[0], options.only.search):
            small, large = timing.compare(sites, viewer, path, options.rounds)
            if large.ms > RATIO * small.ms:  # A miss is worth a closer look.
                small, large = timing.compare(sites, viewer, path, 3 * options.rounds)
            ratio = large.ms / small.ms
            is_miss = ratio > RATIO or large.queries > small.queries
            queries = " → ".join(map(str, dict.fromkeys([small.queries, large.queries])))
            note = "**grows**" if is_miss else "slow" if large.ms > AIM_MS else ""
            figures = f"{small.ms:.0f} | {large.ms:.0f} | {ratio:.2f} | {queries}"
            print(f"| {viewer} | `/{path}` | {figures} | {note} |", flush=True)
            times.append(large.ms)
            misses += is_miss
    print(
        f"\n{len(times)} pages, of which {misses} grow. At {sizes[1]:,} records the median takes "
        f"{median(times):.0f} ms, and {sum(ms > AIM_MS for ms in times)} take over {AIM_MS} ms."
    )
    raise SystemExit(1 if misses else 0)


if __name__ == "__main__":
    main()

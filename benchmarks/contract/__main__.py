"""Holds a real server to its OpenAPI schema, with Schemathesis.

    .venv/bin/python -m benchmarks.contract [--seed 1] [--examples 30] [--only REGEX]

It starts a server of its own with the demo data. That server has no outbound host, mail server or
model, so no address that is generated can be called. The exit status is 1 if anything was found.
"""

import argparse
import os
import secrets
import sys
import tempfile
from contextlib import chdir

from benchmarks import server
from benchmarks.recall.offline import load_django

PHASES = ("examples", "coverage", "fuzzing", "stateful")


def main() -> int:
    parser = argparse.ArgumentParser(description="Hold a server to its OpenAPI schema.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--examples", type=int, default=30, help="random ones for each operation")
    parser.add_argument("--phases", nargs="+", choices=PHASES, default=PHASES)
    parser.add_argument("--only", default="", help="a pattern for operation ids; default: all")
    arguments = parser.parse_args()

    settings = {
        "MEMORYADMIN_SECRET_KEY": secrets.token_urlsafe(50),
        "MEMORYADMIN_OUTBOUND_HOSTS": "",
        "MEMORYADMIN_RATE_LIMIT": "off",  # or a 429 would pass for a refusal of what was sent
        "MEMORYADMIN_EMBEDDER": "off",
        "MEMORYADMIN_RERANKER": "off",
    }
    # Hypothesis keeps its caches in the current folder.
    with server.running(**settings) as running, tempfile.TemporaryDirectory() as scratch:
        os.environ.clear()
        os.environ.update(running.environment)
        load_django()
        from benchmarks.contract import trial  # It needs the models.

        with chdir(scratch):
            result = trial.run(running.url, **vars(arguments))

    answers = result.answers
    unreached = sorted(result.operations - result.succeeded)
    rows = {
        "Operations": len(result.operations),
        "Operations that gave a 2xx": len(result.succeeded),
        "Requests": answers.total(),
        **{f"Answers {n}xx": answers[n] for n in (2, 4, 5)},
        "Accepted in another JSON type, as documented": result.converted,
        "Findings": len(result.findings),
    }
    print("| | Count |\n|---|---|")
    print(*(f"| {name} | {count:,} |" for name, count in rows.items()), sep="\n")
    print(f"\nNo 2xx: {', '.join(unreached) or 'none'}")
    return 1 if result.findings else 0


if __name__ == "__main__":
    sys.exit(main())

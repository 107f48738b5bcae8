"""Exports a made-up workspace as an archive, imports it into another, and undoes that.

    .venv/bin/python -m benchmarks.round_trip [--threads 200]

It starts an instance of its own, with no embedder. The times include waiting for its worker.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

from memoryadmin_client import Client

from benchmarks import server

_SUBJECTS, _MESSAGES, _WORDS, _MEMORIES = 20, 50, 30, 3
_PATIENCE = 3_600


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure an archive's round trip.")
    parser.add_argument("--threads", type=int, default=200)
    threads = parser.parse_args().threads
    with (
        server.running(MEMORYADMIN_EMBEDDER="off", MEMORYADMIN_RERANKER="off") as instance,
        tempfile.TemporaryDirectory() as folder,
        Client(instance.url, instance.admin_key) as origin,
        Client(instance.url, new_workspace(instance)) as target,
    ):
        fill(origin, threads)
        path = Path(folder) / "archive.zip"
        with timed("Export"):
            export = origin.exports.create(format="archive")
            while origin.exports.get(export.id).status != "ready":
                time.sleep(0.2)
            origin.exports.download(export.id, path)
        for name in ("Import", "The same import again"):
            with timed(name):
                job = target.imports.upload(path, start=True)
                print(target.imports.wait(job.id, timeout=_PATIENCE).counts)
        with timed("Undo of both"):
            for job in target.imports.list():
                target.imports.wait(target.imports.undo(job.id).id, timeout=_PATIENCE)
        print(f"The archive has {path.stat().st_size:,} bytes")
        print(f"Load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


def new_workspace(instance: server.Server) -> str:
    """Gives its key."""
    command = [*server.COMMAND, "createkey", "--workspace", "target", "--role", "admin"]
    return subprocess.check_output(command, env=instance.environment, text=True).strip()


def fill(client: Client, threads: int) -> None:
    random, words = Random(0), [f"word{number}" for number in range(3_000)]
    for number in range(threads):
        thread, subject = f"t{number}", f"s{number % _SUBJECTS}"
        said = [
            {"id": f"m{n}", "role": "user", "content": " ".join(random.choices(words, k=_WORDS))}
            for n in range(_MESSAGES)
        ]
        client.messages.add(thread, said, subject_id=subject, consolidate=False)
        for n in range(_MEMORIES):
            cited = f"{thread}/m{n}"
            client.memories.create(
                f"Fact {cited}", subject_id=subject, key=f"k{n}", value=number, evidence_ref=cited
            )


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.monotonic()
    yield
    print(f"{name}: {time.monotonic() - start:.1f} s")


if __name__ == "__main__":
    main()

"""Times `./run up --demo` from a fresh clone, and again on the same data.

    python3 benchmarks/startup.py [--rounds N]

Each round clones HEAD and uses empty caches for uv and for programs, and a PATH without uv. The
clock stops when the printed sign-in link has answered with its page.
"""

import argparse
import os
import platform
import socket
import statistics
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
WARM_STARTS_PER_ROUND = 3


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a first and a warm start.")
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds

    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} before the run"
    )
    fresh, warm = [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            started = time.monotonic()
            subprocess.run(["git", "clone", "--quiet", REPOSITORY, folder / "clone"], check=True)
            fresh.append(time.monotonic() - started + seconds_to_page(folder))
            warm += [seconds_to_page(folder) for _ in range(WARM_STARTS_PER_ROUND)]
    report("Fresh clone to a usable page", fresh)
    report("Warm start", warm)


def seconds_to_page(folder: Path) -> float:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [str(folder / "clone/run"), "up", "--demo", "--port", str(port)]
    log = folder / "log"
    started = time.monotonic()
    with (
        log.open("w") as stderr,
        subprocess.Popen(
            command, env=environment(folder), stdout=subprocess.PIPE, stderr=stderr, text=True
        ) as up,
    ):
        try:
            assert up.stdout
            if not (link := up.stdout.readline().strip()):
                raise SystemExit(log.read_text())
            without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with without_proxy.open(link) as page:
                page.read()
            return time.monotonic() - started
        finally:
            up.terminate()


def environment(folder: Path) -> dict[str, str]:
    ours = ("MEMORYADMIN_", "DATABASE_URL", "REDIS_URL", "UV_PROJECT_ENVIRONMENT", "VIRTUAL_ENV")
    without_uv = [path for path in os.get_exec_path() if not Path(path, "uv").exists()]
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | {
        "PATH": os.pathsep.join(without_uv),
        "MEMORYADMIN_HOME": str(folder / "home"),
        "MEMORYADMIN_CACHE": str(folder / "cache"),
        "UV_CACHE_DIR": str(folder / "uv-cache"),
    }


def report(title: str, seconds: list[float]) -> None:
    print(
        f"{title}: median {statistics.median(seconds):.1f} s, "
        f"{min(seconds):.1f} to {max(seconds):.1f} s over {len(seconds)} runs"
    )


if __name__ == "__main__":
    main()

"""Installs programs from conda-forge into the cache."""

import asyncio
import os
import platform
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from memoryadmin.launcher.console import step
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.locks import FileLock
from memoryadmin.launcher.paths import cache_dir, make_public_dir

SUPPORTED = {("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "x86_64"), ("Darwin", "arm64")}


@dataclass(frozen=True)
class Program:
    title: str
    folder: str
    packages: tuple[str, ...]


# A data folder belongs to one major version of PostgreSQL.
POSTGRES = Program("PostgreSQL", "postgresql-18", ("postgresql 18.*", "pgvector >=0.8"))
REDIS = Program("Redis", "redis", ("redis-server >=7.2,<9",))


def install(program: Program) -> Path:
    """Returns the program's `bin` folder. Only the first call needs the network."""
    prefix = cache_dir() / program.folder
    # Programs have their prefix compiled in, so a cache that was moved is installed afresh.
    receipt, expected = prefix / "installed", "\n".join([str(prefix), *program.packages])

    def installed() -> bool:
        return receipt.exists() and receipt.read_text() == expected

    if not installed():
        _check_platform(program)
        make_public_dir(prefix.parent)
        with FileLock(prefix.parent / "install.lock") as lock:
            lock.acquire(notice="Waiting for another memoryadmin process to finish its download")
            if not installed():
                with step(f"Downloading {program.title}"):
                    _download(program, prefix)
                receipt.write_text(expected)
    return prefix / "bin"


def _check_platform(program: Program) -> None:
    system, machine = platform.system(), platform.machine()
    lacks_glibc = sys.platform == "linux" and platform.libc_ver()[0] != "glibc"
    if lacks_glibc or (system, machine) not in SUPPORTED:
        raise LaunchError(
            f"The embedded {program.title} needs Linux with glibc or macOS, on x86-64 or ARM64; "
            f"this is {system} on {machine}{' without glibc' if lacks_glibc else ''}. Set "
            "DATABASE_URL and REDIS_URL to services of your own, or use docker-compose.yml."
        )


def _download(program: Program, prefix: Path) -> None:
    import rattler
    from rattler import exceptions

    channel = os.environ.get("MEMORYADMIN_CONDA_CHANNEL") or "conda-forge"
    downloads = prefix.parent / "downloads"

    async def solve_and_install() -> None:
        client = rattler.Client.default_client(max_retries=2)
        records = await rattler.solve(
            [channel],
            program.packages,
            gateway=rattler.Gateway(downloads / "index", client=client),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=downloads / "packages", client=client, show_progress=False
        )

    shutil.rmtree(prefix, ignore_errors=True)
    previous_umask = os.umask(0o022)
    try:
        asyncio.run(solve_and_install())
    except (
        exceptions.GatewayError,
        exceptions.InstallerError,
        exceptions.InvalidChannelError,
        exceptions.IoError,
        exceptions.SolverError,
    ) as error:
        # The thread that reported it is still in Python for a moment, and an exit would abort.
        time.sleep(0.3)
        raise LaunchError(
            f"{program.title} could not be downloaded: {str(error).strip()}\n"
            "Check the connection and try again. Behind a proxy, set HTTPS_PROXY and "
            "SSL_CERT_FILE; for a mirror of conda-forge, set MEMORYADMIN_CONDA_CHANNEL. "
            "With DATABASE_URL and REDIS_URL set, nothing is downloaded."
        ) from None
    finally:
        os.umask(previous_umask)
    shutil.rmtree(downloads, ignore_errors=True)

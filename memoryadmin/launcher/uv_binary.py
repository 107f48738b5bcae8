"""Finds uv, or downloads the release that the lock file names."""

import hashlib
import html
import http.client
import io
import os
import platform
import re
import shutil
import ssl
import subprocess
import sys
import tomllib
import urllib.request
import zipfile
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from memoryadmin.launcher import pip_settings
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.paths import cache_dir, make_public_dir

OLDEST_USABLE = (0, 8)


@dataclass(frozen=True)
class Wheel:
    version: str
    url: str
    sha256: str

    @property
    def filename(self) -> str:
        return self.url.rpartition("/")[2]


def find_uv(lock_file: Path) -> Path:
    if (installed := shutil.which("uv")) and _version(installed) >= OLDEST_USABLE:
        return Path(installed)
    wheel = locked_wheel(lock_file)
    cached = cache_dir() / f"uv-{wheel.version}" / "uv"
    if not cached.exists():
        print(f"Downloading uv {wheel.version}", file=sys.stderr)
        make_public_dir(cached.parent)
        _unpack(_download(wheel), cached)
    return cached


def locked_wheel(lock_file: Path) -> Wheel:
    packages = tomllib.loads(lock_file.read_text(encoding="utf-8"))["package"]
    uv = next(package for package in packages if package["name"] == "uv")
    # The musl builds are static, so they run on every Linux.
    system = {"linux": "musllinux", "darwin": "macosx"}.get(sys.platform, sys.platform)
    for wheel in uv["wheels"]:
        if re.search(rf"{system}_\d+_\d+_{platform.machine()}\b", wheel["url"]):
            return Wheel(uv["version"], wheel["url"], wheel["hash"].removeprefix("sha256:"))
    raise LaunchError(
        f"There is no build of uv for {sys.platform} on {platform.machine()}. "
        "Install uv yourself, or use docker-compose.yml."
    )


def _version(uv: str) -> tuple[int, ...]:
    answer = subprocess.run([uv, "--version"], capture_output=True, text=True).stdout
    return tuple(int(part) for part in re.findall(r"\d+", answer)[:2])


def _download(wheel: Wheel) -> bytes:
    index = pip_settings.index_url()
    try:
        content = _get(_find_on_index(wheel, index) if index else wheel.url)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise LaunchError(
            f"uv could not be downloaded: {error}\n"
            "Check the connection and try again. Behind a proxy, set HTTPS_PROXY and "
            "SSL_CERT_FILE; for a mirror, set PIP_INDEX_URL."
        ) from None
    if hashlib.sha256(content).hexdigest() != wheel.sha256:
        raise LaunchError(f"The download of {wheel.filename} does not match its hash in uv.lock.")
    return content


def _find_on_index(wheel: Wheel, index: str) -> str:
    page = f"{index.rstrip('/')}/uv/"
    links: list[str] = re.findall(r"""href=["']([^"'#]+)""", _get(page).decode())
    for link in links:
        if urlsplit(link).path.endswith(wheel.filename):
            return urljoin(page, html.unescape(link))
    raise ValueError(f"the package index does not offer {wheel.filename}")


def _get(url: str) -> bytes:
    # urllib does not understand a password in a URL, which is how private indexes are named.
    parts = urlsplit(url)
    credentials, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=host).geturl())
    if credentials:
        token = b64encode(unquote(credentials).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    context = ssl.create_default_context(cafile=pip_settings.certificates())
    with urllib.request.urlopen(request, timeout=60, context=context) as response:
        content: bytes = response.read()
    return content


def _unpack(wheel: bytes, target: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        member = next(name for name in archive.namelist() if name.endswith("/scripts/uv"))
        # Renamed into place, so that an interrupted or concurrent start never runs half a file.
        partial = target.with_suffix(f".{os.getpid()}")
        partial.write_bytes(archive.read(member))
    partial.chmod(0o755)
    partial.replace(target)

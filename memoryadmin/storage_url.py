"""Turns MEMORYADMIN_STORAGE_URL into an entry of Django's STORAGES."""

from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

VARIABLE = "MEMORYADMIN_STORAGE_URL"
_OPTIONS = {"endpoint_url", "region_name"}


def storage_from(url: str, *, home: Path) -> dict[str, Any]:
    """Raises `ValueError` for a URL of any other form."""
    parts = urlsplit(url or (home / "artifacts").as_uri())
    path, options = unquote(parts.path), dict(parse_qsl(parts.query, strict_parsing=True))
    if parts.scheme == "file" and path.startswith("/") and not (parts.netloc or options):
        return {"BACKEND": "agents.execution.artifacts.disk.Disk", "OPTIONS": {"location": path}}
    endpoint = urlsplit(options.get("endpoint_url", "https://default"))
    if not (
        parts.scheme == "s3"
        and parts.hostname
        and parts.port is None
        and options.keys() <= _OPTIONS
        and bool(parts.username) == bool(parts.password)
        and endpoint.scheme in ("http", "https")
        and endpoint.hostname
    ):
        raise ValueError(f"{VARIABLE} names neither a folder nor a bucket.")
    if parts.username and parts.password:
        options |= {"access_key": unquote(parts.username), "secret_key": unquote(parts.password)}
    options |= {"bucket_name": parts.hostname, "location": path.strip("/")}
    return {"BACKEND": "agents.execution.artifacts.bucket.Bucket", "OPTIONS": options}

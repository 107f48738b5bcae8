"""Artifacts as tests drive them."""

from io import BytesIO

import pytest
from django.test import Client

from memoryadmin.storage_url import storage_from


def use_storage(settings, url):
    settings.STORAGES = settings.STORAGES | {"default": storage_from(url, home=None)}


@pytest.fixture(name="folder")
def own_folder(settings, tmp_path):
    """An empty storage on disk. A test's module must import this."""
    use_storage(settings, (tmp_path / "artifacts").as_uri())
    return tmp_path / "artifacts"


def stored_files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


class Body(BytesIO):
    """A request's body, which calls `midway` once half of it has been read."""

    def __init__(self, content, midway=None):
        super().__init__(content)
        self.half, self.midway = len(content) // 2, midway

    def read(self, size=-1):
        if self.midway and self.tell() >= self.half:
            midway, self.midway = self.midway, None
            midway()
        return super().read(size)


def send(api, content, *, type="text/plain", key=None, length=None, **query):
    body = content if isinstance(content, Body) else Body(content)
    length = len(body.getvalue()) if length is None else length
    headers = {"Authorization": f"Bearer {api.secret}"} | ({"Idempotency-Key": key} if key else {})
    environ = {"wsgi.input": body, "CONTENT_LENGTH": str(length), "CONTENT_TYPE": type}
    query = {"name": "build.log"} | query
    return Client().generic(
        "POST", "/api/v1/artifacts/", headers=headers, query_params=query, **environ
    )


def upload(api, content, expect=201, **options):
    response = send(api, content, **options)
    assert response.status_code == expect, response.content.decode()
    return response.json()


def download(api, artifact):
    return b"".join(api.send("GET", f"artifacts/{artifact['id']}/content/").streaming_content)


def lines(api, artifact, expect=None, **query):
    return api.get(f"artifacts/{artifact['id']}/lines/", expect, **query)


def search(api, artifact, query, expect=None, **more):
    return api.get(f"artifacts/{artifact['id']}/search/", expect, query=query, **more)


def pages(api, first):
    found = [first]
    while found[-1]["next"]:
        found.append(api.get(found[-1]["next"]))
    return found


def texts(*pages):
    return [(line["number"], line["text"]) for page in pages for line in page["results"]]

"""Uploading a file to import, through the API."""

from io import BytesIO

from django.test import Client


def send(
    api,
    content,
    *,
    to="imports/",
    length=None,
    type="application/octet-stream",
    headers=None,
    **query,
):
    body = BytesIO(content) if isinstance(content, bytes) else content
    length = len(body.getvalue()) if length is None else length
    headers = {"Authorization": f"Bearer {api.secret}", **(headers or {})}
    environ = {"wsgi.input": body, "CONTENT_LENGTH": str(length), "CONTENT_TYPE": type}
    return Client().generic("POST", f"/api/v1/{to}", headers=headers, query_params=query, **environ)


def upload(api, content, expect=201, **options):
    response = send(api, content, **options)
    assert response.status_code == expect, response.content.decode()
    return response.json()

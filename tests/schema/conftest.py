import pytest
from django.test import Client


@pytest.fixture(scope="session")
def served():
    return Client().get("/api/v1/schema/").json()

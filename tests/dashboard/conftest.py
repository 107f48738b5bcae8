import pytest

from tests.inference.models import scripted_endpoint
from tests.visitors import through_review_link, with_account

__all__ = ["scripted_endpoint"]


@pytest.fixture
def ann(acme):
    return through_review_link(acme, "ann")


@pytest.fixture
def staff(acme):
    return with_account(acme, "operator")

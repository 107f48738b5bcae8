"""A link that names its workspace, as a webhook's does."""

import re
from html import unescape

import pytest

from agents.access import people
from agents.access.actor import Actor
from agents.access.models import Workspace
from tests.dashboard.pages import words
from tests.execution.ledger import abandoned
from tests.visitors import PASSWORD, Visitor, with_account


@pytest.fixture
def elsewhere(db):
    """Someone whose first workspace is not acme."""
    return with_account(Workspace.objects.create(name="initech"), "operator")


@pytest.fixture
def path(acme, agent):
    return f"/operations/{abandoned(agent)['id']}/?workspace={acme.id}"


def test_it_opens_in_its_workspace_even_after_signing_in(elsewhere, acme, path):
    invitation = people.invite(Actor.command_line(acme.id), email=elsewhere.email, role="reader")
    Visitor().open_link(invitation.url, password=PASSWORD)
    signed_out = Visitor()
    credentials = {"email": elsewhere.email, "password": PASSWORD}
    assert signed_out.post(signed_out.get(path).url, credentials).url == path

    offer = elsewhere.get(path).text
    assert "Open in “acme”" in words(offer)
    switch = unescape(re.search(r'action="(/workspaces/[^"]*)"', offer)[1])
    assert "Printer on fire" in elsewhere.post(switch, follow=True).text
    assert elsewhere.post(f"/workspaces/{acme.id}/open/?next=//example.test/").url == "/"


def test_it_tells_someone_who_does_not_belong_there_nothing(elsewhere, path):
    bare = path.partition("?")[0]
    answers = [elsewhere.get(each) for each in (path, bare, f"{bare}?workspace=nonsense")]

    assert {(each.status_code, words(each.text)) for each in answers} == {
        (404, words(answers[1].text))
    }

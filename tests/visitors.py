"""People in a browser, as tests without one use them."""

from urllib.parse import urlsplit

from django.test import Client

from agents.access import links, people
from agents.access.actor import Actor

PASSWORD = "correct horse battery"


class Visitor(Client):
    def open_link(self, url, **form):
        return self.post(urlsplit(url).path, form)

    def read(self, path, **query):
        response = self.get(path, query)
        assert response.status_code == 200, response.content.decode()
        return response.content.decode()

    def submit(self, path, *, into="drawer-body", **form):
        """As htmx sends it."""
        return self.post(path, form, headers={"HX-Request": "true", "HX-Target": into})

    def act(self, act, *memories):
        items = [f"{memory['id']}:{memory['version']}" for memory in memories]
        return self.submit("/memories/act/", into="toasts", act=act, item=items)

    @property
    def is_signed_in(self):
        return self.get("/threads/").status_code == 200


def through_review_link(workspace, subject):
    visitor = Visitor()
    link = links.issue_review_link(Actor.command_line(workspace.id), subject=subject)
    assert visitor.open_link(link.url).status_code == 302
    return visitor


def with_account(workspace, role, *, subject=None, email=None):
    visitor = Visitor()
    visitor.email = email or f"{role}@{workspace.name}.example"
    inviter = Actor.command_line(workspace.id)
    link = people.invite(inviter, email=visitor.email, role=role, subject=subject)
    assert visitor.open_link(link.url, password=PASSWORD).status_code == 302
    return visitor

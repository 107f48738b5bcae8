"""A webhook with its receiver, as tests use them."""

import standardwebhooks

from agents.access.events import EventType
from agents.integrations.webhooks import queueing
from tests.cast import run_jobs


def work():
    """What the next sweep and a worker would do."""
    queueing.queue_due()
    run_jobs()


def verified(received, secret):
    return standardwebhooks.Webhook(secret).verify(received.body, dict(received.headers))


class Hook:
    def __init__(self, admin, receiver, events=EventType.values):
        made = admin.post("webhooks/", 201, url=f"{receiver.url}/hook", events=events)
        self.admin, self.receiver = admin, receiver
        self.id, self.secret = made["webhook"]["id"], made["secret"]
        self.path = f"webhooks/{self.id}/"

    def read(self):
        return self.admin.get(self.path)

    def log(self, **query):
        return self.admin.get(f"{self.path}deliveries/", **query)["results"]

    def payloads(self):
        """What arrives from now until the workers are idle, with its signature checked."""
        before = len(self.receiver.received)
        work()
        return [verified(each, self.secret) for each in self.receiver.received[before:]]

    def news(self, family=""):
        """In no particular order, since a batch is sent at once."""
        payloads = (each for each in self.payloads() if each["type"].startswith(family))
        return sorted((each["type"], each["data"]["id"]) for each in payloads)

    def answers(self, status, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.receiver.answer = lambda received: (status, b"CANARY in the answer", headers)

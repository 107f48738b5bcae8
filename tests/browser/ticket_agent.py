"""An agent whose task is to open one ticket: `ticket_agent.py SERVER KEY TICKET_SERVICE`.

It waits for a line on its input between the effect and the receipt, where a test can kill it.
"""

import sys

import httpx
from memoryadmin_client import Client

server, key, service = sys.argv[1:]
ticket = {"title": "Printer on fire"}

with Client(server, key) as client:
    task = client.tasks.create("fire", goal="Report the printer", status="running")
    with client.guard(
        "ticket-for-fire", action="create_ticket", arguments=ticket, task_id="fire", lease_seconds=1
    ) as op:
        if op.execute:
            created = httpx.post(f"{service}/tickets", json=ticket, trust_env=False).json()
            print("created", flush=True)
            sys.stdin.readline()
            op.succeeded(created)
    version = client.tasks.get(task.id).state_version
    client.tasks.transition(task.id, state_version=version, status="completed")
    print(op.receipt["id"])

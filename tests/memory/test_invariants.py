"""Any act on any record, with few values so that they collide. Some things must hold regardless."""

from contextlib import contextmanager
from datetime import timedelta
from itertools import combinations, count
from random import Random

import pytest
import time_machine
from django.db import connection, transaction
from django.utils import timezone

from agents.memory.models import SNAPSHOT_FIELDS, Dispute, Record, Version
from agents.memory.vocabulary import Status
from tests.cast import Clock, run_jobs
from tests.memory.seeds import seeds

SAID = "explicit_user_statement"
DATES = [(Clock.START + timedelta(days=days)).isoformat() for days in (-400, -10, 10, 40, 400)]
CLAIM = ("statement", "key", "value", "scope", "valid_from", "ends_at", "standing", "decided_at")
STEPS = 50


class Run:
    def __init__(self, seed, agent, operator, traveller):
        self.random, self.numbers = Random(seed), count()
        self.agent, self.operator, self.traveller = agent, operator, traveller
        self.messages = []

    def step(self):
        """Returns `agent` for an agent's act with no new word from the subject behind it."""
        self.traveller.shift(timedelta(days=self.random.choice([0, 0, 0, 1, 9]), hours=1))
        self.api = self.operator if self.chance(0.35) else self.agent
        self.author = "agent" if self.api is self.agent else "person"
        self.records = list(Record.objects.order_by("id"))
        acts = [self.write] * 9 + [self.act] * 14 + [self.resolve] * 3 + [self.erase, self.merge]
        (self.random.choice(acts) if self.records else self.write)()
        return self.author

    def write(self):
        subject = self.random.choice(["ann", "ann", "ann", "visitor"])
        body = {"subject_id": subject, **self.words(), **self.extras(subject)}
        if self.chance(0.7):
            body |= {"key": self.random.choice(["home", "home", "job"])}
        else:
            del body["value"]
        body |= self.some(propose=True, scope="work", kind="episodic", external_id="x", odds=0.06)
        self.send("POST", "memories/", body)

    def act(self):
        record = self.random.choice(self.records[-12:])
        acts = ["correct"] * 3 + ["supersede", "confirm", "expire", "retract", "restore", "restore"]
        act, body = self.random.choice(acts), {"version": record.version}
        if act in ("correct", "supersede"):
            body |= self.extras(record.subject.name)
            body |= self.words() if act == "supersede" or self.chance(0.5) else {}
        if act == "correct":
            key = self.random.choice(["home", "job", None])
            body |= self.some(key=key, scope="work", pinned=True, valid_to=None, odds=0.12)
            self.send("PATCH", f"memories/{record.id}/", body)
        else:
            body |= self.some(valid_to=self.random.choice(DATES), odds=0.4 * (act == "expire"))
            self.send("POST", f"memories/{record.id}/{act}/", body)

    def resolve(self):
        if disputes := list(Dispute.objects.filter(closed_at=None).order_by("id")):
            self.api, self.author = self.operator, "person"
            path = f"disputes/{self.random.choice(disputes).id}/resolve/"
            self.send("POST", path, {"decision": self.random.choice(["keep", "accept"])})

    def erase(self):
        self.author = "erasure"
        target = {"memory_id": str(self.random.choice(self.records).id)}
        if self.messages and self.chance(0.5):
            thread, _, message = self.random.choice(self.messages).partition("/")
            target = {"thread_id": thread, "message_id": message}
        self.send("POST", "erasures/", target)
        if self.chance(0.5):
            run_jobs()

    def merge(self):
        self.api, self.author = self.operator, "person"
        for visitor in self.agent.get("subjects/", subject_id="visitor")["results"]:
            self.send("POST", f"subjects/{visitor['id']}/merge/", {"into": "ann"})

    def words(self):
        city = self.random.choice(["Kazan", "Perm", "Omsk"])
        return {
            "statement": f"{self.random.choice(['Lives', 'Lives', 'Is'])} in {city}",
            "value": city,
        }

    def extras(self, subject):
        kind = self.random.choice([SAID, "tool_result", "imported", "agent_claim", "inferred"])
        body = self.some(evidence_kind=kind, valid_from=self.random.choice(DATES), odds=0.45)
        body |= self.some(valid_to=self.random.choice(DATES[2:]), odds=0.15)
        if self.records and self.chance(0.12):
            body["derived_from"] = [str(self.random.choice(self.records).id)]
        if self.chance(0.25):
            name, is_new = f"m{next(self.numbers)}", self.chance(0.6)
            at = None if is_new else "2026-01-01"
            self.messages.append(self.agent.say("So", id=name, thread=name, subject=subject, at=at))
            body |= {"evidence_kind": SAID, "evidence_ref": self.messages[-1]}
            self.author = "subject" if is_new else self.author
        return body

    def chance(self, odds):
        return self.random.random() < odds

    def some(self, odds, **fields):
        return {name: value for name, value in fields.items() if self.chance(odds)}

    def send(self, method, path, body):
        response = self.api.send(method, path, body)
        answer = response.json()
        result = [answer.get(name) for name in ("code", "outcome", "id", "status")]
        print(timezone.now(), self.author, method, path, body, *filter(None, result))
        assert response.status_code < 500


def check_one_value_at_a_time(records):
    accepted = [r for r in records if r.standing == "accepted" and r.valid_from != r.valid_to]
    for a, b in combinations(sorted(accepted, key=lambda r: r.valid_from), 2):
        if a.key and (a.subject_id, a.scope, a.key) == (b.subject_id, b.scope, b.key):
            assert a.valid_to is not None
            assert a.valid_to <= b.valid_from


def check_ends_are_explained(records):
    by_id = {record.id: record for record in records}
    for record in records:
        successor = record.superseded_by and by_id[record.superseded_by]
        assert record.valid_to == (successor.valid_from if successor else record.ends_at)
        assert not successor or successor.standing in ("accepted", "suspended")


def check_versions(records, earlier, *, after_erasure):
    rows = Version.objects.filter(record__in=records).order_by("version")
    versions = {(v["record"], v["version"]): v for v in rows.values("record", *SNAPSHOT_FIELDS)}
    for record in records:
        assert [n for id, n in versions if id == record.id] == list(range(1, record.version + 1))
        now = {name: getattr(record, name) for name in SNAPSHOT_FIELDS}
        assert versions[record.id, record.version] == {"record": record.id, **now}
    assert after_erasure or {key: versions[key] for key in earlier} == earlier
    return versions


def check_decisions_stand(before, after):
    now = {record.id: record for record in after}
    believed = {
        (r.id, r.fingerprint, r.scope) for r in before if r.standing in ("accepted", "rival")
    }
    for old in [record for record in before if record.decided_at]:
        new = now[old.id]
        changed = {name for name in CLAIM if getattr(old, name) != getattr(new, name)}
        # What was derived from a record leaves recall when that changes, whoever confirmed it.
        assert changed <= ({"standing"} if old.source_ids else set()), old.id
        assert old.source_ids or not new.source_ids, old.id
        if old.standing == "accepted" and new.valid_to:
            assert old.valid_to is not None, old.id
            assert new.valid_to >= old.valid_to, old.id
        for other in after if old.standing == "retracted" else []:
            same = all(getattr(other, n) == getattr(old, n) for n in ("subject_id", "scope"))
            is_earlier = other.ends_at and other.ends_at <= old.valid_from
            if same and other.fingerprint == old.fingerprint and not is_earlier:
                in_use = other.standing in ("accepted", "rival") and not other.has_ended(
                    old.valid_from
                )
                was_there = (other.id, other.fingerprint, other.scope) in believed
                assert was_there or not in_use or other.source_ids, (old.id, other.id)


def check_disputes_show(records):
    disputes = Dispute.objects.filter(closed_at=None)
    challengers = set(disputes.values_list("challenger_id", flat=True))
    for record in records:
        assert record.standing != "rival" or record.id in challengers, record.id
        assert record.standing in ("rival", "proposed") or record.id not in challengers, record.id


def check_statuses(api, **clock):
    everything = api.get("memories/", status="all", **clock)["results"]
    assert all(memory["disputes"] for memory in everything if memory["status"] == "disputed")
    for status in Status.values:
        found = api.get("memories/", status=status, **clock)["results"]
        assert found == [memory for memory in everything if memory["status"] == status]


def check_disputes_can_go_either_way(operator):
    for dispute in operator.disputes():
        path, held = f"disputes/{dispute['id']}/resolve/", dispute["held"]
        with undone():
            kept = operator.post(path, decision="keep")
            assert (kept["verdict"], kept["held"]["statement"]) == ("kept", held["statement"])
            assert not kept["challenger"] or kept["challenger"]["status"] == "retracted"
        with undone():
            accepted = operator.post(path, decision="accept")
            assert accepted["verdict"] == "accepted"
            if dispute["challenger"]:
                winner = accepted["held" if dispute["request"] == "correct" else "challenger"]
                assert winner["statement"] == dispute["challenger"]["statement"]
                assert winner["status"] not in ("proposed", "retracted")


@contextmanager
def undone():
    with transaction.atomic():
        yield
        connection.check_constraints()
        transaction.set_rollback(True)


def believed_at(api, moment):
    """A merge renames the subject, and evidence is shown with the record that has it now."""
    found = api.get("memories/", status="all", known_at=moment.isoformat())["results"]
    return [m | dict.fromkeys(["subject_id", "evidence", "evidence_ref"]) for m in found]


@pytest.mark.parametrize("seed", seeds(1))
def test_no_sequence_of_acts_breaks_the_rules(agent, operator, seed):
    with time_machine.travel(Clock.START, tick=False) as traveller:
        run, versions, past = Run(seed, agent, operator, traveller), {}, {}
        for step in range(1, STEPS + 1):
            author = run.step()
            connection.check_constraints()
            records = list(Record.objects.all())
            check_one_value_at_a_time(records)
            check_ends_are_explained(records)
            check_disputes_show(records)
            versions = check_versions(records, versions, after_erasure=author == "erasure")
            if author == "agent":
                check_decisions_stand(run.records, records)
            if author == "erasure":
                past = {moment: believed_at(agent, moment) for moment in past}
            if step % 10 == 0:
                past[timezone.now()] = believed_at(agent, timezone.now())

        traveller.shift(timedelta(hours=1))
        for moment, believed in past.items():
            assert believed_at(agent, moment) == believed
        check_statuses(agent)
        check_statuses(agent, known_at=run.random.choice(list(past)).isoformat())
        check_disputes_can_go_either_way(operator)

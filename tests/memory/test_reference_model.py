"""Random acts go to the server and to a small model, which must then agree on both clocks."""

from datetime import timedelta
from itertools import count
from random import Random

import pytest
import time_machine
from django.db import connection

from tests.cast import Clock, run_jobs
from tests.memory.reference_model import NEVER, PERSON, STRENGTH, Fact, Model, Voice
from tests.memory.seeds import seeds

pytestmark = pytest.mark.long

SAID = "explicit_user_statement"
KINDS = [kind for kind in STRENGTH if kind != "human_edit"]
# Few dates, so that ties are common. Time passes over the later ones during a run.
DATES = [Clock.START + timedelta(days=days) for days in (-400, -90, -10, 10, 30, 60, 400)]
TICK = timedelta(microseconds=1)
STEPS = 40


class Run:
    """Each act returns the model's outcome and the server's answer, or None if nothing suits it."""

    def __init__(self, seed, agent, operator, traveller):
        self.random, self.numbers = Random(seed), count()
        self.agent, self.operator, self.traveller = agent, operator, traveller
        self.model = Model(Clock.START)
        # Two facts with one value affect each other in ways that test_invariants.py covers.
        self.said_twice = set()

    def step(self):
        model = self.model
        model.now += timedelta(days=self.random.choice([0, 0, 0, 1, 12]), hours=1)
        self.traveller.move_to(model.now)
        acts = [self.write] * 5 + [self.resolve, self.restore, self.supersede] * 2
        acts += [self.repeat, self.say_again, self.correct, self.correct, self.confirm]
        acts += [self.expire, self.retract, self.erase]
        stood = model.standing()
        while (done := (act := self.random.choice(acts))()) is None:
            pass
        expected, answer = done
        shown = ("id", "statement", "status", "evidence_kind", "valid_from", "valid_to", "verdict")
        print(model.now, act.__name__, expected, *filter(None, map(answer.get, shown)))
        assert answer.get("outcome") == expected
        model.after_act(stood)

    def write(self):
        key = self.random.choice(["home", "home", "home", "job", None])
        body, voice, said = self.evidence()
        api = self.operator if self.random.random() < 0.1 else self.agent
        fact = Fact(key, self.new_value(), body["evidence_kind"], said, said, line=key or object())
        if said == self.model.now and self.random.random() < 0.6:
            fact.start = body["valid_from"] = self.random.choice(DATES)
        if self.random.random() < 0.2:
            fact.end = body["valid_to"] = self.date_after(fact.start)
        voice = Voice(api is self.operator, voice.subject_spoke)
        return self.model.write(fact, voice), self.post(api, fact, body)

    def repeat(self):
        if fact := self.pick(lambda f: f.state == "accepted" and f.start < self.model.end_of(f)):
            kind, first = self.random.choice(KINDS), fact.id
            answer = self.post(self.agent, fact, {"evidence_kind": kind, "valid_from": fact.start})
            assert answer["id"] == first
            return self.model.repeat(fact, kind), answer
        return None

    def say_again(self):
        """A fact that ended or was retracted is stated anew."""
        model = self.model
        old = self.pick(
            lambda f: f.state == "retracted" or (f.state == "accepted" and model.has_ended(f))
        )
        # A claim that lost a dispute is not heard again, which the model does not know.
        if old is None or old.start > model.now or old.was_disputed:
            return None
        body, voice, _ = self.evidence(old_message=False)
        new = Fact(old.key, old.value, body["evidence_kind"], model.now, model.now, line=old.line)
        self.said_twice |= {old, new}
        removed = old.state == "retracted" or old.end < NEVER
        expected = model.write(new, voice, revives=old if removed else None)
        return expected, self.post(self.agent, new, body)

    def correct(self):
        if fact := self.pick(lambda f: f.state == "accepted"):
            api, body, voice, kind = self.author()
            value = self.new_value()
            answer = self.act(api, "correct", fact, **body, **self.words(fact, value))
            return self.model.correct(fact, value, kind, voice), answer
        return None

    def supersede(self):
        model = self.model
        if old := self.pick(lambda f: f.state == "accepted" and not model.successor(f)):
            api, body, voice, kind = self.author()
            start = max(model.now, old.start)
            if self.random.random() < 0.5:
                start = body["valid_from"] = self.date_after(old.start - TICK)
            new = Fact(old.key, self.new_value(), kind, start, model.now, line=old.line)
            answer = self.act(api, "supersede", old, **body, **self.words(old, new.value))
            new.id = answer["id"]
            return model.supersede(old, new, voice), answer
        return None

    def confirm(self):
        believed, waiting = ("accepted", "rival"), ("review", "proposed")
        if fact := self.pick(
            lambda f: f.state in waiting or (f.state in believed and not self.model.has_ended(f))
        ):
            return self.model.confirm(fact), self.act(self.operator, "confirm", fact)
        return None

    def expire(self):
        model = self.model
        if fact := self.pick(lambda f: f in model.standing() and not f.end_before_expiry):
            (api, voice), end, body = self.actor(), max(model.now, fact.start), {}
            if self.random.random() < 0.5 and (date := self.date_after(fact.start)) < fact.end:
                end = body["valid_to"] = date
            return model.expire(fact, end, voice), self.act(api, "expire", fact, **body)
        return None

    def retract(self):
        if fact := self.pick(lambda f: f.state in ("accepted", "rival", "proposed")):
            api, voice = self.actor()
            return self.model.retract(fact, voice), self.act(api, "retract", fact)
        return None

    def restore(self):
        if fact := self.pick(
            lambda f: f.state == "retracted" or (f.state == "accepted" and f.end_before_expiry)
        ):
            api, voice = self.actor()
            return self.model.restore(fact, voice), self.act(api, "restore", fact)
        return None

    def erase(self):
        if fact := self.pick(lambda f: True):
            self.model.erase(fact)
            answer = self.operator.post("erasures/", memory_id=fact.id)
            if self.random.random() < 0.5:
                run_jobs()
            return None, answer
        return None

    def resolve(self):
        ours, theirs = self.model.disputes, self.agent.disputes()
        assert sorted((d.held.id, d.request) for d in ours) == sorted(
            (d["held"]["id"], d["request"]) for d in theirs
        )
        if not ours:
            return None
        dispute, decision = self.random.choice(ours), self.random.choice(["keep", "accept"])
        if {dispute.held, dispute.challenger} & self.said_twice:
            return None
        about = (dispute.held.id, dispute.request)
        index = [d for d in ours if (d.held.id, d.request) == about].index(dispute)
        same = [d for d in theirs if (d["held"]["id"], d["request"]) == about][index]
        self.model.resolve(dispute, decision == "accept")
        return None, self.operator.post(f"disputes/{same['id']}/resolve/", decision=decision)

    def pick(self, suits):
        facts = [f for f in self.model.facts if f not in self.said_twice and suits(f)]
        return self.random.choice(facts) if facts else None

    def new_value(self):
        return f"v{next(self.numbers)}"

    def date_after(self, moment):
        return self.random.choice([d for d in DATES if d > moment] or [moment + timedelta(days=9)])

    def actor(self):
        return self.random.choice([(self.agent, Voice()), (self.operator, PERSON)])

    def author(self):
        if self.random.random() < 0.4:
            return self.operator, {}, PERSON, "human_edit"
        body, voice, _ = self.evidence(old_message=False)
        return self.agent, body, voice, body["evidence_kind"]

    def evidence(self, old_message=True):
        """A kind of evidence, and at times a stored message of the subject's, new or old."""
        said = self.model.now
        if self.random.random() < 0.75:
            return {"evidence_kind": self.random.choice(KINDS)}, Voice(), said
        number = next(self.numbers)
        if old_message and self.random.random() < 0.4:
            said -= timedelta(days=self.random.choice([1, 20, 200]), seconds=number + 1)
        ref = self.agent.say("It is so", id=f"m{number}", at=said.isoformat())
        cited = [{"ref": ref, "quote": "It is so"}]
        return {"evidence_kind": SAID, "evidence": cited}, Voice(subject_spoke=said), said

    def words(self, fact, value):
        return {"statement": value} | ({"value": value} if fact.key else {})

    def post(self, api, fact, body):
        answer = api.remember(key=fact.key, **self.words(fact, fact.value), **as_json(body))
        fact.id = answer["id"]
        return answer

    def act(self, api, act, fact, **body):
        return api.act(act, {"id": fact.id}, **as_json(body))

    def held(self, **clocks):
        found = self.agent.get("memories/", subject_id="ann", **as_json(clocks))["results"]
        return {(memory["id"], memory["statement"]) for memory in found}

    def profile(self):
        values = self.agent.get("profile/", subject_id="ann")["values"]
        return {key: (entry["value"], entry["disputed"]) for key, entry in values.items()}


def as_json(body):
    return {name: v.isoformat() if hasattr(v, "isoformat") else v for name, v in body.items()}


@pytest.mark.parametrize("seed", seeds(1))
def test_the_server_agrees_with_the_model_on_both_clocks(agent, operator, seed):
    with time_machine.travel(Clock.START, tick=False) as traveller:
        run = Run(seed, agent, operator, traveller)
        model = run.model
        for _ in range(STEPS):
            run.step()
            connection.check_constraints()
            assert run.held() == model.held_at(model.now, model.now)
            assert run.profile() == model.profile()

        for since, periods in model.beliefs:
            edges = [edge for period in periods for edge in period[2:] if edge < NEVER]
            for _ in range(2):
                valid_at = run.random.choice([since, *edges]) - run.random.choice([0, 1]) * TICK
                known_at = since - run.random.choice([0, 1]) * TICK
                clocks = {"valid_at": valid_at, "known_at": known_at}
                assert run.held(**clocks) == model.held_at(**clocks), clocks
        for valid_at in DATES:
            assert run.held(valid_at=valid_at) == model.held_at(valid_at, model.now)


@pytest.mark.parametrize("seed", seeds(4))
def test_the_latest_start_holds_whatever_the_order_of_arrival(agent, seed):
    """With equal evidence and no acts the whole model is one line, repeats and returns included."""
    random = Random(seed)
    years = [f"{year}-01-01" for year in range(2015, 2021)]
    claims = [(random.choice(years), day, random.choice("ABC")) for day in range(1, 10)]
    messages = [
        {"id": f"{day}", "role": "user", "content": city, "created_at": f"2024-01-0{day}"}
        for _, day, city in claims
    ]
    agent.post("messages/", thread_id="t", subject_id="ann", messages=messages, consolidate=False)

    for start, day, city in random.sample(claims, len(claims)):
        agent.home(city, valid_from=start, evidence_ref=f"t/{day}")

    for year in years:
        latest = sorted(claim for claim in claims if claim[0] <= year)[-1:]
        assert agent.statements(valid_at=year) == [f"Lives in {city}" for *_, city in latest]

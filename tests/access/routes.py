"""Who may use each route and page. A new one needs an entry here, or the walk fails."""

import json
import re
from dataclasses import dataclass, field

# Roles, as letters: member, reader, agent, operator, admin. W is the installation's owner.
ANYONE = "*"
KEYS = "RAOX"
PEOPLE = "MROX"
ANN = "ann<i-marked>"
ANNS_THREAD = {"thread_id": "t<i-marked>"}
LATEST = {"expected_latest": "{latest}"}
ATTEMPT = {"attempt_token": "{token}"}
REASONED = {"version": "{operation_version}", "reason": "Looked"}
CHECK = {"action": "new", "url": "http://desk.test/{arguments.n}", "found_field": "id"}
WEBHOOK = {"url": "http://desk.test/hook", "events": ["operation.unknown"]}
TASK = {"checkpoint_id": "c", "task_id": "t"}


@dataclass(frozen=True)
class Entry:
    """`of` names the object of Ann's, or of her workspace, whose id goes into the path."""

    roles: str
    of: str = ""
    send: dict = field(default_factory=dict)
    names_ann: bool = False  # what is sent points at an existing object of hers
    query: str = ""  # for a form whose URL says what it edits
    is_raw: bool = False  # a page that takes a file as its body, and no form
    answers: int = 0  # the status for those who may, if it is not a success

    def paths(self, pattern, ids):
        """One for each object that `of` names."""
        for target in self.of.split() or [""]:
            path = pattern.replace("<uuid:id>", str(ids.get(target)))
            path = path.replace("<uuid:trial_id>", str(ids["trial"]))
            yield re.sub(r"<slug:\w+>", target or "unknown", path) + self.query

    def sent(self, ids):
        def value(placeholder):
            return json.dumps(str(ids[placeholder[1]]))[1:-1]

        return json.loads(re.sub(r"\{(\w+)\}", value, json.dumps(self.send)))


def memory(roles, **send):
    return Entry(roles, "memory", {"version": "{version}", **send})


def task(roles, **send):
    return Entry(roles, "task", {"state_version": "{state_version}", **send})


API = {
    "GET status/": Entry(KEYS),
    "GET overview/": Entry("ROX"),
    "GET messages/": Entry(KEYS, send={"subject_id": ANN}),
    "POST messages/": Entry("AOX", send={"thread_id": "new", "messages": [{"role": "user"}]}),
    "GET threads/": Entry(KEYS),
    "GET threads/<uuid:id>/": Entry(KEYS, "thread"),
    "GET threads/<uuid:id>/summary/": Entry(KEYS, "thread"),
    "POST threads/<uuid:id>/assign/": Entry("OX", "thread", {"subject_id": "bob"}),
    "POST threads/<uuid:id>/set-aside/": Entry("OX", "thread"),
    "POST threads/<uuid:id>/archive/": Entry("OX", "thread", answers=409),  # It waits.
    "POST threads/<uuid:id>/restore/": Entry(KEYS, "thread"),
    "GET checkpoints/": Entry(KEYS),
    "POST checkpoints/": Entry("AOX", send={"thread_id": "new", "state": {}}),
    "GET checkpoints/latest/": Entry(KEYS, send=ANNS_THREAD, names_ann=True),
    "POST checkpoints/writes/": Entry(
        "AOX", send={"thread_id": "new", **TASK, "writes": [{"channel": "a", "value": 1}]}
    ),
    "POST checkpoints/copy/": Entry(
        "AOX", send={**ANNS_THREAD, "to_thread_id": "new"}, names_ann=True
    ),
    "POST checkpoints/prune/": Entry("AOX", send={"thread_ids": ["t<i-marked>"]}),
    "POST checkpoints/delete-runs/": Entry("AOX", send={"run_ids": ["run"]}),
    "GET checkpoints/<uuid:id>/": Entry(KEYS, "checkpoint"),
    "POST checkpoints/<uuid:id>/fork/": Entry("OX", "checkpoint", {"values": {"step": 2}}),
    "GET checkpoints/<uuid:id>/replay/": Entry(KEYS, "checkpoint"),
    "GET checkpoints/<uuid:id>/diff/": Entry(KEYS, "checkpoint", {"against": "{checkpoint}"}),
    "POST checkpoints/packed/save/": Entry(
        "AOX",
        send={
            "thread_id": "new",
            "writes": [{**TASK, "index": 0, "channel": "a", "value": "AQ=="}],
        },
    ),
    "POST checkpoints/packed/read/": Entry(KEYS, send=ANNS_THREAD),
    "POST checkpoints/packed/list/": Entry(KEYS),
    "POST checkpoints/packed/pieces/": Entry(
        KEYS, send={**ANNS_THREAD, "digests": []}, names_ann=True
    ),
    "POST checkpoints/packed/histories/": Entry(KEYS, send={**ANNS_THREAD, "channels": ["a"]}),
    "GET operations/": Entry(KEYS),
    "POST operations/": Entry("AOX", send={"operation_id": "new", "action": "a"}),
    "GET operations/<uuid:id>/": Entry(KEYS, "operation"),
    "POST operations/<uuid:id>/heartbeat/": Entry("AOX", "operation", ATTEMPT),
    "POST operations/<uuid:id>/receipts/": Entry(
        "AOX", "operation", {"source": "check", "outcome": "failed"}
    ),
    "POST operations/<uuid:id>/not-found/": Entry("AOX", "operation", {"looked_at": "2026-01-01"}),
    "POST operations/<uuid:id>/check/": Entry("OX", "operation"),
    "POST operations/<uuid:id>/resolve/": Entry(
        "OX", "operation", {**REASONED, "outcome": "failed"}
    ),
    "POST operations/<uuid:id>/retry/": Entry(
        "AOX", "failed_operation", {"version": 2, "reason": "Again"}
    ),
    "GET checks/": Entry("X"),
    "POST checks/": Entry("X", send=CHECK),
    "PATCH checks/<uuid:id>/": Entry("X", "check", {"found_field": "other"}),
    "POST checks/<uuid:id>/remove/": Entry("X", "check"),
    "GET tasks/": Entry(KEYS),
    "POST tasks/": Entry("AOX", send={"task_id": "new"}),
    "GET tasks/<uuid:id>/": Entry(KEYS, "task"),
    "PATCH tasks/<uuid:id>/": task("AOX", phase="next"),
    "POST tasks/<uuid:id>/transition/": task("AOX", status="cancelled"),
    "POST tasks/<uuid:id>/answer/": task("OX", answer="Yes"),
    "GET tasks/<uuid:id>/events/": Entry(KEYS, "task"),
    "POST tasks/<uuid:id>/resume-check/": Entry(KEYS, "task"),
    "GET artifacts/": Entry(KEYS),
    "POST artifacts/": Entry("AOX", query="?name=new"),
    "GET artifacts/<uuid:id>/": Entry(KEYS, "artifact"),
    "GET artifacts/<uuid:id>/content/": Entry(KEYS, "artifact"),
    "GET artifacts/<uuid:id>/lines/": Entry(KEYS, "artifact"),
    "GET artifacts/<uuid:id>/search/": Entry(KEYS, "artifact", {"query": "marked"}),
    "GET webhooks/": Entry("X"),
    "POST webhooks/": Entry("X", send=WEBHOOK),
    "GET webhooks/<uuid:id>/": Entry("X", "webhook"),
    "PATCH webhooks/<uuid:id>/": Entry("X", "webhook", {"enabled": False}),
    "POST webhooks/<uuid:id>/remove/": Entry("X", "webhook"),
    "POST webhooks/<uuid:id>/rotate-secret/": Entry("X", "webhook"),
    "POST webhooks/<uuid:id>/test/": Entry("X", "webhook"),
    "GET webhooks/<uuid:id>/deliveries/": Entry("X", "webhook"),
    "POST deliveries/<uuid:id>/retry/": Entry("X", "delivery"),
    "GET memories/": Entry(KEYS, send={"status": "all"}),
    "POST memories/": Entry("AOX", send={"statement": "New", "evidence_ref": "{ref}"}),
    "GET memories/<uuid:id>/": Entry(KEYS, "memory store_item"),
    "PATCH memories/<uuid:id>/": memory("AOX", statement="Other"),
    "GET memories/<uuid:id>/history/": Entry(KEYS, "memory"),
    "POST memories/<uuid:id>/confirm/": memory("OX"),
    "POST memories/<uuid:id>/supersede/": memory("AOX", statement="Other"),
    "POST memories/<uuid:id>/expire/": memory("AOX"),
    "POST memories/<uuid:id>/retract/": memory("AOX"),
    "POST memories/<uuid:id>/restore/": memory("AOX"),
    "GET profile/": Entry(KEYS, send={"subject_id": ANN}),
    "GET disputes/": Entry(KEYS),
    "GET disputes/<uuid:id>/": Entry(KEYS, "dispute"),
    "POST disputes/<uuid:id>/resolve/": Entry("OX", "dispute", {"decision": "keep"}),
    "POST search/": Entry(KEYS, send={"query": "cat", "subject_id": ANN}),
    "POST consolidations/": Entry("AOX", send=ANNS_THREAD, names_ann=True),
    "GET consolidations/": Entry(KEYS),
    "GET consolidations/<uuid:id>/": Entry(KEYS, "run"),
    "GET consolidations/<uuid:id>/decisions/": Entry(KEYS, "run"),
    "POST contexts/": Entry(KEYS, send={"query": "cat", **ANNS_THREAD}),
    "GET contexts/": Entry(KEYS),
    "GET contexts/<uuid:id>/": Entry(KEYS, "context"),
    "POST contexts/<uuid:id>/feedback/": Entry(
        "AOX", "context", {"memory_id": "{memory}", "verdict": "wrong"}
    ),
    "POST store/read/": Entry(
        KEYS,
        send={
            "gets": [{"namespace": ["users", ANN], "key": "k"}],
            "searches": [{}],
            "listings": [{}],
        },
    ),
    "POST store/write/": Entry(
        "AOX", send={"puts": [{"namespace": ["n"], "key": "k", "value": {}}]}
    ),
    "GET erasures/": Entry(KEYS),
    "POST erasures/": Entry("AOX", send={"subject_id": ANN}, names_ann=True),
    "GET erasures/<uuid:id>/": Entry(KEYS, "erasure"),
    "GET imports/": Entry("ROX"),
    "POST imports/": Entry("OX", query="?name=new"),
    "GET imports/<uuid:id>/": Entry("ROX", "import done_import"),
    "POST imports/<uuid:id>/reread/": Entry("OX", "import", {"date_order": "dmy"}),
    "POST imports/<uuid:id>/start/": Entry("OX", "import"),
    "POST imports/<uuid:id>/cancel/": Entry("OX", "import"),
    "POST imports/<uuid:id>/assign/": Entry("OX", "unassigned_import", {"subject_id": "new"}),
    "POST imports/<uuid:id>/undo/": Entry("OX", "done_import"),
    "GET evaluations/": Entry("ROX"),
    "POST evaluations/": Entry("OX", send={"suite": "builtin-en", "first": 1}),
    "POST evaluations/upload/": Entry(
        "OX", send={"scenarios": [{"steps": [{"ask": "Who?", "abstain": True}]}]}
    ),
    "GET evaluations/catalogue/": Entry("ROX"),
    "GET evaluations/<uuid:id>/": Entry("ROX", "evaluation"),
    "GET evaluations/<uuid:id>/report/": Entry("ROX", "evaluation"),
    "POST evaluations/<uuid:id>/cancel/": Entry("OX", "queued_evaluation"),
    "POST evaluations/<uuid:id>/resume/": Entry("OX", "stopped_evaluation"),
    "POST evaluations/<uuid:id>/remove/": Entry("OX", "evaluation"),
    "GET evaluations/<uuid:id>/trials/": Entry("ROX", "evaluation"),
    "GET evaluations/<uuid:id>/trials/<uuid:trial_id>/": Entry("ROX", "evaluation"),
    "GET evaluations/<uuid:id>/hypotheses/": Entry("ROX", "evaluation", answers=409),  # No LLM.
    "GET exports/": Entry(KEYS),
    "POST exports/": Entry(KEYS, send={"subject_id": ANN}, names_ann=True),
    # An agent's key finds only those that it asked for.
    "GET exports/<uuid:id>/": Entry("ROX", "export"),
    "GET exports/<uuid:id>/content/": Entry("ROX", "export"),
    "POST exports/<uuid:id>/remove/": Entry("OX", "export"),
    "GET evaluation-cases/": Entry("ROX"),
    "POST evaluation-cases/": Entry("OX", send={"memory_id": "{corrected}"}, names_ann=True),
    "GET evaluation-cases/<uuid:id>/": Entry("ROX", "saved_case"),
    "PATCH evaluation-cases/<uuid:id>/": Entry("OX", "saved_case", {"question": "Which?"}),
    "POST evaluation-cases/<uuid:id>/remove/": Entry("OX", "saved_case"),
    "GET jobs/": Entry("ROX"),
    "GET jobs/<uuid:id>/": Entry("ROX", "job"),
    "POST jobs/<uuid:id>/retry/": Entry("OX", "job"),
    "GET subjects/": Entry(KEYS),
    "POST subjects/<uuid:id>/merge/": Entry("OX", "subject", {"into": "bob"}),
    "GET subjects/<uuid:id>/privacy/": Entry(KEYS, "subject"),
    "PATCH subjects/<uuid:id>/privacy/": Entry("AOX", "subject", {"version": 1, "paused": True}),
    "POST review-links/": Entry("OX", send={"subject_id": "bob"}),
    "POST review-links/<uuid:id>/revoke/": Entry("OX", "review_link"),
    "GET workspace/": Entry(KEYS),
    "PATCH workspace/": Entry("X", send={"context_days": 7}),
    "GET keys/": Entry("X"),
    "POST keys/": Entry("X", send={"role": "agent"}),
    "POST keys/<uuid:id>/revoke/": Entry("X", "key"),
    "GET people/": Entry("X"),
    "PATCH people/<uuid:id>/": Entry("X", "person", {"role": "reader"}),
    "POST people/<uuid:id>/remove/": Entry("X", "person"),
    "POST people/<uuid:id>/reset-link/": Entry("X", "person"),
    "POST invitations/": Entry("X", send={"email": "new@example.com", "role": "reader"}),
    "GET audit/": Entry("ROX"),
}

PAGES = {
    "GET ": Entry(PEOPLE),
    "GET review/": Entry(PEOPLE),
    "POST disputes/<uuid:id>/resolve/": Entry("MOX", "dispute", {"decision": "keep", "version": 2}),
    "GET me/": Entry(PEOPLE),
    "GET privacy/": Entry("M"),
    "POST privacy/pause/": Entry("M", send={"version": 1, "paused": "true"}),
    "GET privacy/topics/": Entry("M"),
    "POST privacy/topics/": Entry("M", send={"version": 1, "topics": "money"}),
    "GET privacy/remembered/": Entry("M"),
    "POST privacy/download/": Entry("M"),
    "GET memories/": Entry("ROX", send={"status": "all"}),
    "GET memories/new/": Entry("MOX"),
    "POST memories/new/": Entry("MOX", send={"statement": "New", "subject_id": "bob"}),
    "POST memories/act/": Entry("MOX", send={"act": "retract", "item": "{item}"}, names_ann=True),
    "GET memories/<uuid:id>/": Entry(PEOPLE, "memory store_item"),
    "GET memories/<uuid:id>/correct/": Entry("MOX", "memory store_item"),
    "POST memories/<uuid:id>/correct/": memory("MOX", statement="Other", value="other"),
    "GET memories/<uuid:id>/supersede/": Entry("MOX", "memory"),
    "POST memories/<uuid:id>/supersede/": memory("MOX", statement="Other", value="other"),
    "GET memories/<uuid:id>/expire/": Entry("MOX", "memory"),
    "POST memories/<uuid:id>/expire/": memory("MOX"),
    "GET subjects/": Entry("ROX"),
    "GET subjects/<uuid:id>/": Entry("ROX", "subject"),
    "GET subjects/<uuid:id>/merge/": Entry("OX", "subject"),
    "POST subjects/<uuid:id>/merge/": Entry("OX", "subject", {"into": "bob"}),
    "POST subjects/<uuid:id>/review-link/": Entry("OX", "subject"),
    "POST review-links/<uuid:id>/revoke/": Entry("OX", "review_link"),
    "GET threads/": Entry(PEOPLE),
    "GET threads/<uuid:id>/": Entry(PEOPLE, "thread"),
    "GET threads/<uuid:id>/assign/": Entry("OX", "thread"),
    "POST threads/<uuid:id>/assign/": Entry("OX", "thread", {"subject_id": "bob"}),
    "GET threads/<uuid:id>/copy/": Entry("OX", "thread"),
    "POST threads/<uuid:id>/copy/": Entry("OX", "thread", {"to_thread_id": "new"}),
    "GET threads/<uuid:id>/prune/": Entry("OX", "thread"),
    "POST threads/<uuid:id>/prune/": Entry("OX", "thread", {"keep": 1}),
    "POST threads/<uuid:id>/set-aside/": Entry("OX", "thread"),
    "POST threads/<uuid:id>/archive/": Entry("OX", "thread", answers=409),  # It waits.
    "POST threads/<uuid:id>/restore/": Entry("ROX", "thread"),
    "GET threads/<uuid:id>/checkpoints/": Entry("ROX", "thread", {"against": "{checkpoint}"}),
    "GET threads/<uuid:id>/state/": Entry("ROX", "thread"),
    "GET threads/messages/<uuid:id>/edit/": Entry("OX", "message"),
    "POST threads/messages/<uuid:id>/edit/": Entry("OX", "message", {**LATEST, "text": "Other"}),
    "GET checkpoints/<uuid:id>/": Entry("ROX", "checkpoint"),
    "GET checkpoints/<uuid:id>/diff/": Entry("ROX", "checkpoint"),
    "GET checkpoints/<uuid:id>/edit/": Entry("OX", "checkpoint", {"call": "c"}),
    "POST checkpoints/<uuid:id>/edit/": Entry(
        "OX", "checkpoint", {**LATEST, "text": "Other"}, query="?message=0"
    ),
    "GET checkpoints/<uuid:id>/fork/": Entry("OX", "checkpoint"),
    "POST checkpoints/<uuid:id>/fork/": Entry("OX", "checkpoint", LATEST),
    "GET operations/": Entry("ROX"),
    "GET operations/<uuid:id>/": Entry("ROX", "operation conflict"),
    "GET operations/<uuid:id>/checking/": Entry("ROX", "operation"),
    "POST operations/<uuid:id>/decide/": Entry(
        "OX", "operation", {**REASONED, "choice": "happened"}
    ),
    "POST operations/<uuid:id>/check/": Entry("OX", "operation"),
    "GET search/": Entry("ROX", send={"q": "cat", "subject": ANN}),
    "GET consolidation/": Entry("ROX"),
    "GET consolidation/<uuid:id>/": Entry("ROX", "run"),
    "POST consolidation/run/": Entry("OX"),
    "GET contexts/": Entry("ROX"),
    "GET contexts/try/": Entry("ROX", send={"q": "cat", "subject": ANN}),
    "GET contexts/<uuid:id>/": Entry("ROX", "context"),
    "GET contexts/<uuid:id>/try/": Entry("ROX", "context"),
    "GET playground/": Entry("OX", send={"subject": "<i-marked>"}),
    "POST playground/": Entry("OX", send={"text": "Hello", "token": "t"}),
    "GET playground/<uuid:id>/": Entry("OX", "playground"),
    "POST playground/<uuid:id>/": Entry("OX", "playground", {"text": "Hello", "token": "t"}),
    "POST playground/<uuid:id>/answer/": Entry("OX", "playground"),
    "POST playground/<uuid:id>/operation/": Entry("OX", "playground", {"token": "t"}),
    "GET evaluations/": Entry("ROX"),
    "GET evaluations/new/": Entry("OX"),
    "POST evaluations/new/": Entry("OX", send={"suite": "file"}, answers=400),
    "POST evaluations/upload/": Entry("OX", query="?suite=file", is_raw=True, answers=400),
    "GET evaluations/compare/": Entry(
        "ROX", send={"item": ["{evaluation}", "{stopped_evaluation}"]}, names_ann=True
    ),
    "GET evaluations/<uuid:id>/": Entry("ROX", "evaluation"),
    "POST evaluations/<uuid:id>/cancel/": Entry("OX", "queued_evaluation"),
    "POST evaluations/<uuid:id>/resume/": Entry("OX", "stopped_evaluation"),
    "GET evaluations/<uuid:id>/report/": Entry("ROX", "evaluation"),
    "GET evaluations/<uuid:id>/hypotheses/": Entry(
        "ROX", "evaluation", {"arm": "memory"}, answers=409
    ),
    "POST evaluations/<uuid:id>/delete/": Entry("OX", "evaluation"),
    "GET evaluations/<uuid:id>/trials/": Entry("ROX", "evaluation"),
    "GET evaluations/<uuid:id>/trials/<uuid:trial_id>/": Entry("ROX", "evaluation"),
    "POST memories/<uuid:id>/save-case/": Entry("OX", "corrected"),
    "GET evaluations/cases/": Entry("ROX"),
    "POST evaluations/cases/run/": Entry("OX"),
    "GET evaluations/cases/<uuid:id>/": Entry("ROX", "saved_case"),
    "POST evaluations/cases/<uuid:id>/": Entry(
        "OX", "saved_case", {"question": "Which?", "stale": "red"}
    ),
    "POST evaluations/cases/<uuid:id>/delete/": Entry("OX", "saved_case"),
    "GET tasks/": Entry("ROX"),
    "GET tasks/<uuid:id>/": Entry("ROX", "task"),
    "GET tasks/<uuid:id>/journal/": Entry("ROX", "task"),
    "POST tasks/<uuid:id>/resume-check/": Entry("ROX", "task"),
    "POST tasks/<uuid:id>/answer/": task("OX", answer="Yes"),
    "GET tasks/<uuid:id>/cancel/": Entry("OX", "task"),
    "POST tasks/<uuid:id>/cancel/": task("OX", reason="Not wanted"),
    "GET imports/": Entry("ROX"),
    "POST imports/": Entry("OX", send={"text": "Likes tea"}),
    "POST imports/upload/": Entry("OX", query="?name=new", is_raw=True),
    "GET imports/<uuid:id>/": Entry("ROX", "import done_import"),
    "POST imports/<uuid:id>/": Entry("OX", "import", {"timezone": "UTC"}),
    "POST imports/<uuid:id>/start/": Entry("OX", "import"),
    "POST imports/<uuid:id>/cancel/": Entry("OX", "import"),
    "GET imports/<uuid:id>/assign/": Entry("OX", "unassigned_import"),
    "POST imports/<uuid:id>/assign/": Entry("OX", "unassigned_import", {"subject_id": "new"}),
    "POST imports/<uuid:id>/undo/": Entry("OX", "done_import"),
    "GET tasks/artifacts/": Entry("ROX"),
    "GET tasks/artifacts/<uuid:id>/": Entry("ROX", "artifact"),
    "GET tasks/artifacts/<uuid:id>/download/": Entry("ROX", "artifact"),
    "GET erase/<slug:target_type>/<uuid:id>/": Entry("MOX", "memory message thread subject"),
    "POST erase/<slug:target_type>/<uuid:id>/": Entry("MOX", "memory message thread subject"),
    "GET erasures/<uuid:id>/": Entry(PEOPLE, "erasure"),
    "GET audit/": Entry("ROX"),
    "GET exports/": Entry("ROX", send={"subject": "<i-marked>"}),
    "POST exports/": Entry("ROX", send={"format": "csv"}),
    "GET exports/<uuid:id>/download/": Entry("ROX", "export"),
    "POST exports/<uuid:id>/remove/": Entry("OX", "export"),
    "GET overview/": Entry("ROX"),
    "GET health/": Entry("ROX"),
    "GET health/banner/": Entry(PEOPLE),
    "POST jobs/<uuid:id>/retry/": Entry("OX", "job"),
    "GET connect/": Entry("ROX"),
    "POST connect/": Entry("X"),
    "GET connect/first-write/": Entry("ROX"),
    "GET settings/": Entry("X"),
    "GET settings/keys/new/": Entry("X"),
    "POST settings/keys/new/": Entry("X", send={"name": "New", "role": "agent"}),
    "POST settings/keys/<uuid:id>/revoke/": Entry("X", "key"),
    "GET settings/clients/": Entry("X"),
    "GET settings/people/": Entry("X"),
    "GET settings/people/invite/": Entry("X"),
    "POST settings/people/invite/": Entry("X", send={"email": "new@example.com", "role": "reader"}),
    "GET settings/people/<uuid:id>/": Entry("X", "person"),
    "POST settings/people/<uuid:id>/": Entry("X", "person", {"role": "reader"}),
    "POST settings/people/<uuid:id>/remove/": Entry("X", "person"),
    "POST settings/people/<uuid:id>/reset-link/": Entry("X", "person"),
    "POST settings/invitations/<uuid:id>/revoke/": Entry("X", "invitation"),
    "GET settings/webhooks/": Entry("X"),
    "GET settings/webhooks/new/": Entry("X"),
    "POST settings/webhooks/new/": Entry("X", send=WEBHOOK),
    "GET settings/webhooks/<uuid:id>/": Entry("X", "webhook"),
    "GET settings/webhooks/<uuid:id>/edit/": Entry("X", "webhook"),
    "POST settings/webhooks/<uuid:id>/edit/": Entry("X", "webhook", WEBHOOK),
    "POST settings/webhooks/<uuid:id>/enable/": Entry("X", "webhook"),
    "POST settings/webhooks/<uuid:id>/disable/": Entry("X", "webhook"),
    "POST settings/webhooks/<uuid:id>/test/": Entry("X", "webhook"),
    "POST settings/webhooks/<uuid:id>/rotate-secret/": Entry("X", "webhook"),
    "POST settings/webhooks/<uuid:id>/remove/": Entry("X", "webhook"),
    "POST settings/deliveries/<uuid:id>/retry/": Entry("X", "delivery"),
    "GET settings/checks/": Entry("X"),
    "GET settings/checks/new/": Entry("X"),
    "POST settings/checks/new/": Entry("X", send=CHECK),
    "GET settings/checks/<uuid:id>/": Entry("X", "check"),
    "POST settings/checks/<uuid:id>/": Entry("X", "check", CHECK),
    "POST settings/checks/<uuid:id>/remove/": Entry("X", "check"),
    "GET settings/danger/": Entry("X"),
    "GET settings/danger/erase/": Entry("X"),
    "POST settings/danger/erase/": Entry("X", answers=400),
    "GET settings/approval/": Entry("X"),
    "POST settings/approval/": Entry("X", send={"context_days": 30}),
    # A review link has no account.
    "GET account/": Entry("mROX"),
    "POST account/": Entry("mROX", send={"name": "New", "email": "{email}"}),
    "POST workspaces/<uuid:id>/open/": Entry("mROX", "workspace"),
    "GET workspaces/new/": Entry("W"),
    "POST workspaces/new/": Entry("W", send={"name": "new"}),
    # These need no sign-in.
    "GET signin/": Entry(ANYONE),
    "POST signin/": Entry(ANYONE, send={"email": "a@example.com", "password": "x"}, answers=400),
    "POST signout/": Entry(ANYONE),
    "GET forgot/": Entry(ANYONE),
    "POST forgot/": Entry(ANYONE),
    "GET signin/oidc/": Entry(ANYONE, answers=404),  # test_oidc.py has a provider.
    "GET signin/oidc/callback/": Entry(ANYONE, answers=404),
    "GET link/<slug:secret>/oidc/": Entry(ANYONE, answers=404),
    "GET link/<slug:secret>/": Entry(ANYONE, answers=410),
    "POST link/<slug:secret>/": Entry(ANYONE, answers=410),
    "GET language/": Entry(ANYONE),
    "POST language/": Entry(ANYONE, send={"language": "en"}),
    "GET erased/": Entry(ANYONE, answers=404),
    "GET client/memoryadmin-client.tar.gz": Entry(ANYONE),
    "GET api/v1/docs/": Entry(ANYONE),
    "GET api/v1/schema/": Entry(ANYONE),
}

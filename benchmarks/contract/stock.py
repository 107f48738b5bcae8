"""For each operation, something real in the demo's workspace and in a state that allows it."""

import itertools
import time
from collections.abc import Callable
from typing import Any
from uuid import uuid4

import httpx
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.keys import create_key
from agents.access.models import Membership, User
from agents.access.roles import Role
from agents.access.secrets import seal
from agents.access.workspaces import ensure_workspace
from agents.archives import archiving
from agents.dashboard.demo.loading import WORKSPACE, load_demo
from agents.execution.models import Check
from agents.integrations.models import Webhook
from agents.integrations.webhooks.messages import give_new_secret
from agents.jobs.models import Job, Status

__all__ = ["WORKSPACE", "Stock", "Values"]

# By the name of a parameter or a field. `body` and `query` are a whole request that succeeds.
Values = dict[str, Any]

_PATIENCE_SECONDS = 180
_SUITE = b'{"scenarios": [{"steps": [{"say": "I row."}, {"ask": "Who?", "abstain": true}]}]}'
_PACKED = {"checkpoint_id": "a", "frame": {}, "state": "gA=="}


class Stock:
    def __init__(self, url: str) -> None:
        load_demo()
        self._url, self._workspace = url, ensure_workspace(WORKSPACE).id
        new = create_key(Actor.command_line(self._workspace), role=Role.ADMIN)
        self.key_id, self.secret = new.key.id, new.secret
        headers = {"Authorization": f"Bearer {self.secret}"}
        self._http = httpx.Client(
            base_url=f"{url}/api/v1/", headers=headers, timeout=_PATIENCE_SECONDS, trust_env=False
        )
        self._numbers = itertools.count(1)

    def target_for(self, operation: str, path: str) -> Values:
        makers: dict[str, Callable[[], Values]] = {
            "artifacts": self._artifact,
            "checkpoints": self._checkpoint,
            "checks": self._check,
            "consolidations": self._consolidation,
            "contexts": self._context,
            "deliveries": self._delivery,
            "disputes": self._dispute,
            "erasures": self._erasure,
            "evaluation-cases": self._saved_case,
            "evaluations": self._evaluation,
            "exports": self._export,
            "imports": self._import,
            "jobs": self._failed_job,
            "keys": lambda: _ids(self.post("keys/", role="reader")["key"]),
            "memories": self._memory,
            "operations": self._operation,
            "people": self._person,
            "review-links": lambda: _ids(self.post("review-links/", subject_id=self._name())),
            "subjects": self._subject,
            "tasks": self._task,
            "threads": self._thread,
            "webhooks": self._webhook,
        }
        if special := getattr(self, f"_to_{operation}", None):
            return dict(special())
        collection = path.split("/")[3]
        if "{id}" in path or collection == "checkpoints":
            return makers[collection]()
        return {"subject_id": "alice.sample"}

    def get(self, path: str, **query: Any) -> Any:
        return _checked(self._http.get(path, params=query))

    def post(self, path: str, **body: Any) -> Any:
        return _checked(self._http.post(path, json=body))

    def _upload(self, path: str, content: bytes, **query: Any) -> Any:
        return _checked(self._http.post(path, content=content, params=query))

    def _name(self) -> str:
        return f"stock-{next(self._numbers)}"

    def _awaited(self, collection: str, thing: Values, status: str) -> Values:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self.get(f"{collection}/{thing['id']}/")["status"] != status:
            if time.monotonic() > deadline:
                raise TimeoutError(f"One of the {collection} never became {status}.")
            time.sleep(0.2)
        return _ids(thing)

    def _make_room(self, collection: str, act: str) -> None:
        """Only so many may be unfinished, or kept."""
        for thing in self.get(f"{collection}/")["results"]:
            self._http.post(f"{collection}/{thing['id']}/{act}/")

    # Things

    def _thread(self, **options: Any) -> Values:
        said = [{"id": "m1", "role": "user", "content": "I live in Kazan."}]
        names = {"thread_id": self._name(), "subject_id": self._name()} | options
        stored = self.post("messages/", messages=said, consolidate=False, **names)
        return {**names, "id": stored["thread"]["id"]}

    def _subject(self) -> Values:
        (subject,) = self.get("subjects/", subject_id=self._thread()["subject_id"])["results"]
        return {"id": subject["id"], "version": 1, "into": self._thread()["subject_id"]}

    def _checkpoint(self) -> Values:
        names = {"thread_id": self._name(), "checkpoint_id": "a"}
        state = {"messages": [{"role": "user", "content": "Hello"}], "step": 1}
        saved = self.post("checkpoints/", state=state, consolidate=False, **names)
        return {**names, "id": saved["id"], "against": saved["id"], "to_thread_id": self._name()}

    def _memory(self, **fields: Any) -> Values:
        fields = {"subject_id": self._name(), "key": "home", "value": "Kazan"} | fields
        return _ids(self.post("memories/", statement="Lives in Kazan", **fields))

    def _dispute(self) -> Values:
        subject = self._name()
        held = self._memory(subject_id=subject, evidence_kind="explicit_user_statement")
        self.post(f"memories/{held['id']}/confirm/", version=held["version"])
        rival = {"statement": "Lives in Omsk", "subject_id": subject, "key": "home", "value": 1}
        as_agent = {"Authorization": f"Bearer {self.post('keys/', role='agent')['secret']}"}
        _checked(self._http.post("memories/", json=rival, headers=as_agent))
        (dispute,) = self.get(f"memories/{held['id']}/")["disputes"]
        return _ids(dispute)

    def _consolidation(self) -> Values:
        return _ids(self.get("consolidations/")["results"][0])

    def _context(self) -> Values:
        subject = self._name()
        memory = self._memory(subject_id=subject)
        context = self.post("contexts/", query="Where?", subject_id=subject)
        return {"id": context["id"], "memory_id": memory["id"]}

    def _erasure(self) -> Values:
        return _ids(self.post("erasures/", memory_id=self._memory()["id"]))

    def _saved_case(self) -> Values:
        return _ids(self.post("evaluation-cases/", **self._to_save_evaluation_case()))

    def _evaluation(self) -> Values:
        done = self._awaited("evaluations", self._to_cancel_evaluation(_SUITE), "done")
        trial = self.get(f"evaluations/{done['id']}/trials/")["results"][0]
        return done | {"trial_id": trial["id"]}

    def _export(self) -> Values:
        self._make_room("exports", "remove")
        export = self.post("exports/", subject_id=self._thread()["subject_id"])
        return self._awaited("exports", export, "ready")

    def _import(self, *, start: bool = False) -> Values:
        log = f'[{{"role": "user", "content": "I row in {self._name()}"}}]'.encode()
        sent = self._upload("imports/", log, name="log.json", consolidate=False, start=start)
        return self._awaited("imports", sent, "done" if start else "ready")

    def _artifact(self) -> Values:
        return _ids(self._upload("artifacts/", b"one\ntwo\n", name="notes.txt"))

    def _task(self) -> Values:
        return _ids(self.post("tasks/", task_id=self._name(), status="running"))

    def _operation(self, outcome: str = "", action: str = "refund") -> Values:
        started = self.post("operations/", operation_id=self._name(), action=action)
        token = {"attempt_token": started["attempt_token"]}
        if outcome:
            self.post(f"operations/{started['id']}/receipts/", outcome=outcome, **token)
        return _ids(self.get(f"operations/{started['id']}/")) | token | {"attempt": 1}

    def _delivery(self) -> Values:
        return _ids(self.post(f"webhooks/{self._webhook()['id']}/test/"))

    # Things that this server's API can't make. It refuses to call their address, which is its own.

    def _webhook(self) -> Values:
        webhook = Webhook(workspace_id=self._workspace, url=self._url, events=["task.finished"])
        give_new_secret(webhook)
        webhook.save()
        return {"id": str(webhook.id)}

    def _check(self) -> Values:
        check = Check(workspace_id=self._workspace, action=self._name(), found_field="id")
        check.url = f"{self._url}/{{operation_id}}"
        check.sealed_headers = seal("check", check.id).encrypt(b"{}")
        check.save()
        return {"id": str(check.id), "action": check.action}

    def _person(self) -> Values:
        user = User.objects.create(email=f"{self._name()}@example.com")
        member = Membership.objects.create(workspace_id=self._workspace, user=user, role="reader")
        return {"id": str(member.id)}

    def _failed_job(self) -> Values:
        failed = {"status": Status.FAILED, "finished_at": timezone.now(), "target_id": uuid4()}
        job = Job.objects.create(workspace_id=self._workspace, kind=archiving.JOB, **failed)
        return {"id": str(job.id)}

    # Operations that need more. Each method is named after one.

    def _to_assign_thread(self) -> Values:
        return _ids(self._thread(subject_id=None))

    def _to_set_thread_aside(self) -> Values:
        name = self._name()
        self.post("checkpoints/", thread_id=name, state={}, waiting_for="May I?")
        return _ids(self.get("threads/", thread_id=name)["results"][0])

    def _to_store_messages(self) -> Values:
        thread = {"thread_id": self._name(), "subject_id": "alice.sample"}
        return thread | {"body": thread | {"messages": [{"role": "user", "content": "Hello"}]}}

    def _to_consolidate(self) -> Values:
        thread = {"thread_id": self._thread()["thread_id"]}
        return thread | {"body": thread}

    def _to_create_context(self) -> Values:
        return {"subject_id": "alice.sample", "body": {"query": "Where does she live?"}}

    def _to_save_packed(self) -> Values:
        return {"body": {"thread_id": self._name(), "checkpoint": _PACKED}}

    def _to_read_packed(self) -> Values:
        saved = self._to_save_packed()["body"]
        self.post("checkpoints/packed/save/", **saved)
        return {"thread_id": saved["thread_id"], "checkpoint_id": "a"}

    _to_list_packed = _to_read_histories = _to_read_packed

    def _to_put_checkpoint(self) -> Values:
        return {"thread_id": self._checkpoint()["thread_id"], "parent_checkpoint_id": "a"} | {
            "body": {"thread_id": self._name(), "state": {}}
        }

    def _to_correct_memory(self) -> Values:
        memory = self._memory()
        return memory | {"body": {"version": memory["version"], "statement": "Lives in Perm"}}

    def _to_restore_memory(self) -> Values:
        memory = self._memory()
        return _ids(self.post(f"memories/{memory['id']}/retract/", version=memory["version"]))

    def _to_save_evaluation_case(self) -> Values:
        memory = self._to_correct_memory()
        corrected = memory["body"] | {"value": "Perm"}
        _checked(self._http.patch(f"memories/{memory['id']}/", json=corrected))
        return {"memory_id": memory["id"]}

    def _to_create_erasure(self) -> Values:
        thread = self._thread()
        names = {"thread_id": thread["thread_id"], "subject_id": thread["subject_id"]}
        memory = {"memory_id": self._memory()["id"]}
        return {**names, **memory, "message_id": "m1", "body": memory}

    def _to_create_evaluation(self) -> Values:
        self._make_room("evaluations", "cancel")
        return {"suite": "builtin-en", "first": 1, "body": {"first": 1}}

    def _to_upload_evaluation(self) -> Values:
        self._make_room("evaluations", "cancel")
        return {"body": _SUITE}

    def _to_cancel_evaluation(self, suite: bytes = b"") -> Values:
        self._make_room("evaluations", "cancel")
        if suite:
            return _ids(self._upload("evaluations/upload/", suite, arms="memory"))
        return _ids(self.post("evaluations/"))

    def _to_resume_evaluation(self) -> Values:
        return _ids(self.post(f"evaluations/{self._to_cancel_evaluation()['id']}/cancel/"))

    def _to_create_export(self) -> Values:
        self._make_room("exports", "remove")
        return {"subject_id": "alice.sample"}

    def _to_undo_import(self) -> Values:
        return self._import(start=True)

    _to_assign_import = _to_undo_import

    def _to_answer_task(self) -> Values:
        task = self._task()
        asking = {"state_version": task["state_version"], "status": "waiting", "question": "Go on?"}
        return _ids(self.post(f"tasks/{task['id']}/transition/", **asking))

    def _to_update_task(self) -> Values:
        task = self._task()
        return task | {"body": {"state_version": task["state_version"], "phase": "next"}}

    def _to_transition_task(self) -> Values:
        task = self._task()
        return task | {"body": {"state_version": task["state_version"], "status": "completed"}}

    def _to_create_artifact(self) -> Values:
        return {"body": b"Likes tea", "query": {"name": "notes.txt"}}

    _to_create_import = _to_create_artifact

    def _to_add_receipt(self) -> Values:
        started = self._operation()
        return started | {"body": {"attempt_token": started["attempt_token"], "outcome": "failed"}}

    def _to_resolve_operation(self) -> Values:
        return self._operation("unknown")

    _to_report_not_found = _to_resolve_operation

    def _to_retry_operation(self) -> Values:
        return self._operation("failed")

    def _to_check_operation(self) -> Values:
        return self._operation("unknown", self._check()["action"])


def _ids(thing: Values) -> Values:
    return {name: thing[name] for name in ("id", "version", "state_version") if name in thing}


def _checked(response: httpx.Response) -> Any:
    if response.is_error:
        raise RuntimeError(f"{response.request.url} answered {response.text}")
    return response.json()

"""Requests that are past a limit. `untried.py` says why the other limits have none."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from agents.core import limits
from benchmarks.oversize import bodies
from benchmarks.oversize.bodies import (
    ENTRIES,
    HERE,
    JSON_BYTES,
    OBJECTS,
    PARTS_BYTES,
    ROOM,
    TEXT,
    WORDS,
    Filler,
    filled,
)

API, MEM0, MCP = "/api/v1/", "/mem0/", "/mcp"
ID = UUID(int=0)  # A body is checked before its object is looked for.
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
MULTIPART = {"Content-Type": "multipart/form-data; boundary=b"}
FILE = {"Content-Type": "application/octet-stream"}
SAVE = f"{API}checkpoints/packed/save/"
CROWD = 24  # twice the threads of a web process


@dataclass(frozen=True)
class Case:
    limit: str  # its name in `limits`, or "" for a body that is wrong in another way
    what: str
    path: str
    body: Callable[[], bytes] = bytes
    method: str = "POST"
    headers: Mapping[str, str] = field(default_factory=dict)
    declared: int | None = None  # a Content-Length for a body that is never sent
    is_chunked: bool = False
    at_once: int = 1
    says: str = ""  # what the refusal must hold, if not the limit's number
    is_heavy: bool = False

    @property
    def wanted(self) -> str:
        return self.says or str(getattr(limits, self.limit))


def all_cases() -> list[Case]:
    return [
        *_whole_bodies(),
        *_fields(),
        *_numbers(),
        *_nesting(),
        *_states(),
        *_mem0(),
        *_mcp(),
        *_forms(),
        *_uploads(),
        *_mistakes(),
        *_crowds(),
    ]


def _both(limit: str, path: str, template: object, filler: Filler, **rest: Any) -> Iterator[Case]:
    """One that is just past the limit, and one that fills a whole body."""
    case = Case(limit, "just past", path, **rest)
    yield replace(case, body=lambda: filled(template, filler.past(getattr(limits, limit))))
    utmost = replace(case, what="a full body", is_heavy=True)
    yield replace(utmost, body=lambda: filled(template, filler.utmost()))


def _json(body: object) -> Callable[[], bytes]:
    return lambda: json.dumps(body).encode()


def _tool(name: str, **arguments: object) -> object:
    params = {"name": name, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def _whole_bodies() -> Iterator[Case]:
    def too_large() -> bytes:
        return b" " * (limits.BODY_BYTES + 1)

    for path in (f"{API}memories/", SAVE, f"{MEM0}v3/memories/add/", MCP, "/memories/new/"):
        case = Case("BODY_BYTES", "just past", path, too_large)
        if not path.startswith((API, MEM0, MCP)):
            case = replace(case, headers=FORM)
        yield case
        yield replace(case, what="1 TiB declared", body=bytes, declared=2**40)
        says = "" if path == MCP else "Content-Length"  # Only MCP takes a body in chunks.
        yield replace(case, what="in chunks", is_chunked=True, says=says)
        if path.startswith((API, MEM0)):
            bomb = partial(bodies.compressed, b'{"a": "', b"a", 2**32)
            gzipped = {"headers": {"Content-Encoding": "gzip"}, "says": "Content-Encoding"}
            yield replace(case, what="4 GiB as gzip", body=bomb, **gzipped)  # type: ignore[arg-type]


def _fields() -> Iterator[Case]:
    said = {"thread_id": "t", "messages": [{"role": "user"}]}
    fact, task = {"statement": "s"}, {"task_id": "t"}
    step = {"thread_id": "t", "checkpoint_id": "c", "task_id": "t"}
    put = {"namespace": ["n"], "key": "k", "value": {}}
    receipts, check = f"operations/{ID}/receipts/", {"action": "a", "url": "http://desk.invalid/"}
    posted: list[tuple[str, str, object, Filler]] = [
        ("NAME_CHARS", "messages/", said | {"thread_id": HERE}, TEXT),
        ("NAME_CHARS", "checkpoints/packed/read/", {"thread_id": HERE}, TEXT),
        ("LABEL_CHARS", "keys/", {"role": "agent", "name": HERE}, TEXT),
        ("QUERY_CHARS", "search/", {"query": HERE}, TEXT),
        ("MESSAGES_PER_REQUEST", "messages/", said | {"messages": HERE}, OBJECTS),
        (
            "MESSAGE_BYTES",
            "messages/",
            said | {"messages": [{"role": "user", "content": HERE}]},
            PARTS_BYTES,
        ),
        (
            "NAMESPACE_BYTES",
            "checkpoints/packed/read/",
            {"thread_id": "t", "namespace": HERE},
            TEXT,
        ),
        ("WRITES_PER_REQUEST", "checkpoints/writes/", step | {"writes": HERE}, OBJECTS),
        ("THREADS_PER_REQUEST", "checkpoints/prune/", {"thread_ids": HERE}, WORDS),
        ("STATEMENT_CHARS", "memories/", {"statement": HERE}, TEXT),
        ("REFERENCE_CHARS", "memories/", fact | {"evidence_ref": HERE}, TEXT),
        ("VALUE_BYTES", "memories/", fact | {"metadata": HERE}, JSON_BYTES),
        ("VALUE_BYTES", "checkpoints/packed/list/", {"metadata": HERE}, JSON_BYTES),
        ("LIST_ITEMS", "memories/", fact | {"evidence": HERE}, OBJECTS),
        ("LIST_ITEMS", "tasks/", task | {"merge_rules": HERE}, ENTRIES),
        (
            "ARGUMENTS_BYTES",
            "operations/",
            {"operation_id": "o", "action": "a", "arguments": HERE},
            JSON_BYTES,
        ),
        ("RECEIPT_BYTES", receipts, {"outcome": "failed", "receipt": HERE}, JSON_BYTES),
        ("REASON_CHARS", f"operations/{ID}/retry/", {"version": 1, "reason": HERE}, TEXT),
        ("TASK_TEXT_CHARS", "tasks/", task | {"goal": HERE}, TEXT),
        ("SCRATCHPAD_BYTES", "tasks/", task | {"scratchpad": HERE}, JSON_BYTES),
        ("ARTIFACT_REFS", "tasks/", task | {"artifact_refs": HERE}, WORDS),
        ("EXTERNAL_REFS", "tasks/", task | {"external_refs": HERE}, OBJECTS),
        ("URL_CHARS", "webhooks/", {"url": HERE, "events": ["task.finished"]}, TEXT),
        ("CHECK_HEADERS", "checks/", check | {"headers": HERE}, ENTRIES),
        ("CHECK_HEADER_CHARS", "checks/", check | {"headers": {"A": HERE}}, TEXT),
        ("CONTEXT_TEXT_CHARS", "contexts/", {"query": HERE}, TEXT),
        ("STORE_VALUE_BYTES", "store/write/", {"puts": [put | {"value": HERE}]}, JSON_BYTES),
        ("STORE_NAMESPACE_LABELS", "store/write/", {"puts": [put | {"namespace": HERE}]}, WORDS),
        ("STORE_OPERATIONS", "store/write/", {"puts": HERE}, OBJECTS),
        ("STORE_FILTER_BYTES", "store/read/", {"searches": [{"filter": HERE}]}, JSON_BYTES),
    ]
    for limit, path, template, filler in posted:
        yield from _both(limit, API + path, template, filler)
    privacy, saved = f"subjects/{ID}/privacy/", f"evaluation-cases/{ID}/"
    patched: list[tuple[str, str, object, Filler]] = [
        ("EXCLUDED_PHRASES", privacy, {"version": 1, "words": HERE}, WORDS),
        ("EXCLUDED_PHRASE_CHARS", privacy, {"version": 1, "words": [HERE]}, TEXT),
        ("SAVED_CASE_PHRASES", saved, {"stale": HERE}, WORDS),
        ("SAVED_CASE_PHRASE_CHARS", saved, {"stale": [HERE]}, TEXT),
    ]
    for limit, path, template, filler in patched:
        yield from _both(limit, API + path, template, filler, method="PATCH")
    key = {"Idempotency-Key": "k" * (limits.IDEMPOTENCY_KEY_CHARS + 1)}
    yield Case("IDEMPOTENCY_KEY_CHARS", "just past", f"{API}memories/", _json(fact), headers=key)


def _numbers() -> Iterator[Case]:
    posted = {
        "SEARCH_RESULTS_MAX": (f"{API}search/", "limit"),
        "CONTEXT_TOKENS_MAX": (f"{API}contexts/", "budget_tokens"),
        "CONTEXT_RECALLED_MAX": (f"{API}contexts/", "limit"),
        "EVALUATION_TOKENS_MAX": (f"{API}evaluations/", "budget_tokens"),
        "EVALUATION_REPEATS": (f"{API}evaluations/", "repeats"),
        "EVALUATION_SCENARIOS": (f"{API}evaluations/", "first"),
    }
    for limit, (path, name) in posted.items():
        yield Case(limit, "just past", path, _json({name: getattr(limits, limit) + 1}))
    days = _json({"context_days": limits.RETENTION_DAYS_MAX + 1})
    yield Case("RETENTION_DAYS_MAX", "just past", f"{API}workspace/", days, "PATCH")
    asked = {
        "PAGE_SIZE_MAX": f"{API}memories/?limit=",
        "ARTIFACT_LINES": f"{API}artifacts/{ID}/lines/?count=",
        "ARTIFACT_MATCHES": f"{API}artifacts/{ID}/search/?query=a&limit=",
        "MEM0_PAGES": f"{MEM0}v1/events/?page=",
    }
    for limit, path in asked.items():
        yield Case(limit, "just past", f"{path}{getattr(limits, limit) + 1}", method="GET")


def _nesting() -> Iterator[Case]:
    templates = {
        f"{API}memories/": {"statement": "s", "value": HERE},
        f"{API}checkpoints/": {"thread_id": "t", "state": {"a": HERE}},
        f"{API}checkpoints/packed/list/": {"metadata": {"a": HERE}},
        f"{MEM0}v3/memories/": {"filters": {"a": HERE}},
        MCP: _tool("remember", statement="s", value=HERE),
    }
    for path, template in templates.items():
        for what, depth in (("just past", limits.JSON_DEPTH + 1), ("a full body", ROOM // 2)):
            body = partial(lambda t, depth: filled(t, bodies.nested(depth)), template, depth)
            yield Case("JSON_DEPTH", what, path, body, is_heavy=depth > 1_000)


def _states() -> Iterator[Case]:
    depth, room = limits.STATE_DEPTH, ROOM * 3 // 4
    yield Case("STATE_DEPTH", "just past", SAVE, partial(bodies.packed_nest, depth))
    yield Case("STATE_DEPTH", "a full body", SAVE, partial(bodies.packed_nest, room), is_heavy=True)
    yield Case("STATE_BYTES", "1 TB from 30 pieces", SAVE, partial(bodies.packed_doublings, 30))
    messages = Filler(b"[", b'{"role":"user","id":"%06x"}', b",", b"]")
    state = {"thread_id": "long", "state": {"messages": HERE}}
    for case in _both("MESSAGES_PER_CHECKPOINT", f"{API}checkpoints/", state, messages):
        yield replace(case, is_heavy=True)
    write = b'{"checkpoint_id":"c","task_id":"t","index":0,"channel":"c","value":"AQ=="}'
    writes = Filler(b"[", write, b",", b"]")
    yield from _both("WRITES_PER_REQUEST", SAVE, {"thread_id": "t", "writes": HERE}, writes)


def _mem0() -> Iterator[Case]:
    add, listing = f"{MEM0}v3/memories/add/", f"{MEM0}v3/memories/"
    said = {"user_id": "u", "messages": [{"role": "user", "content": "Hello"}]}
    yield from _both("MEM0_LABEL_CHARS", add, said | {"agent_id": HERE}, TEXT)
    yield from _both("MESSAGES_PER_REQUEST", add, said | {"messages": HERE}, OBJECTS)
    yield from _both("MEM0_BATCH", f"{MEM0}v1/batch/", {"memories": HERE}, OBJECTS, method="PUT")
    facts = [{"role": "user", "content": str(n)} for n in range(limits.MEM0_VERBATIM + 1)]
    yield Case("MEM0_VERBATIM", "just past", add, _json(said | {"messages": facts, "infer": False}))
    filters = {
        "MEM0_FILTER_VALUES": {"user_id": {"in": ["u"] * (limits.MEM0_FILTER_VALUES + 1)}},
        "MEM0_FILTER_JSON_BYTES": {
            "user_id": "u",
            "metadata": {"a": ["a" * limits.MEM0_FILTER_JSON_BYTES]},
        },
    }
    for limit, wanted in filters.items():
        yield Case(limit, "just past", listing, _json({"filters": wanted}))
    path = f"{MEM0}v1/memories/?filters={'a' * (limits.MEM0_QUERY_FILTER_CHARS + 1)}"
    yield Case("MEM0_QUERY_FILTER_CHARS", "just past", path, method="DELETE")


def _mcp() -> Iterator[Case]:
    yield from _both("STATEMENT_CHARS", MCP, _tool("remember", statement=HERE), TEXT)
    yield from _both(
        "VALUE_BYTES", MCP, _tool("remember", statement="s", metadata=HERE), JSON_BYTES
    )


def _forms() -> Iterator[Case]:
    def typed(name: str, length: int) -> bytes:
        return urlencode({"token": "t", name: "a" * length}).encode()

    for limit, path, name in [
        ("STATEMENT_CHARS", "/memories/new/", "statement"),
        ("PLAYGROUND_MESSAGE_CHARS", "/playground/", "text"),
        ("PASSWORD_MAX_CHARS", "/signin/", "password"),
    ]:
        case = Case(limit, "just past", path, headers=FORM)
        yield replace(case, body=partial(typed, name, getattr(limits, limit) + 1))
        yield replace(case, what="a full body", body=partial(typed, name, ROOM), is_heavy=True)
    turns = f"/playground/?window={limits.PLAYGROUND_TURNS + 1}"
    yield Case("PLAYGROUND_TURNS", "just past", turns, method="GET")
    many = Case("FORM_FIELDS", "a full body", "/signin/", headers=FORM, is_heavy=True)
    yield replace(many, body=lambda: b"a&" * (ROOM // 2))
    part = b'--b\r\nContent-Disposition: form-data; name="a"%s\r\n\r\na\r\n'
    yield replace(many, what="as parts", body=lambda: part % b"" * 200_000, headers=MULTIPART)
    file = part % b'; filename="a"'
    yield replace(many, limit="FORM_FILES", body=lambda: file * 200_000, headers=MULTIPART)
    query = f"{API}memories/?{'a&' * (limits.FORM_FIELDS + 1)}"
    yield Case("FORM_FIELDS", "in a query", query, method="GET")


def _uploads() -> Iterator[Case]:
    suites = f"{API}evaluations/upload/"
    for limit, path in [
        ("ARTIFACT_BYTES", f"{API}artifacts/?name=a"),
        ("IMPORT_BYTES", f"{API}imports/?name=a"),
        ("IMPORT_BYTES", "/imports/upload/?name=a"),
        ("EVALUATION_UPLOAD_BYTES", suites),
        ("EVALUATION_UPLOAD_BYTES", "/evaluations/upload/?suite=file&arms=memory&repeats=1"),
    ]:
        case = Case(limit, "declared", path, headers=FILE)
        yield replace(case, declared=getattr(limits, limit) + 1)
        chunked = replace(case, what="in chunks", is_chunked=True, says="Content-Length")
        yield replace(chunked, body=lambda: b"a" * ROOM)
    steps = {"scenarios": [{"steps": [{"say": "a"}] * (limits.SUITE_STEPS + 1)}]}
    yield Case("SUITE_STEPS", "just past", suites, _json(steps), headers=FILE)
    asked = [{"steps": [{"ask": "a", "abstain": True}] * limits.SUITE_STEPS}] * 2
    path = f"{suites}?repeats={limits.EVALUATION_CASES // (2 * limits.SUITE_STEPS) + 1}"
    yield Case("EVALUATION_CASES", "just past", path, _json({"scenarios": asked}), headers=FILE)
    opening = b'{"scenarios": [{"steps": [{"say": "a"}]}]}'
    unpacked = {
        "SUITE_BYTES": (opening, b" ", limits.SUITE_BYTES),
        "IMPORT_PACKING_RATIO": (b"", b" ", 2**32),
        "IMPORT_DEPTH": (b'{"scenarios": ', b"[", 2**23),
        "IMPORT_ITEM_VALUES": (b'{"scenarios": [[', b"{},", 2**26),
        "IMPORT_ITEM_CHARS": (b'{"scenarios": ["', b"a", limits.IMPORT_ITEM_CHARS + 2**24),
    }
    for limit, made_of in unpacked.items():
        body = partial(bodies.compressed, *made_of)
        yield Case(limit, "a suite as gzip", suites, body, headers=FILE, is_heavy=True)


def _mistakes() -> Iterator[Case]:
    """Bodies within every limit, whose refusal could be larger than they are."""

    def case(what: str, path: str, says: str, template: object, value: Callable[[], bytes]) -> Case:
        body = lambda: filled(template, value())  # noqa: E731
        return Case("", what, API + path, body, says=says, is_heavy=True)

    step = {"thread_id": "t", "checkpoint_id": "c", "task_id": "t", "writes": HERE}
    wrong = partial(OBJECTS.past, limits.WRITES_PER_REQUEST - 1)
    yield case("100,000 wrong items", "checkpoints/writes/", "writes[0].channel", step, wrong)
    listings = _json([{"prefixes": [[None] * 32] * 100}] * 100)
    yield case("320,000 wrong items", "store/read/", "listings[0]", {"listings": HERE}, listings)
    fork = f"checkpoints/{ID}/fork/"
    yield case("a million wrong entries", fork, "tool_calls", {"tool_calls": HERE}, ENTRIES.utmost)
    yield case("a million unknown fields", "memories/", "Unknown field", HERE, ENTRIES.utmost)
    yield case("one long unknown field", "memories/", "Unknown field", {HERE: 1}, TEXT.utmost)
    yield case("a long wrong choice", "memories/", "kind", {"kind": HERE}, TEXT.utmost)
    yield case("many objects for a choice", "memories/", "kind", {"kind": HERE}, OBJECTS.utmost)
    yield case("a long time", "memories/", "valid_to", {"valid_to": HERE}, TEXT.utmost)
    yield case("a long address", "invitations/", "email", {"email": HERE}, TEXT.utmost)
    last = Filler(b"[", b"{}", b",", b',"\\u0000"]').utmost
    yield case("a NUL after 5 million items", "memories/", "NUL", {"value": HERE}, last)
    objects = partial(bodies.packed_objects, "a", ROOM * 3 // 4)
    broken = lambda: objects().replace(b'"frame": {}', b'"frame": {"channel_versions": 1}')  # noqa: E731
    yield Case(
        "", "12 million packed objects", SAVE, broken, says="channel_versions", is_heavy=True
    )


def _crowds() -> Iterator[Case]:
    fact = {"statement": "s", "evidence": HERE}
    *_, rest = _both("LIST_ITEMS", f"{API}memories/", fact, OBJECTS)
    *_, saver = _both("LIST_ITEMS", f"{API}checkpoints/packed/list/", {"metadata": HERE}, ENTRIES)
    *_, mcp = _both("VALUE_BYTES", MCP, _tool("remember", statement="s", metadata=HERE), JSON_BYTES)
    suite = next(case for case in _uploads() if case.limit == "IMPORT_ITEM_CHARS")
    for case in (rest, saver, mcp, suite):
        yield replace(case, what=f"{CROWD} at once", at_once=CROWD)

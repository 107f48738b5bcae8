"""Search and contexts, against a live server and against the answers of an older one."""

from datetime import date

import httpx
import memoryadmin_client as ma
import pytest


def test_search_takes_filters_and_says_whether_anything_is_relevant(client):
    client.messages.add("t1", [{"role": "user", "content": "I like tea."}], subject_id="ann")
    client.memories.create("Had tea in Kazan", subject_id="ann", kind="episodic", metadata={"n": 2})

    def found(**filters):
        return [hit.excerpt for hit in client.search("tea", subject_id="ann", **filters)]

    assert found(kind="episodic", metadata={"n": {"$gte": 2}}) == ["Had tea in Kazan"]
    assert found(thread_id="t1", since=date(2020, 1, 1)) == ["I like tea."]
    assert found(until="2020-01-01") == found(valid_at=date(2020, 1, 1)) == []
    answers = [client.search(query, subject_id="ann") for query in ("tea", "submarine")]
    assert [(hits.relevant, hits.semantic) for hits in answers] == [(True, False), (False, False)]


def test_a_context_is_made_read_listed_and_judged(client):
    home = client.memories.create("Lives in Kazn", subject_id="ann", key="home", value="Kazn")
    said = {"role": "user", "content": "Where do I live?"}

    context = client.contexts.create(subject_id="ann", messages=iter([said]), max_turns=0)
    feedback = client.contexts.feedback(context.id, memory_id=home.id, verdict="helpful")

    assert (context.messages[-1], context.max_turns, feedback.version) == (said, 0, 1)
    assert client.contexts.get(context.id).messages == context.messages
    client.memories.correct(home.id, version=1, statement="Lives in Kazan", value="Kazan")
    [listed] = client.contexts.list(memory_id=home.id, outdated=True)
    assert (listed.id, listed.used_version, listed.verdict) == (context.id, 1, "helpful")
    with pytest.raises(ma.BudgetTooSmallError, match="tokens"):
        client.contexts.create("Where do I live?", budget_tokens=3)


def test_an_older_server_is_asked_and_understood_as_before(connect):
    hit = dict.fromkeys(["thread_id", "message_id", "role", "memory"])
    hit |= {"type": "message", "id": "1", "text": "Tea", "score": 1, "signals": {}, "outdated": []}
    found = {"results": [{**hit, "said_at": "2026-01-01T00:00:00Z"}], "reranked": False}
    status = {"jobs": {"pending": 0, "failed": 0}, "worker": "up", "embedder": "off"}

    def answer(request):
        assert request.content in (b"", b'{"query": "tea"}')
        return httpx.Response(200, json=found if request.content else status)

    client = connect(answer=answer)
    hits, now = client.search("tea"), client.status()

    assert (isinstance(hits, list), hits.relevant, hits.semantic) == (True, True, False)
    assert (hits[0].excerpt, hits[0].relevant) == ("Tea", True)
    assert (now.reranker, now.embedder_problem, now.index.waiting) == ("off", None, 0)

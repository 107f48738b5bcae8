from typing import Any

from rest_framework import serializers

from agents.access.rest import Call, Endpoint, route
from agents.core import limits
from agents.core.fields import BoundedList, BoundedText, Instant, Name, OrNull, Scope, Shape, Strict
from agents.core.filters import validated
from agents.memory.inputs import OPTIONAL, JSONObject
from agents.memory.outputs import Memory, Rival
from agents.memory.vocabulary import Kind
from agents.recall import passages
from agents.recall.search import SOURCES, search
from agents.recall.status import read_status

_READINESS = ["ready", "loading", "off"]


class SearchRequest(Strict):
    example = {"subject_id": "alice", "query": "where does she live?"}

    query = BoundedText(max_length=limits.QUERY_CHARS)
    subject_id = Name(
        source="subject",
        required=False,
        allow_null=True,
        help_text="Left out: the key's subject or the thread's, or else shared records alone.",
    )
    scope = Scope(required=False, allow_null=True, help_text="Left out: every scope.")
    sources = BoundedList(
        child=serializers.ChoiceField(SOURCES), min_length=1, max_length=2, required=False
    )
    limit = serializers.IntegerField(min_value=1, max_value=limits.SEARCH_RESULTS_MAX, default=10)
    rerank = serializers.BooleanField(
        default=False, help_text="Use the reranker if the server has one. See `reranked`."
    )
    kind = serializers.ChoiceField(Kind.values, help_text="Finds records alone.", **OPTIONAL)
    metadata = JSONObject(
        max_bytes=limits.STORE_FILTER_BYTES,
        help_text='Finds records alone. Values to equal, or comparisons such as `{"$gte": 10}`.',
        **OPTIONAL,
    )
    thread_id = Name(
        source="thread", help_text="Its messages, and the records that cite them.", **OPTIONAL
    )
    since = Instant(help_text="Said at this time or later.", **OPTIONAL)
    until = Instant(help_text="Said before this time.", **OPTIONAL)
    valid_at = Instant(
        help_text="Search as of this time: the records that held, and what had been said.",
        **OPTIONAL,
    )

    def validate_metadata(self, wanted: dict[str, Any] | None) -> dict[str, Any] | None:
        validated("metadata", wanted)
        return wanted


class OutdatedPart(Shape):
    memory_id = serializers.UUIDField()
    reason = serializers.ChoiceField(passages.REASONS)
    quote = OrNull()
    current = Rival(allow_null=True, help_text="What holds now, if anything does.")


class Hit(Shape):
    type = serializers.ChoiceField(["memory", "message"])
    id = serializers.UUIDField()
    text = serializers.CharField()
    excerpt = serializers.CharField(help_text="The part of a long text that matched.")
    score = serializers.FloatField(help_text="The sum of `signals`. It ranks within one answer.")
    signals = serializers.DictField(child=serializers.FloatField())
    relevant = serializers.BooleanField(help_text="False if it is only the nearest there is.")
    thread_id = Name(allow_null=True)
    message_id = Name(allow_null=True)
    role = serializers.CharField(source="message.role", allow_null=True)
    said_at = Instant()
    outdated = OutdatedPart(many=True, help_text="Facts in this message that no longer stand.")
    memory = Memory(allow_null=True)


class SearchResults(Shape):
    results = Hit(many=True, source="hits")
    relevant = serializers.BooleanField(help_text="False if no result is: the agent can abstain.")
    reranked = serializers.BooleanField()
    semantic = serializers.BooleanField(help_text="False if only keywords could be used.")


class Backlog(Shape):
    pending = serializers.IntegerField(help_text="The workspace's unfinished jobs.")
    failed = serializers.IntegerField()


class SearchIndex(Shape):
    waiting = serializers.IntegerField(help_text="Passages that the embedder has yet to read.")


class LanguageModel(Shape):
    status = serializers.ChoiceField(
        ["on", "capped", "off"], help_text="`capped` if the daily cap refused the latest call."
    )
    model = OrNull()
    tokens_today = serializers.IntegerField(help_text="By this workspace, since midnight UTC.")
    cost_today = serializers.FloatField(allow_null=True, help_text="Null if no prices are set.")
    daily_tokens = serializers.IntegerField(allow_null=True, help_text="The cap, if there is one.")
    daily_cost = serializers.FloatField(allow_null=True, help_text="The cap, if there is one.")


class Status(Shape):
    jobs = Backlog()
    worker = serializers.ChoiceField(["up", "down"])
    embedder = serializers.ChoiceField(_READINESS, source="embedder.status")
    embedder_problem = OrNull(
        source="embedder.problem", help_text="Why it is off against its setting."
    )
    reranker = serializers.ChoiceField(_READINESS, source="reranker.status")
    index = SearchIndex(source="*")
    llm = LanguageModel()


@Endpoint(SearchResults, takes=SearchRequest, stores_answer=False)
def run_search(call: Call) -> object:
    """Search records in force and past messages, by keyword and by meaning.

    A message behind a retracted or erased record is withheld.
    """
    return search(call.actor, **call.given)


@Endpoint(Status)
def get_status(call: Call) -> object:
    """See whether background work is running, and how much of it is left."""
    return read_status(call.actor)


urlpatterns = [route("search/", post=run_search), route("status/", get=get_status)]

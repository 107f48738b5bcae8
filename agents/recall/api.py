from rest_framework import serializers

from agents.access.rest import Call, Endpoint, route
from agents.core import limits
from agents.core.fields import BoundedList, Instant, Name, OrNull, Scope, Shape, Strict
from agents.memory.outputs import Memory, Rival
from agents.recall import passages
from agents.recall.search import SOURCES, search


class SearchRequest(Strict):
    example = {"subject_id": "alice", "query": "where does she live?"}

    query = serializers.CharField(max_length=limits.QUERY_CHARS)
    subject_id = Name(
        source="subject",
        required=False,
        allow_null=True,
        help_text="Left out: the key's subject, or else shared records alone.",
    )
    scope = Scope(required=False, allow_null=True, help_text="Left out: every scope.")
    sources = BoundedList(
        child=serializers.ChoiceField(SOURCES), min_length=1, max_length=2, required=False
    )
    limit = serializers.IntegerField(min_value=1, max_value=limits.SEARCH_RESULTS_MAX, default=10)
    rerank = serializers.BooleanField(
        default=False, help_text="Use the reranker if the server has one. See `reranked`."
    )


class OutdatedPart(Shape):
    memory_id = serializers.UUIDField()
    reason = serializers.ChoiceField(passages.REASONS)
    quote = OrNull()
    current = Rival(allow_null=True, help_text="What holds now, if anything does.")


class Hit(Shape):
    type = serializers.ChoiceField(["memory", "message"])
    id = serializers.UUIDField()
    text = serializers.CharField()
    score = serializers.FloatField()
    signals = serializers.DictField(child=serializers.FloatField())
    thread_id = Name(allow_null=True)
    message_id = Name(allow_null=True)
    role = serializers.CharField(source="message.role", allow_null=True)
    said_at = Instant()
    outdated = OutdatedPart(many=True, help_text="Facts in this message that no longer stand.")
    memory = Memory(allow_null=True)


class SearchResults(Shape):
    results = Hit(many=True)
    reranked = serializers.BooleanField()


@Endpoint(SearchResults, takes=SearchRequest, stores_answer=False)
def run_search(call: Call) -> object:
    """Search records in force and past messages by keyword, in English and Russian.

    A message behind a retracted or erased record is withheld.
    """
    call.given.pop("rerank")
    return {"results": search(call.actor, **call.given), "reranked": False}


urlpatterns = [route("search/", post=run_search)]

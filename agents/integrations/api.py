from agents.access.rest import Call, Endpoint, route
from agents.integrations.store import shapes
from agents.integrations.store.ownership import Rule
from agents.integrations.store.reading import read
from agents.integrations.store.writing import write
from agents.integrations.webhooks import api as webhooks


@Endpoint(shapes.StoreAnswers, takes=shapes.StoreRead, stores_answer=False)
def read_store(call: Call) -> object:
    """Get items of the LangGraph store, search them, and list namespaces.

    Each list in the answer has one result for each request in the list of the same name.
    """
    return read(call.actor, **call.given)


@Endpoint(shapes.StoreOutcomes, takes=shapes.StoreWrite)
def write_store(call: Call) -> object:
    """Put and delete items of the LangGraph store, all or none.

    Whatever the key's role, this is an agent's write: it never overrides a person's decision.
    """
    rule = Rule(call.given.get("subject_patterns"), call.given.get("user_id"))
    return {"puts": write(call.actor, call.given["puts"], rule)}


urlpatterns = [
    route("store/read/", post=read_store),
    route("store/write/", post=write_store),
    *webhooks.urlpatterns,
]

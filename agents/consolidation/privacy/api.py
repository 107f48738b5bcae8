from dataclasses import asdict
from uuid import UUID

from rest_framework import serializers

from agents.access.rest import Call, Endpoint, route
from agents.consolidation.privacy import choosing
from agents.consolidation.privacy.choices import Choices
from agents.consolidation.vocabulary import Topic
from agents.core import limits
from agents.core.fields import BoundedList, BoundedText, Instant, Shape, Strict


class PrivacyChoices(Shape):
    version = serializers.IntegerField()
    paused = serializers.BooleanField()
    paused_at = Instant(allow_null=True)
    topics = serializers.ListField(
        child=serializers.ChoiceField(Topic.values), help_text="The excluded topics."
    )
    words = serializers.ListField(
        child=serializers.CharField(), help_text="The excluded words and phrases."
    )


class Privacy(PrivacyChoices):
    id = serializers.UUIDField(help_text="The server's id of the subject.")


class PrivacyChange(Strict):
    server_sets = ("paused_at",)
    example = {"version": 1, "topics": ["health"], "words": ["divorce"]}

    version = serializers.IntegerField(min_value=1)
    paused = serializers.BooleanField(required=False)
    topics = BoundedList(
        child=serializers.ChoiceField(Topic.values),
        max_length=limits.LIST_ITEMS,
        required=False,
        help_text="All the topics to exclude.",
    )
    words = BoundedList(
        child=BoundedText(max_length=limits.EXCLUDED_PHRASE_CHARS),
        max_length=limits.EXCLUDED_PHRASES,
        required=False,
        help_text="All the words and phrases to exclude.",
    )


@Endpoint(Privacy)
def get_privacy(call: Call, id: UUID) -> object:
    """Read what a subject allows to be remembered."""
    return _shown(id, choosing.read_choices(call.actor, id))


@Endpoint(Privacy, takes=PrivacyChange)
def change_privacy(call: Call, id: UUID) -> object:
    """Pause or resume remembering for a subject, or change what is excluded.

    Fields that are left out stay as they are. An agent may pause and exclude, and never undo that.
    """
    return _shown(id, choosing.change_choices(call.actor, id, **call.given))


def _shown(id: UUID, choices: Choices) -> dict[str, object]:
    return {"id": id, "paused": choices.paused, **asdict(choices)}


urlpatterns = [route("subjects/<uuid:id>/privacy/", get=get_privacy, patch=change_privacy)]

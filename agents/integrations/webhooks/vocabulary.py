from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.access.events import EventType
from agents.core.outbound import Failure

TEST = "webhook.test"  # Sent on request only, so it is no event to subscribe to.
TYPE_LABELS = dict(EventType.choices) | {TEST: _("A test")}
# These go ahead of the others, which come by the thousand.
URGENT = {TEST, *(type for type in EventType.values if type.startswith(("operation.", "task.")))}


class DeliveryStatus(models.TextChoices):
    PENDING = "pending", _("Waiting to be sent")
    DELIVERED = "delivered", _("Delivered")
    FAILED = "failed", _("Not delivered")


class Trouble(models.TextChoices):
    STATUS = "status", _("The receiver answered with an error.")
    SEALED = "sealed", _("The secret was saved under another secret key. Replace it.")


ERROR_LABELS = dict(Trouble.choices) | dict(Failure.choices)

"""Why a model gave no answer."""

from datetime import timedelta

from django.db import models
from django.utils.translation import gettext_lazy as _


class Trouble(models.TextChoices):
    """Unlike an exception's message, this can be stored and logged."""

    NO_DOWNLOAD = "no_download", _("The model could not be downloaded.")
    NOT_FOUND = "not_found", _("The model was not found, or access to it was refused.")
    NOT_CACHED = "not_cached", _("HF_HUB_OFFLINE is set, and this machine lacks the model.")
    NO_FOLDER = "no_folder", _("The model's folder does not exist or can't be read.")
    MISSING_FILE = "missing_file", _("A file of the model is missing.")
    UNSUPPORTED = "unsupported", _("This kind of model is not supported.")
    NO_RUNTIME = "no_runtime", _("ONNX Runtime is not available on this machine.")
    TOO_WIDE = "too_wide", _("The model's vectors have too many dimensions.")
    DAMAGED = "damaged", _("The model's files could not be loaded.")
    NO_ROOM = "no_room", _("The cache folder is full or can't be written to.")
    INTERRUPTED = "interrupted", _("Preparing the model was cut short. Memory may have run out.")
    BAD_SETTING = "bad_setting", _("A setting is missing or not valid.")
    UNREACHABLE = "unreachable", _("The embeddings endpoint could not be reached.")
    TIMEOUT = "timeout", _("The embeddings endpoint did not answer in time.")
    KEY_REFUSED = "key_refused", _("The embeddings endpoint refused the key.")
    WRONG_ADDRESS = "wrong_address", _("The embeddings endpoint has no such address or model.")
    RATE_LIMITED = "rate_limited", _("The embeddings endpoint asked for fewer requests.")
    NO_QUOTA = "no_quota", _("The account at the embeddings endpoint has run out of credit.")
    SERVER_ERROR = "server_error", _("The embeddings endpoint answered with an error.")
    BAD_ANSWER = "bad_answer", _("The model's answer was not valid.")
    TEXT_REFUSED = "text_refused", _("The embeddings endpoint refused a text.")


class InferenceFailed(Exception):
    """`detail` names a file, a setting or a status, and never holds users' text."""

    def __init__(
        self, reason: Trouble, detail: str = "", *, retry_after: timedelta | None = None
    ) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.reason.value} {self.detail}".rstrip()

    @property
    def problem(self) -> str:
        """In the reader's language."""
        return f"{self.reason.label} ({self.detail})" if self.detail else str(self.reason.label)


class TextRefused(InferenceFailed):
    """The fault lies with one of the texts, so others may still succeed."""

    def __init__(self, reason: Trouble = Trouble.TEXT_REFUSED, detail: str = "") -> None:
        super().__init__(reason, detail)

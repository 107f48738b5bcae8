"""Deletes what has outlived its use."""

from django.contrib.sessions.models import Session
from django.utils import timezone

from agents.access.models import Link, Replay, Throttle
from agents.core import limits


def delete_expired() -> None:
    now = timezone.now()
    Replay.objects.filter(created_at__lt=now - limits.REPLAY_LIFETIME).delete()
    Throttle.objects.filter(until__lt=now).delete()
    Link.objects.filter(expires_at__lt=now - limits.REVIEW_SESSION_LIFETIME).delete()
    Session.objects.filter(expire_date__lt=now).delete()

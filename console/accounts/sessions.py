from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.base import SessionBase


def limit_session(session: SessionBase) -> None:
    """At sign-in. Django would count its age from its last change, and never remove it once it has ended."""
    session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    session.clear_expired()

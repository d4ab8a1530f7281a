from datetime import timedelta

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.base import SessionBase
from django.contrib.sessions.models import Session

from console.models import User


def limit_session(session: SessionBase) -> None:
    """At sign-in. Django would count its age from its last change, and never remove it once it has ended."""
    session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    session.clear_expired()


def end_sessions(user: User) -> None:
    """Django only ignores an inactive user's sessions, so they would work again on reactivation."""
    theirs = [
        one.pk for one in Session.objects.iterator() if one.get_decoded().get(SESSION_KEY) == str(user.pk)
    ]
    Session.objects.filter(pk__in=theirs).delete()

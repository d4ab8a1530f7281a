"""Keeping a process with the wrong secret keys out of the database, where its events would look forged."""

import os

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.crypto import salted_hmac

from console.models import KnownKey
from rules_app.errors import Refused
from rules_app.models import Process
from rules_app.worker.heartbeat import PRESUMED_DEAD, is_alive

from .secret_keys import VARIABLE


def admit_keys() -> None:
    """Check the keys and register any new ones. Call it inside `one_at_a_time`."""
    if new := check_keys():
        check_nothing_runs()
        KnownKey.objects.bulk_create(KnownKey(fingerprint=fingerprint) for fingerprint in new)


def check_keys() -> list[str]:
    """Check that the keys are the database's, in order, after any new ones. Returns the new fingerprints."""
    oldest_first = (*reversed(settings.SECRET_KEY_FALLBACKS), settings.SECRET_KEY)
    configured = list(dict.fromkeys(map(_fingerprint, oldest_first)))
    known = list(KnownKey.objects.order_by("pk").values_list("fingerprint", flat=True))
    if configured[: len(known)] != known:
        raise ImproperlyConfigured(_mismatch(configured, known))
    return configured[len(known) :]


def check_nothing_runs() -> None:
    """Refuse if a server or worker runs. It reads its keys only once, so could not read newer data."""
    if names := [process.name for process in Process.objects.order_by("name") if is_alive(process)]:
        raise Refused(
            f"Stop every server and worker before adding a secret key. Running: {', '.join(names)}. "
            f"A process that was killed counts as running for {PRESUMED_DEAD.seconds} seconds."
        )


def _mismatch(configured: list[str], known: list[str]) -> str:
    source = VARIABLE if os.environ.get(VARIABLE) else settings.INTERLOCK_KEY_FILE
    if set(known) <= set(configured):
        return f"{source}: the secret keys are out of order. A new one goes first, and the oldest stays last."
    lacking = "a secret key that this database uses is missing"
    if not set(known) & set(configured):
        lacking = "this database was made under another secret key"
    return f"{source}: {lacking}. Use the {VARIABLE} or the INTERLOCK_HOME that it was last run with."


def _fingerprint(key: str | bytes) -> str:
    return salted_hmac("interlock.known_keys", "", key, algorithm="sha256").hexdigest()

"""Keeping a process with other secret keys away from the database. What it wrote would look forged."""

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
    """Call it `one_at_a_time`."""
    if new := check_keys():
        check_nothing_runs()
        KnownKey.objects.bulk_create(KnownKey(fingerprint=one) for one in new)


def check_keys() -> list[str]:
    """They must be the database's, in order, with any new ones in front. Gives the new ones' fingerprints."""
    ours = [_fingerprint(key) for key in (*reversed(settings.SECRET_KEY_FALLBACKS), settings.SECRET_KEY)]
    ours = list(dict.fromkeys(ours))
    known = list(KnownKey.objects.order_by("pk").values_list("fingerprint", flat=True))
    if ours[: len(known)] != known:
        raise ImproperlyConfigured(_mismatch(ours, known))
    return ours[len(known) :]


def check_nothing_runs() -> None:
    """A process reads its keys once, so it could not read what others wrote under a new one."""
    if names := [one.name for one in Process.objects.order_by("name") if is_alive(one)]:
        raise Refused(
            f"Stop every server and worker before adding a secret key. Running: {', '.join(names)}. "
            f"One that was killed counts for {PRESUMED_DEAD.seconds} seconds."
        )


def _mismatch(ours: list[str], known: list[str]) -> str:
    source = VARIABLE if os.environ.get(VARIABLE) else settings.INTERLOCK_KEY_FILE
    if set(known) <= set(ours):
        return f"{source}: the secret keys are out of order. A new one goes first, and the oldest stays last."
    lacking = "a secret key that this database uses is missing"
    if not set(known) & set(ours):
        lacking = "this database was made under another secret key"
    return f"{source}: {lacking}. Use the {VARIABLE} or the INTERLOCK_HOME that it was last run with."


def _fingerprint(key: str | bytes) -> str:
    return salted_hmac("interlock.known_keys", "", key, algorithm="sha256").hexdigest()

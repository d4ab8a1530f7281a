"""The rate limit on each API key. Each process keeps its own count, so that it costs no query."""

import threading
import time
from typing import TYPE_CHECKING

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from rules_app.models import ApiKey

if TYPE_CHECKING:
    from rest_framework.views import APIView

# For each key: the calls that it has left, and when that was last calculated.
_buckets: dict[str, tuple[float, float]] = {}
_lock = threading.Lock()


class KeyRate(BaseThrottle):
    """A token bucket: a key may make a minute's calls at once, and the allowance refills evenly."""

    def allow_request(self, request: Request, view: "APIView") -> bool:
        if not isinstance(request.auth, ApiKey):
            return True
        most, now, name = settings.INTERLOCK_KEY_RATE, time.monotonic(), request.auth.digest
        with _lock:
            left, then = _buckets.get(name, (most, now))
            left = min(most, left + (now - then) * most / 60)
            _buckets[name] = left - (left >= 1), now
        self._seconds = (1 - left) * 60 / most
        return bool(left >= 1)

    def wait(self) -> float:
        return float(self._seconds)

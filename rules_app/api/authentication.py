"""API keys: checking that a key is valid, is for this agent and route, and is within its rate limit."""

import threading
import time
from typing import TYPE_CHECKING, Any

from django.conf import settings
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from rules_app.integrations.keys.services import find_key
from rules_app.models import ApiKey

if TYPE_CHECKING:
    from rest_framework.views import APIView


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, ApiKey]:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send the agent's key as `Authorization: Bearer KEY`.")
        if (key := find_key(secret.strip())) is None:
            raise AuthenticationFailed("This key is unknown or revoked.")
        return None, key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyReachesAgent(BasePermission):
    message = "This key belongs to another agent."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        key, needed = request.auth, getattr(view, "scope", None)
        if not isinstance(key, ApiKey) or key.agent.slug != view.kwargs.get("slug"):
            return False
        self.message = f"This is a `{key.scope}` key, and the route takes a `{needed}` key."
        return key.scope == needed


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


# Each key's remaining calls, and when they were counted. Each process keeps its own, so this costs no query.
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

"""How failed sign-ins are grouped for lockouts. django-axes counts them per username and source.

A source is an IP address, or else all the browsers in which that user has signed in before. A stranger
therefore locks out only their own address. An attacker with many addresses reaches a limit on the username,
which does not apply to the user's known browsers.
"""

from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from axes.helpers import get_client_username
from axes.models import AccessAttempt
from django.conf import settings
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from console.models import User

TRIES_FROM_ONE_SOURCE = 10
TRIES_FROM_ALL_ADDRESSES = 50

_COOKIE = "known_browser"
_REMEMBERED = timedelta(days=365)
# axes stores a source as an address. No client gets this one, since IPv6 clients are counted by their /64.
_KNOWN_BROWSERS = "100::1"
_PRIVATE_NETWORKS = [
    ip_network(network)
    for network in ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1", "fc00::/7")
]


def remember_browser(response: HttpResponse, user: User) -> HttpResponse:
    """Mark this browser as known, after a correct password. The mark lasts until the password changes."""
    response.set_signed_cookie(
        _COOKIE,
        "yes",
        salt=user.password,
        max_age=_REMEMBERED,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Strict",
    )
    return response


def source_of(request: HttpRequest) -> str | None:
    if _is_known_browser(request):
        return _KNOWN_BROWSERS
    address = _client_address(request)
    if isinstance(address, IPv6Address):
        return str(IPv6Address(int(address) >> 64 << 64))
    return str(address) if address else None


def tries_allowed(request: HttpRequest, credentials: Mapping[str, Any] | None) -> int:
    """Return the failure limit for this attempt.

    Attempts made during a lockout reveal nothing, so they do not count towards the username's limit.
    """
    if _is_known_browser(request):
        return TRIES_FROM_ONE_SOURCE
    recent = AccessAttempt.objects.filter(
        username=get_client_username(request, credentials),
        attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME,
    )
    by_source = recent.values_list("ip_address").annotate(Sum("failures_since_start"))
    tried = sum(min(count, TRIES_FROM_ONE_SOURCE) for _, count in by_source)
    return TRIES_FROM_ONE_SOURCE if tried < TRIES_FROM_ALL_ADDRESSES else 0


def _is_known_browser(request: HttpRequest) -> bool:
    name = User.normalize_username(request.POST.get("username", "").strip())
    if _COOKIE not in request.COOKIES or not name.isprintable():
        return False
    user = User.objects.filter(username=name).first()
    return bool(user and request.get_signed_cookie(_COOKIE, None, salt=user.password, max_age=_REMEMBERED))


def _client_address(request: HttpRequest) -> IPv4Address | IPv6Address | None:
    """Return the client's address.

    Each proxy appends its peer's address to X-Forwarded-For, and any earlier entries came from the client and
    cannot be trusted.
    """
    peer, proxies = _address(request.META.get("REMOTE_ADDR", "")), settings.INTERLOCK_PROXIES
    if proxies is None:
        is_private = peer and any(peer in network for network in _PRIVATE_NETWORKS)
        proxies = 1 if settings.INTERLOCK_URL and is_private else 0
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    return (_address(forwarded[-proxies].strip()) if 0 < proxies <= len(forwarded) else None) or peer


def _address(text: str) -> IPv4Address | IPv6Address | None:
    """Parse an IP address, with or without the port that some proxies add."""
    for bare in (text, text.rpartition(":")[0].strip("[]")):
        with suppress(ValueError):
            address = ip_address(bare)
            return getattr(address, "ipv4_mapped", None) or address
    return None

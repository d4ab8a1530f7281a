"""The signing and MAC keys. Both are derived from the secret key, so neither is in the database."""

import hmac
from functools import cache

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from django.utils.crypto import constant_time_compare, salted_hmac

from .statements import Entry, Keys, statement


def sign(data: bytes) -> str:
    return _signing_key(settings.SECRET_KEY).sign(data).hex()


def public_keys() -> Keys:
    """Return the public key for each secret key. The current signing key's comes first."""
    return [_signing_key(secret).public_key() for secret in _secrets()]


def mac(*written: str | int | None, secret: str | bytes | None = None) -> str:
    hasher = _hasher(secret or settings.SECRET_KEY).copy()
    hasher.update(statement("mac", *written))
    return hasher.hexdigest()[:32]


def is_authentic(entry: Entry) -> bool:
    return any(constant_time_compare(entry.mac, mac(*entry.written, secret=s)) for s in _secrets())


def _secrets() -> list[str | bytes]:
    return [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]


@cache
def _signing_key(secret: str | bytes) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(_derived("signing", secret))


@cache
def _hasher(secret: str | bytes) -> hmac.HMAC:
    return hmac.new(_derived("mac", secret), digestmod="sha256")


def _derived(purpose: str, secret: str | bytes) -> bytes:
    return salted_hmac(f"interlock.sealing.{purpose}", "", secret, algorithm="sha256").digest()

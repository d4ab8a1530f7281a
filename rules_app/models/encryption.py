"""JSON that is encrypted at rest, under a key derived from the secret key."""

import json
from base64 import urlsafe_b64encode
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac

from rules_app import engine

# Every encrypted text begins with this until the year 2106, since a timestamp comes first.
TOKEN_START = "gAAAAA"


class WrongKey(Exception):
    def __init__(self) -> None:
        super().__init__("it was encrypted under another secret key")


def encrypt(value: object) -> str:
    return _fernet_for(settings.SECRET_KEY).encrypt(engine.dump_json(value).encode(errors="replace")).decode()


def decrypt(text: str) -> Any:
    try:
        return json.loads(_fernet().decrypt(text), parse_float=Decimal)
    except InvalidToken:
        raise WrongKey from None


def under_newest_key(text: str) -> str | None:
    """Encrypts `text` again under the newest key. None if it already is, or if no key opens it."""
    with suppress(InvalidToken, ValueError):
        _fernet_for(settings.SECRET_KEY).decrypt(text)
        return None
    with suppress(InvalidToken, ValueError):
        return _fernet().rotate(text).decode()
    return None


def _fernet() -> MultiFernet:
    return MultiFernet([_fernet_for(key) for key in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)])


@cache
def _fernet_for(secret: str) -> Fernet:
    return Fernet(
        urlsafe_b64encode(salted_hmac("interlock.encryption", "", secret, algorithm="sha256").digest())
    )

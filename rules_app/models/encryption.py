"""JSON that is encrypted at rest, under a key derived from the secret key."""

import json
from base64 import urlsafe_b64encode
from decimal import Decimal
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from rules_app import engine


class WrongKey(Exception):
    def __init__(self) -> None:
        super().__init__("it was encrypted under another secret key")


def encrypt(value: object) -> str:
    return _fernet().encrypt(engine.dump_json(value).encode(errors="replace")).decode()


def decrypt(text: str) -> Any:
    try:
        return json.loads(_fernet().decrypt(text), parse_float=Decimal)
    except InvalidToken:
        raise WrongKey from None


def _fernet() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("interlock.encryption", "", algorithm="sha256").digest()))

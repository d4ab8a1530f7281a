"""The small files that an auditor keeps: the public key and checkpoints. Derived them needs no database."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Literal

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_public_key
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from .findings import Finding, batches_were
from .statements import Keys, Seal, is_signed, statement

MAX_BYTES = 100_000

_PEM = re.compile(r"-----BEGIN PUBLIC KEY-----([^-]*)-----END PUBLIC KEY-----")


class Unreadable(Exception):
    """A file is invalid. The message is written to follow the file's name and a colon."""


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


class Checkpoint(Strict):
    """A signed statement of how many batches the record had at one time, and of the last one's hash."""

    format: Literal["interlock-checkpoint"]
    version: Literal[1]
    at: str
    batches: Annotated[int, Field(ge=0, lt=2**63)]
    head: str
    signature: str

    @property
    def statement(self) -> bytes:
        return statement("checkpoint", self.at, self.batches, self.head)

    @property
    def text(self) -> str:
        return json.dumps(self.model_dump(), indent=2) + "\n"

    def check(self, seal: Seal | None, newest: int, source: str = "the checkpoint") -> Iterator[Finding]:
        """Compare with the record, whose batch of this number is `seal` and whose last batch is `newest`."""
        since = f"{source} of {self.at[:19].replace('T', ' ')} UTC"
        if newest < self.batches:
            yield Finding(f"{batches_were(newest + 1, self.batches)} cut off since {since}.")
        elif self.batches and (seal is None or seal.hash != self.head):
            yield Finding(
                f"Batch {self.batches} is not the one in {since}: "
                "the record was rewritten, or is another installation's."
            )


def read_checkpoint(text: str, keys: Keys) -> Checkpoint:
    try:
        checkpoint = Checkpoint.model_validate_json(text)
    except ValidationError as error:
        raise Unreadable(f"it is not a checkpoint ({first_problem(error)})") from None
    if not is_signed(checkpoint.statement, checkpoint.signature, keys):
        raise Unreadable("this checkpoint was altered, or was signed with another key")
    return checkpoint


def first_problem(error: ValidationError) -> str:
    problems = error.errors()
    if any(problem["loc"][-1:] == ("format",) for problem in problems):
        return "it does not name that format"
    place, message = ".".join(map(str, problems[0]["loc"])), problems[0]["msg"]
    if place in ("version", "header.version"):
        return "this Interlock reads only version 1"
    return (f"{place}: {message}" if place else message)[:200]


def write_keys(keys: Keys) -> str:
    return "".join(key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode() for key in keys)


def read_keys(text: str) -> Keys:
    keys = [_read_key("".join(body.split())) for body in _PEM.findall(text)]
    if not keys or len(keys) != text.count("-----BEGIN"):
        raise Unreadable("expected whole PUBLIC KEY blocks, as `interlock audit public-key` prints them")
    return keys


def _read_key(body: str) -> Ed25519PublicKey:
    try:
        key = load_pem_public_key(f"-----BEGIN PUBLIC KEY-----\n{body}\n-----END PUBLIC KEY-----".encode())
    except (ValueError, UnsupportedAlgorithm):
        raise Unreadable("the public key in it is damaged") from None
    if not isinstance(key, Ed25519PublicKey):
        raise Unreadable("the public key in it is not an Ed25519 key")
    return key

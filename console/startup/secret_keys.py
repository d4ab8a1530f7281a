"""The secret keys, newest first. The newest encrypts and signs; older ones still decrypt and verify."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

VARIABLE = "INTERLOCK_SECRET_KEY"
MIN_LENGTH = 50


def new_key() -> str:
    return secrets.token_urlsafe(48)


def read_keys(file: Path) -> list[str]:
    """Read the keys from the environment, or else from the file, which is created on first use."""
    given = os.environ.get(VARIABLE)
    try:
        if not given and not file.exists():
            with suppress(FileExistsError):  # Another process has just created the key.
                write_keys(file, [new_key()], replace=False)
        keys = (given or file.read_text()).split()
    except OSError as error:
        raise ImproperlyConfigured(f"INTERLOCK_HOME: cannot use {file}: {error.strerror}") from None
    if not keys or min(map(len, keys)) < MIN_LENGTH:
        raise ImproperlyConfigured(
            f"{VARIABLE if given else file}: a key must have at least {MIN_LENGTH} characters, and no space"
        )
    return keys


def write_keys(file: Path, keys: list[str], *, replace: bool) -> None:
    """Write the file atomically, readable only by its owner."""
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, file.name)
        draft.touch(mode=0o600)
        with draft.open("w") as text:
            text.write("\n".join(keys))
            text.flush()
            os.fsync(text.fileno())
        (os.replace if replace else os.link)(draft, file)

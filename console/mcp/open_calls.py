"""The calls whose end a client has not heard, so that making one again continues its request.

An MCP client keeps no request ids, and the proxy may restart. So each such request is an empty file, in a
folder that is named by a keyed hash of the client and the call. A session keeps a lock on the files of its
requests, and nobody else can continue one until that session has ended or lost its client.
"""

import fcntl
import hmac
import logging
import os
import time
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

logger = logging.getLogger("console.mcp")

KEPT_SECONDS = 90 * 24 * 3600


@dataclass(eq=False)
class OpenCall:
    """`is_running` is true while a request of the session has this one's grant, or is about to answer."""

    call: str
    request_id: str
    file: Path
    lock: int | None
    is_running: bool = False


class OpenCalls:
    """One session's open calls. If the folder cannot be written, they last only as long as the session."""

    def __init__(self, folder: Path, secret: str) -> None:
        self._folder, self._secret = folder, secret.encode()
        self._own: dict[str, list[OpenCall]] = {}

    def __bool__(self) -> bool:
        return bool(self._own)

    def find(self, call: str, other_than: Container[str] = ()) -> OpenCall | None:
        """An open request for this call. One that is running is no match: the client is waiting for both."""
        for one in self._own.get(call, ()):
            if not (one.is_running or one.request_id in other_than):
                return one
        with suppress(OSError):
            for file in (self._folder / self._hash(call)).iterdir():
                request_id = file.name.partition(".")[0]
                is_match = request_id not in other_than and file == self._file(call, request_id)
                if is_match and (lock := _lock(file, 0)) is not None:
                    return self._keep(OpenCall(call, request_id, file, lock))
        return None

    def add(self, call: str, request_id: str) -> OpenCall:
        if own := next((one for one in self._own.get(call, ()) if one.request_id == request_id), None):
            return own
        file, lock = self._file(call, request_id), None
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.parent.mkdir(exist_ok=True)
            lock = _lock(file, os.O_CREAT)
        except OSError as error:
            logger.warning("Request %s will not be found after a restart: %s", request_id, error)
        return self._keep(OpenCall(call, request_id, file, lock))

    def remove(self, one: OpenCall) -> None:
        with suppress(OSError):
            one.file.unlink()
            one.file.parent.rmdir()
        self._release(one)

    def let_go(self, one: OpenCall) -> None:
        """Leaves a call for whichever of the same client's sessions makes it again."""
        one.is_running = False
        if one.lock is not None:
            self._release(one)

    def let_go_of_idle(self) -> None:
        for one in self._all():
            if not one.is_running:
                self.let_go(one)

    def close(self) -> None:
        for one in self._all():
            self._release(one)

    def _all(self) -> list[OpenCall]:
        return [one for same in self._own.values() for one in same]

    def _keep(self, one: OpenCall) -> OpenCall:
        self._own.setdefault(one.call, []).append(one)
        return one

    def _release(self, one: OpenCall) -> None:
        if one in (same := self._own.get(one.call, [])):
            same.remove(one)
            if not same:
                del self._own[one.call]
            if one.lock is not None:
                os.close(one.lock)

    def _file(self, call: str, request_id: str) -> Path:
        """The name is signed, since a tool that writes files may be able to reach this folder."""
        return self._folder / self._hash(call) / f"{request_id}.{self._hash(f'{request_id} {call}')}"

    def _hash(self, text: str) -> str:
        return hmac.new(self._secret, text.encode(errors="surrogatepass"), "sha256").hexdigest()[:32]


def remove_old(folder: Path) -> None:
    """Removes the files of calls that were never made again."""
    with suppress(OSError):
        for file in folder.glob(f"{'?' * 32}/{'?' * 36}.{'?' * 32}"):
            if file.stat().st_mtime < time.time() - KEPT_SECONDS:
                file.unlink()
                with suppress(OSError):
                    file.parent.rmdir()


def _lock(file: Path, flags: int) -> int | None:
    """A descriptor that holds the file's lock, or None if another session has it or has removed the file."""
    descriptor = os.open(file, os.O_RDWR | flags, 0o600)
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.fstat(descriptor).st_nlink:
            return descriptor
    os.close(descriptor)
    return None

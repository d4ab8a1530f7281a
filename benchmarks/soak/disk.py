"""A directory for SQLite whose disk can be filled."""

import resource
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class Disk:
    """A small tmpfs, if one can be mounted. Otherwise a file size limit of 0 imitates a full disk."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __enter__(self) -> "Disk":
        self.path.mkdir()
        command = ["mount", "-t", "tmpfs", "-o", "size=512m", "tmpfs", self.path]
        self._mounted = subprocess.run(command, capture_output=True).returncode == 0
        self.kind = "tmpfs" if self._mounted else "RLIMIT_FSIZE"
        return self

    def __exit__(self, *_: object) -> None:
        if self._mounted:
            subprocess.run(["umount", "--lazy", self.path], check=True)

    @contextmanager
    def full(self, pids: list[int]) -> Iterator[None]:
        with self._ballast() if self._mounted else _no_file_may_grow(pids):
            yield

    @contextmanager
    def _ballast(self) -> Iterator[None]:
        ballast = self.path / "ballast"
        with ballast.open("wb", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(1 << 20))
        try:
            yield
        finally:
            ballast.unlink()


@contextmanager
def _no_file_may_grow(pids: list[int]) -> Iterator[None]:
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for pid in pids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
    finally:
        for pid in pids:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)

"""The long-running `interlock` processes. A process that exits unexpectedly is reported, not restarted."""

import os
import signal
import socket
import subprocess
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from tests.processes import Install, free_port, wait_for

# What the docs tell an operator to allow.
STOP_SECONDS = 55


class Service:
    """`role` is `server`, `worker` or `scheduler`. The first two do their work in child processes."""

    def __init__(self, install: Install, role: str) -> None:
        self.role, self.port, self._install = role, free_port(), install
        self.problems: list[str] = []

    def start(self) -> None:
        arguments = ["serve", "--port", str(self.port)] if self.role == "server" else [self.role]
        wait_for(self._is_port_free, 90)
        self.process, self.log = self._install.start(*arguments)

    def _is_port_free(self) -> bool:
        """A killed server may still be closing its port, or a client's connection may have been given it."""
        with suppress(OSError), socket.create_server(("127.0.0.1", self.port)):
            return True
        return False

    def wait_until_up(self) -> None:
        wait_for(lambda: self.process.poll() is not None or self.is_up(), 300)

    def is_up(self) -> bool:
        if self.role != "server":
            return self.process.poll() is None and (self.role == "scheduler" or bool(self.children()))
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()

    def children(self) -> list[int]:
        found = []
        for tasks in Path(f"/proc/{self.process.pid}/task").glob("*"):
            with suppress(OSError):
                pids = map(int, (tasks / "children").read_text().split())
                found += [pid for pid in pids if _does_work(pid)]
        return found

    def kill(self) -> None:
        self._note_if_gone()
        pids = self.children()
        self._install.kill(self.process)
        wait_for(lambda: not any(map(_does_work, pids)))

    def kill_children(self) -> None:
        """Kill the child processes, as the kernel does when memory runs out.

        Their parent must replace them.
        """
        for pid in self.children():
            os.kill(pid, signal.SIGKILL)

    def terminate(self) -> None:
        self._note_if_gone()
        self.process.terminate()
        try:
            if status := self.process.wait(STOP_SECONDS):
                self.problems.append(f"on SIGTERM a {self.role} exited with {status}")
        except subprocess.TimeoutExpired:
            self.problems.append(f"a {self.role} was still running {STOP_SECONDS} s after SIGTERM")
        self._install.kill(self.process)

    def _note_if_gone(self) -> None:
        if self.process.poll() is not None:
            self.problems.append(f"a {self.role} had exited by itself, with {self.process.returncode}")


def _does_work(pid: int) -> bool:
    """Whether a process is alive and is not Python's resource tracker. A dead process has no command line."""
    with suppress(OSError):
        command = Path(f"/proc/{pid}/cmdline").read_text()
        return bool(command) and "resource_tracker" not in command
    return False

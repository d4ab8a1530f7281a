"""The processor time of starting: the commands, `interlock serve` on SQLite, and a server's first chat turn.

    python benchmarks/startup.py

It runs on Linux only, as the server's time is read from /proc.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.request import urlopen
from uuid import uuid4

from serving import family_seconds, free_port, send

from rules_app.examples import DEMO_DESK

INTERLOCK = str(Path(sys.executable).with_name("interlock"))
UPSTREAM = (sys.executable, "-c", "import sys; sys.stdin.read()")
COMMANDS = {
    "`python` alone": (sys.executable, "-c", ""),
    "`import console.client`": (sys.executable, "-c", "import console.client"),
    "`interlock --help`": (INTERLOCK, "--help"),
    "`interlock decide`, with no input": (INTERLOCK, "decide", DEMO_DESK.rulebook),
    "`interlock analyze`": (INTERLOCK, "analyze", DEMO_DESK.rulebook),
    "`interlock mcp`, with no input": (INTERLOCK, "mcp", "--agent", "refund-desk", "--", *UPSTREAM),
    "`interlock key create`": (INTERLOCK, "key", "create", "--agent", "refund-desk"),
}


def show(step: str, seconds: float) -> None:
    print(f"| {step} | {seconds:.2f} |", flush=True)


def run(*command: object) -> str:
    return subprocess.check_output([*map(str, command)], input="", text=True)


def seconds_of(command: tuple[object, ...]) -> float:
    before = sum(os.times()[2:4])
    run(*command)
    return sum(os.times()[2:4]) - before


class Server:
    def __init__(self, process: subprocess.Popen, port: int) -> None:
        self._pid, self._port, self._counted = process.pid, port, 0.0
        while process.poll() is None:
            with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/"):
                return
            time.sleep(0.1)
        sys.exit("The server stopped.")

    def spent(self) -> float:
        """The seconds that all its processes have used since this was last called."""
        before, self._counted = self._counted, family_seconds(self._pid)
        return self._counted - before

    def until_idle(self) -> float:
        seconds = 0.0
        while time.sleep(1) or (more := self.spent()) > 0.03:
            seconds += more
        return seconds

    def turn(self, key: str) -> float:
        self.until_idle()
        said = {"message": "I want a refund for A1001", "context": {"customer_id": "u1"}}
        text = json.dumps(said | {"conversation_id": str(uuid4())})
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        route = "/api/v1/agents/refund-desk/turns"
        answer = send(HTTPConnection("127.0.0.1", self._port), route, text, headers)
        assert json.loads(answer)["decision"]["reason"] in ("matched", "refused"), answer
        return self.spent()


@contextmanager
def serve(*flags: str) -> Iterator[Server]:
    port = free_port()
    os.environ["INTERLOCK_URL"] = f"http://127.0.0.1:{port}"
    command = [INTERLOCK, "serve", "--port", str(port), *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield Server(process, port)
        finally:
            process.terminate()


def main() -> None:
    print("| Step | Seconds |\n|---|--:|")
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(INTERLOCK_HOME=home, XDG_STATE_HOME=home, DATABASE_URL="", INTERLOCK_MODEL="")
        for label in ("The first `interlock serve`, which makes the database", "A later start"):
            with serve() as server:
                show(label, server.spent())
        with serve("--examples") as server:
            show("A start that loads the examples", server.spent())
            key = os.environ["INTERLOCK_KEY"] = run(*COMMANDS["`interlock key create`"]).strip()
            show("…the installation's first turn", server.turn(key))
            show("…and its second", server.turn(key))
        with serve("--examples") as server:
            show("A later start with `--examples`", server.spent())
            show("…what it then loads in the background", server.until_idle())
            show("…and its first turn", server.turn(key))
            for label, command in COMMANDS.items():
                show(label, min(seconds_of(command) for _ in range(3)))


if __name__ == "__main__":
    main()

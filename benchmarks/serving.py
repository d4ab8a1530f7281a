"""A server with one agent on a database of its own, and clients that load it."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from uuid import uuid4

from filling import open_database

from console.commands.serve import MALLOC, THREADS
from console.startup.database import prepare
from rules_app import engine

CALLS_A_CONVERSATION = 5
AGENT = "/api/v1/agents/bench"
RULEBOOK = """
intents: {voucher: {aliases: [send_voucher]}, other: {}}
fields:
  amount: {type: number, from: user}
  customer_id: {type: string, from: context, subject: true}
actions:
  ACT_VOUCHER: {level: reversible, params: [customer_id, amount], tool: send_voucher}
rules:
  - {id: R1, when: {intent: voucher, amount: {gt: 50}}, action: ACT_REFUSE}
  - {id: R2, when: {intent: voucher}, action: ACT_VOUCHER}
"""
_calls = count()


def body(**more: object) -> str:
    number = next(_calls) // CALLS_A_CONVERSATION
    call = {"intent": "voucher", "entities": {"amount": 20}, "context": {"customer_id": f"c{number}"}}
    return json.dumps(call | {"conversation_id": f"chat-{number}"} | more)


def send(connection: HTTPConnection, route: str, text: str | None, headers: dict[str, str]) -> bytes:
    connection.request("POST" if text else "GET", route, text and text.encode(), headers)
    response = connection.getresponse()
    answer = response.read()
    assert response.status == 200, answer
    return answer


def decide(connection: HTTPConnection, headers: dict[str, str], **more: object) -> bytes:
    answer = send(connection, f"{AGENT}/decisions", body(**more), headers)
    assert b'"granted"' in answer, answer
    return answer


def with_new_key(headers: dict[str, str]) -> dict[str, str]:
    return headers | {"Idempotency-Key": str(uuid4())}


def stat(pid: int) -> list[str]:
    """From the process's state on, which is the third field."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def family_seconds(pid: int) -> float:
    """The processor time of a process and all its descendants, living or not."""
    seconds = 0.0
    with suppress(OSError):
        seconds += sum(map(int, stat(pid)[11:15])) / os.sysconf("SC_CLK_TCK")
        for task in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                seconds += sum(map(family_seconds, map(int, (task / "children").read_text().split())))
    return seconds


def servers_seconds() -> float:
    """The processor time of the servers that this process has started. It is 0 except on Linux."""
    return max(0, family_seconds(os.getpid()) - sum(os.times()[:2]))


def load(port: int, call: Callable[[HTTPConnection], object], clients: int, seconds: float):
    """Each call's time, and that of all. The index then catches up, so as not to slow the next round."""
    from audit_app.search.indexer import is_behind

    def client(_) -> list[float]:
        connection, taken = HTTPConnection("127.0.0.1", port), []
        while (now := time.perf_counter()) < started + seconds:
            call(connection)
            taken.append(time.perf_counter() - now)
        return taken

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        each = list(pool.map(client, range(clients)))
    elapsed = time.perf_counter() - started
    while is_behind():
        time.sleep(0.1)
    return [one for taken in each for one in taken], elapsed


@contextmanager
def served(rulebook: engine.Rulebook | None = None, workers: int = 1) -> Iterator[tuple[int, dict[str, str]]]:
    """Its port, and the headers of a call."""
    with ExitStack() as stack:
        os.environ["INTERLOCK_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ["INTERLOCK_KEY_RATE"] = "1e9"
        if os.environ.get("DATABASE_URL"):
            stack.enter_context(open_database("interlock_gate"))
        prepare()
        from rules_app.authoring.review.publication import load_rulebook
        from rules_app.integrations.keys.services import create_key
        from rules_app.models import Agent

        rulebook = rulebook or engine.build(engine.parse_yaml(RULEBOOK))
        load_rulebook(slug="bench", rulebook=rulebook, actor="benchmark", origin="a benchmark", publish=True)
        key = create_key(actor="benchmark", agent=Agent.objects.get(), name="benchmark")
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        yield start(stack, "console.wsgi:application", GRANIAN_WORKERS=str(workers)), headers


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def start(stack: ExitStack, factory: str, threads: int = THREADS, **variables: str) -> int:
    """Serves a WSGI application as `interlock serve` does, and gives its port."""
    port = free_port()
    flags = f"--interface wsgi --factory --port {port} --blocking-threads {threads} --log-level error"
    command = [sys.executable, "-m", "granian", *flags.split(), factory]
    server = stack.enter_context(
        subprocess.Popen(command, cwd=Path(__file__).parent, env=os.environ | MALLOC | variables)
    )
    stack.callback(server.terminate)
    while server.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return port
        time.sleep(0.1)
    sys.exit("The server stopped.")

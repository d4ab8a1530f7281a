"""The logged gate beside a bare DRF view that inserts one row, on one server and database.

    python benchmarks/gate.py
    DATABASE_URL=postgresql:///postgres python benchmarks/gate.py

It makes a database of its own, and exits 1 if the gate has less than half the bare view's throughput.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from statistics import quantiles

from filling import open_database

from console.commands.serve import THREADS
from console.database import prepare
from rules_app import engine

TARGET, CALLS_A_CONVERSATION, ROUNDS = 0.5, 5, 2
ROUTES = {"Bare view": "/bare", "Gate": "/api/v1/agents/bench/decisions"}
RULEBOOK = """
intents: {voucher: {}}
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


def application():
    from console import wsgi

    handler = wsgi.application()
    add_bare_view()
    return handler


def add_bare_view() -> None:
    from django.urls import path
    from rest_framework.response import Response
    from rest_framework.views import APIView

    from audit_app.models import Selection
    from console import urls

    class Bare(APIView):
        authentication_classes = permission_classes = throttle_classes = ()

        def post(self, request):
            return Response({"id": Selection.objects.create(title=request.data["conversation_id"]).pk})

    urls.urlpatterns.insert(0, path("bare", Bare.as_view()))


def body() -> str:
    number = next(_calls) // CALLS_A_CONVERSATION
    call = {"intent": "voucher", "entities": {"amount": 20}, "context": {"customer_id": f"c{number}"}}
    return json.dumps(call | {"conversation_id": f"chat-{number}"})


def call_until(port: int, route: str, headers: dict[str, str], end: float) -> list[float]:
    connection, taken = HTTPConnection("127.0.0.1", port), []
    while (started := time.perf_counter()) < end:
        connection.request("POST", route, body(), headers)
        response = connection.getresponse()
        text = response.read()
        assert response.status == 200 and (route == "/bare" or b'"granted"' in text), text
        taken.append(time.perf_counter() - started)
    return taken


def load(port: int, route: str, headers: dict[str, str], clients: int, seconds: float):
    """Each call's time, and that of all. The index then catches up, so as not to slow the next round."""
    from audit_app.index.indexer import is_behind

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        each = list(pool.map(lambda _: call_until(port, route, headers, started + seconds), range(clients)))
    elapsed = time.perf_counter() - started
    while is_behind():
        time.sleep(0.1)
    return [one for taken in each for one in taken], elapsed


def queries(route: str, headers: dict[str, str]) -> float:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client, calls, total = Client(headers=headers | {"Host": "localhost"}), 2 * CALLS_A_CONVERSATION, 0
    for _ in range(calls):
        with CaptureQueriesContext(connection) as seen:
            client.post(route, body(), "application/json")
        total += sum(one["sql"].split()[0] not in ("BEGIN", "COMMIT") for one in seen)
    return total / calls


def compare(port: int, headers: dict[str, str], seconds: float) -> float:
    """Gives the lowest ratio. The two take turns."""
    print(
        "| Clients | View | A second | Ratio | p50, ms | p99, ms | Queries |\n|--:|---|--:|--:|--:|--:|--:|"
    )
    ratios = []
    for clients in (1, 32):
        rounds = [
            {name: load(port, route, headers, clients, seconds) for name, route in ROUTES.items()}
            for _ in range(ROUNDS)
        ]
        times = {name: [one for found in rounds for one in found[name][0]] for name in ROUTES}
        rates = {name: len(times[name]) / sum(found[name][1] for found in rounds) for name in ROUTES}
        for name, route in ROUTES.items():
            cuts, ratio = quantiles(times[name], n=100), rates[name] / rates["Bare view"]
            figures = f"{rates[name]:,.0f} | {ratio:.2f}× | {1000 * cuts[49]:.1f} | {1000 * cuts[98]:,.0f}"
            print(f"| {clients} | {name} | {figures} | {queries(route, headers):g} |")
            ratios.append(ratio)
    return min(ratios)


def serve(stack: ExitStack) -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    flags = f"--interface wsgi --factory --port {port} --blocking-threads {THREADS} --log-level error"
    command = [sys.executable, "-m", "granian", *flags.split(), "gate:application"]
    server = stack.enter_context(subprocess.Popen(command, cwd=Path(__file__).parent))
    stack.callback(server.terminate)
    while server.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return port
        time.sleep(0.1)
    sys.exit("The server stopped.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=5, help="of each round")
    seconds = parser.parse_args().seconds
    with ExitStack() as stack:
        os.environ["INTERLOCK_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ["INTERLOCK_KEY_RATE"] = "1e9"
        if os.environ.get("DATABASE_URL"):
            stack.enter_context(open_database("interlock_gate"))
        prepare()
        from rules_app.keys.services import create_key
        from rules_app.models import Agent
        from rules_app.releases.publishing import load_rulebook

        rulebook = engine.build(engine.parse_yaml(RULEBOOK))
        load_rulebook(slug="bench", rulebook=rulebook, actor="benchmark", origin="a benchmark", publish=True)
        key = create_key(actor="benchmark", agent=Agent.objects.get(), name="benchmark")
        headers, port = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}, serve(stack)
        add_bare_view()
        for route in ROUTES.values():
            load(port, route, headers, 4, 3)
        return int(compare(port, headers, seconds) < TARGET)


if __name__ == "__main__":
    sys.exit(main())

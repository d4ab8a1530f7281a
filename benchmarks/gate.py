"""The logged gate beside a bare DRF view that inserts one row, on one server and database.

    python benchmarks/gate.py
    DATABASE_URL=postgresql:///postgres python benchmarks/gate.py

It makes a database of its own, and exits 1 if the gate has less than half the bare view's throughput.
"""

import argparse
import sys
from statistics import quantiles
from types import SimpleNamespace

from serving import CALLS_A_CONVERSATION, add_bare_view, calls, load, served

TARGET = 0.5


def queries(call) -> float:
    """Makes the call in this process. BEGIN and COMMIT are not counted."""
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    def request(method: str, route: str, text: bytes, headers: dict[str, str]) -> None:
        with CaptureQueriesContext(connection) as seen:
            answer = Client().post(route, text, "application/json", headers=headers | {"Host": "localhost"})
        counts.append(sum(one["sql"].split()[0] not in ("BEGIN", "COMMIT") for one in seen))
        here.getresponse = lambda: SimpleNamespace(status=answer.status_code, read=lambda: answer.content)

    here, counts = SimpleNamespace(request=request), []
    for _ in range(3 * CALLS_A_CONVERSATION):
        call(here)
    return sum(counts[CALLS_A_CONVERSATION:]) / (2 * CALLS_A_CONVERSATION)


def compare(port: int, views: dict, clients: int, options: argparse.Namespace) -> float:
    """Gives the gate's ratio. The views take turns."""
    rounds = [
        {name: load(port, call, clients, options.seconds) for name, call in views.items()}
        for _ in range(options.rounds)
    ]
    times = {name: [one for found in rounds for one in found[name][0]] for name in views}
    rates = {name: len(times[name]) / sum(found[name][1] for found in rounds) for name in views}
    for name, call in views.items():
        cuts, ratio = quantiles(times[name], n=100), rates[name] / rates["Bare view"]
        figures = f"{rates[name]:,.0f} | {ratio:.2f}× | {1000 * cuts[49]:.1f} | {1000 * cuts[98]:,.0f}"
        print(f"| {clients} | {name} | {figures} | {queries(call):g} |", flush=True)
    return rates["Gate"] / rates["Bare view"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=5, help="of each round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with served() as (port, headers):
        add_bare_view()
        views = calls(headers)
        for call in views.values():
            load(port, call, 4, 1)
        print("| Clients | View | A second | Ratio | p50, ms | p99, ms | Queries |")
        print("|--:|---|--:|--:|--:|--:|--:|")
        return int(min(compare(port, views, clients, options) for clients in (1, 32)) < TARGET)


if __name__ == "__main__":
    sys.exit(main())

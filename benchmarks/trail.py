"""What the audit pages cost with ten times as many requests. It exits 1 if one costs more than twice as much.

DATABASE_URL=postgresql:///postgres python benchmarks/trail.py

PostgreSQL must run on this Linux machine, as its processor time is read from /proc.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any
from uuid import UUID

from django.db import connection
from django.test import Client
from filling import AGENT, arguments, database, multiply, size, trail

LIMIT = 2
VISITS = 5

Costs = defaultdict[str, list[tuple[float, float]]]


def pages(row: Any) -> Iterator[tuple[str, str, str]]:
    """Each page's name, its address, and something that it must show."""
    from audit_app.models import Event

    order = Event.objects.get(request_id=row.pk, kind="decision").data["entities"]["order_id"]
    found, any_request = str(row.pk), "/audit/requests/"
    yield "Search by request id", f"/audit/?q={row.pk}", f"{any_request}{found}"
    yield "Search by its first 8 characters", f"/audit/?q={found[:8]}", found
    yield "Search by order id", f"/audit/?q={order}", found
    yield "Search by customer", f"/audit/?q={row.customer}", found
    yield "The list's first page", "/audit/", any_request
    yield "…by rule and status", f"/audit/?agent={AGENT}&rule=R5&status=succeeded", any_request
    yield "…by a rare flag", f"/audit/?agent={AGENT}&flag=malformed", any_request
    yield "A page deep in the list", f"/audit/?older={row.pk}", "Newer"
    yield "A request's page", f"/audit/requests/{row.pk}/", order
    yield "…its conversation", f"/audit/requests/{row.pk}/conversation/", found
    yield "Changes", "/audit/changes/", "benchmark"
    for period, label in (("24h", "24 hours"), ("7d", "7 days"), ("90d", "90 days")):
        yield f"The dashboard, {label}", f"/agents/{AGENT}/dashboard/?period={period}", "Matches per rule"


def clocks(backend: int) -> tuple[float, float]:
    """The processor time of this process with PostgreSQL's, which other work hardly moves; and the time."""
    theirs = int(Path(f"/proc/{backend}/schedstat").read_text().split()[0]) / 1e9
    return time.process_time() + theirs, time.perf_counter()


def visit(name: str, start: UUID, costs: Costs) -> None:
    """Each visit looks for another request. The first only warms the new connection."""
    from audit_app.models import RequestSummary
    from console.models import User

    connection.close()
    connection.settings_dict["NAME"] = name
    with connection.cursor() as cursor:
        cursor.execute("SET max_parallel_workers_per_gather = 0")
        cursor.execute("SELECT pg_backend_pid()")
        (backend,) = cursor.fetchone()
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get(username="benchmark"), "console.accounts.permissions.RoleBackend")
    rows = RequestSummary.objects.filter(pk__gte=start, rule="R5").order_by("pk")
    for number, row in enumerate(rows[: VISITS + 1]):
        for label, address, shown in pages(row):
            before, response, after = clocks(backend), client.get(address), clocks(backend)
            assert response.status_code == 200 and shown in response.text, address
            costs[label] += [(after[0] - before[0], after[1] - before[1])] * bool(number)


def compare(names: tuple[str, str], rounds: int) -> float:
    """The two databases take turns. Gives the worst ratio of processor time."""
    both = Costs(list), Costs(list)
    for number in range(rounds):
        for name, costs in zip(names, both, strict=True):
            visit(name, UUID(int=2**128 // rounds * number), costs)
    print("| Page | Small, ms | Large, ms | Ratio | Ratio by the clock |\n|---|--:|--:|--:|--:|")
    ratios = []
    for label in both[0]:
        small, large = ([1000 * median(kind) for kind in zip(*costs[label], strict=True)] for costs in both)
        ratios.append(large[0] / small[0])
        print(
            f"| {label} | {small[0]:.1f} | {large[0]:.1f} | {ratios[-1]:.2f}× | {large[1] / small[1]:.2f}× |"
        )
    return max(ratios)


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--small", type=size, default=100_000)
    parser.add_argument("--large", type=size, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=4)
    given = parser.parse_args()
    names = (f"{given.database}_small", given.database)
    with trail(given.database, given.keep) as server:
        from console.models import User

        User.objects.create_superuser("benchmark")
        multiply(given.small)
        connection.close()
        with database(server, names[0], template=given.database):
            multiply(given.large)
            return int(compare(names, given.rounds) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())

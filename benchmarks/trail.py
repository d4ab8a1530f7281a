"""What the audit pages cost with ten times as many requests. It exits 1 if one that should be flat doubles.

DATABASE_URL=postgresql:///postgres python benchmarks/trail.py

PostgreSQL must run on this Linux machine, as its processor time is read from /proc.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any
from uuid import UUID, uuid4

from django.db import connection
from filling import AGENT, arguments, database, multiply, size, trail
from processor import backend_of_connection, clocks, signed_in

LIMIT = 2
VISITS = 5
# These count or scan, so they grow with the requests, up to the pages' time limit.
GROWING = {
    "Sums of 7 days": ("/audit/totals/?period=7d", "Everyone"),
    "Sums of everything": ("/audit/totals/", "Everyone"),
    "Reconciliation": ("/audit/reconciliation/?standing=settled", "/audit/requests/"),
    "An amount that no request has": ("/audit/?least=1000000", "No request"),
    "An action that no request has": ("/audit/?action=none", "No request"),
}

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
    yield "The home page", "/", AGENT
    yield (
        "The API's list of requests",
        f"/api/v1/agents/{AGENT}/trail/requests?cursor={row.pk}",
        "next_cursor",
    )
    yield from ((label, *page) for label, page in GROWING.items())


def visit(name: str, start: UUID, costs: Costs) -> None:
    """Each visit looks for another request. The first only warms the new connection."""
    from audit_app.models import RequestSummary
    from rules_app.integrations.keys.services import create_key
    from rules_app.models import Agent

    connection.close()
    connection.settings_dict["NAME"] = name
    backend, client = backend_of_connection(), signed_in()
    key = create_key(actor="benchmark", agent=Agent.objects.get(slug=AGENT), name=uuid4().hex, scope="read")
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {key}"
    rows = RequestSummary.objects.filter(pk__gte=start, rule="R5").order_by("pk")
    for number, row in enumerate(rows[: VISITS + 1]):
        for label, address, shown in pages(row):
            before, response, after = clocks(backend), client.get(address), clocks(backend)
            assert response.status_code == 200 and shown in response.text, address
            costs[label] += [(after[0] - before[0], after[1] - before[1])] * bool(number)


def compare(names: tuple[str, str], rounds: int) -> float:
    """The two databases take turns. Gives the worst ratio of processor time among the flat pages."""
    both = Costs(list), Costs(list)
    for number in range(rounds):
        for name, costs in zip(names, both, strict=True):
            visit(name, UUID(int=2**128 // rounds * number), costs)
    print("| Page | Small, ms | Large, ms | Ratio | Ratio by the clock |\n|---|--:|--:|--:|--:|")
    ratios = {}
    for label in both[0]:
        small, large = ([1000 * median(kind) for kind in zip(*costs[label], strict=True)] for costs in both)
        ratios[label] = ratio = large[0] / small[0]
        print(f"| {label} | {small[0]:.1f} | {large[0]:.1f} | {ratio:.2f}× | {large[1] / small[1]:.2f}× |")
    return max(ratio for label, ratio in ratios.items() if label not in GROWING)


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--small", type=size, default=100_000)
    parser.add_argument("--large", type=size, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=4)
    given = parser.parse_args()
    names = (f"{given.database}_small", given.database)
    with trail(given.database, given.keep) as server:
        multiply(given.small)
        connection.close()
        with database(server, names[0], template=given.database):
            multiply(given.large)
            return int(compare(names, given.rounds) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())

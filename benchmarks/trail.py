"""What the audit pages cost with ten times as many requests. It exits 1 if one costs more than twice as much.

DATABASE_URL=postgresql:///postgres python benchmarks/trail.py
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any
from uuid import UUID

from django.db import connection
from django.test import Client
from filling import AGENT, arguments, database, multiply, size, trail

LIMIT = 2
VISITS = 5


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
    yield "…its seal", f"/audit/requests/{row.pk}/seal/", "request-seal"
    yield "…its conversation", f"/audit/requests/{row.pk}/conversation/", found
    yield "Changes", "/audit/changes/", "benchmark"
    for period, label in (("24h", "24 hours"), ("7d", "7 days"), ("90d", "90 days")):
        yield f"The dashboard, {label}", f"/agents/{AGENT}/dashboard/?period={period}", "Hits per rule"


def visit(name: str, start: UUID, seconds: dict[str, list[float]]) -> None:
    """Each visit looks for another request. The first only warms the new connection."""
    from audit_app.models import RequestSummary
    from console.models import User

    connection.close()
    connection.settings_dict["NAME"] = name
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get(username="benchmark"), "console.accounts.permissions.RoleBackend")
    rows = RequestSummary.objects.filter(pk__gte=start, rule="R5").order_by("pk")
    for number, row in enumerate(rows[: VISITS + 1]):
        for label, address, shown in pages(row):
            started = time.perf_counter()
            response = client.get(address)
            seconds[label] += [time.perf_counter() - started] * bool(number)
            assert response.status_code == 200 and shown in response.text, address


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--small", type=size, default=100_000)
    parser.add_argument("--large", type=size, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=8)
    given = parser.parse_args()
    names = (f"{given.database}_small", given.database)
    small, large = (defaultdict[str, list[float]](list) for _ in names)
    with trail(given.database, given.keep) as server:
        from console.models import User

        User.objects.create_superuser("benchmark")
        multiply(given.small)
        connection.close()
        with database(server, names[0], template=given.database):
            multiply(given.large)
            for number in range(given.rounds):
                for name, seconds in zip(names, (small, large), strict=True):
                    visit(name, UUID(int=2**128 // given.rounds * number), seconds)
    ratios = {label: median(large[label]) / median(small[label]) for label in small}
    print(f"| Page | {given.small:,}, ms | {given.large:,}, ms | Ratio |\n|---|--:|--:|--:|")
    for label, ratio in ratios.items():
        before, after = (1000 * median(seconds[label]) for seconds in (small, large))
        print(f"| {label} | {before:.1f} | {after:.1f} | {ratio:.2f}× |")
    return int(max(ratios.values()) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())

"""What the pages that cover all agents cost a site administrator, with 10, 100 and 1,000 agents.

    DATABASE_URL=postgresql:///postgres python benchmarks/agents.py

One agent has a trail, and the others are idle. PostgreSQL must run on this Linux machine.
"""

from collections import defaultdict

from django.db import connection, transaction
from filling import arguments, multiply, size, trail
from processor import backend_of_connection, clocks, signed_in

from rules_app import engine
from rules_app.examples import REFUND_DESK

VISITS = 5
PAGES = {
    "The home page": "/",
    "The inbox": "/inbox/",
    "The list of requests": "/audit/",
    "Changes": "/audit/changes/",
    "Incidents": "/audit/incidents/",
}


@transaction.atomic
def add_agents(count: int) -> None:
    from rules_app.authoring.review.publication import load_rulebook
    from rules_app.models import Agent

    rulebook = engine.load(REFUND_DESK.rulebook)
    for number in range(Agent.objects.count(), count):
        load_rulebook(slug=f"a{number}", rulebook=rulebook, actor="benchmark", origin="example", publish=True)
    connection.cursor().execute("ANALYZE")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--agents", type=int, nargs="+", default=[10, 100, 1000])
    parser.add_argument("--requests", type=size, default=25_000)
    given, cells = parser.parse_args(), defaultdict(list)
    with trail(given.database, given.keep):
        multiply(given.requests)
        backend, client = backend_of_connection(), signed_in()

        def cost(address: str) -> float:
            before, response, after = clocks(backend), client.get(address), clocks(backend)
            assert response.status_code == 200
            return 1000 * (after[0] - before[0])

        for count in sorted(given.agents):
            add_agents(count)
            cells["Agents"].append(f"{count:,}")
            for label, address in PAGES.items():
                cells[label].append(f"{min(cost(address) for _ in range(VISITS)):.0f} ms")
    for label, row in cells.items():
        print(f"| {label} | {' | '.join(row)} |")


if __name__ == "__main__":
    main()

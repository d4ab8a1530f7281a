"""What a request costs a server and PostgreSQL, in processor time and in storage.

    DATABASE_URL=postgresql:///postgres python benchmarks/cost.py

PostgreSQL must run on this Linux machine with no other work, as its processor time is read from /proc.
"""

import argparse
import json
import os
import sys
from http.client import HTTPConnection

from django.db import connection
from serving import AGENT, decide, family_seconds, load, send, served, servers_seconds, stat, with_new_key

CLIENTS = 4


def spent() -> tuple[float, float, int]:
    """The server's seconds, PostgreSQL's, and the database's bytes."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid(), pg_database_size(current_database())")
        backend, size = cursor.fetchone()
    return servers_seconds(), family_seconds(int(stat(backend)[1])), size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=30, help="of each kind of request")
    seconds = parser.parse_args().seconds
    if not os.environ.get("DATABASE_URL"):
        sys.exit("DATABASE_URL must name a PostgreSQL server.")
    with served() as (port, headers):
        from audit_app.sealing.batches import seal_events

        def decision(client: HTTPConnection) -> None:
            decide(client, headers)

        def whole(client: HTTPConnection) -> None:
            granted = decide(client, with_new_key(headers))
            route = f"{AGENT}/requests/{json.loads(granted)['request_id']}/executions"
            send(client, route, '{"status": "succeeded"}', headers)

        load(port, whole, CLIENTS, 2)
        print("| Request | Made | Server, ms | PostgreSQL, ms | Stored, kB |\n|---|--:|--:|--:|--:|")
        for name, call in (("A decision", decision), ("…with an Idempotency-Key, and its report", whole)):
            before = spent()
            made = len(load(port, call, CLIENTS, seconds)[0])
            seal_events()
            server, database, size = ((now - then) / made for now, then in zip(spent(), before, strict=True))
            print(f"| {name} | {made:,} | {1000 * server:.1f} | {1000 * database:.1f} | {size / 1000:.1f} |")


if __name__ == "__main__":
    main()

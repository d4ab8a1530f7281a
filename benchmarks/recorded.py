"""Recorded retail conversations, sent call by call through the guard to a server with the retail example.

    python benchmarks/recorded.py
    DATABASE_URL=postgresql:///postgres python benchmarks/recorded.py

Each call carries the messages before it. Its lookups go to the demo shop, and its tool gives the
recorded result.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles
from uuid import uuid4

from decisions import DATA
from serving import served, servers_seconds

from console.client import Client, Guard
from rules_app import engine
from rules_app.examples import RETAIL, start_shop


def play(client: Client, messages: list[dict]) -> Iterator[tuple[str, float]]:
    """Each tool call's status and seconds."""
    results = {one["tool_call_id"]: one["content"] for one in messages if one["role"] == "tool"}
    conversation_id = str(uuid4())
    for place, message in enumerate(messages):
        for call in message.get("tool_calls") or ():
            guard = Guard(client, {call["function"]["name"]: lambda *, _of=call["id"], **_: results[_of]})
            started = time.perf_counter()
            (told,) = guard.run([call], messages[: place + 1], conversation_id=conversation_id)
            yield json.loads(told["content"])["status"], time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    folder = parser.parse_args().data
    lines = (folder / "conversations/retail-gpt-4.1.jsonl").read_bytes().splitlines()
    shop = RETAIL.make_shop(json.loads((folder / "retail/db.json").read_bytes()))
    with served(engine.load(RETAIL.rulebook)) as (port, headers), start_shop(shop) as server:
        from rules_app.integrations.connections.services import point_connection

        point_connection(actor="benchmark", name=RETAIL.connection, base_url=server.url)
        key, times = headers["Authorization"].removeprefix("Bearer "), defaultdict(list)
        with Client(f"http://127.0.0.1:{port}", "bench", key) as client:
            list(play(client, json.loads(lines[0])["messages"]))
            before = servers_seconds()
            for line in lines[1:]:
                for status, seconds in play(client, json.loads(line)["messages"]):
                    times[status].append(1000 * seconds)
            spent = 1000 * (servers_seconds() - before) / sum(map(len, times.values()))
    print("| What the model is told | Calls | Median, ms | p90, ms |\n|---|--:|--:|--:|")
    for status, taken in sorted(times.items(), key=lambda pair: -len(pair[1])):
        slow = quantiles(taken, n=10, method="inclusive")[-1] if len(taken) > 1 else taken[0]
        print(f"| `{status}` | {len(taken)} | {median(taken):.1f} | {slow:.1f} |")
    print(f"\nThe server's processor time is {spent:.1f} ms a call.")


if __name__ == "__main__":
    main()

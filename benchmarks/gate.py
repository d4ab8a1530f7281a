"""The logged gate beside a Django project whose one DRF view inserts one row, each under granian.

    python benchmarks/gate.py
    DATABASE_URL=postgresql:///postgres python benchmarks/gate.py

It makes a database of its own. It exits 1 if, with an Idempotency-Key and 32 clients, the gate has less than
half the bare view's throughput.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles
from uuid import uuid4

from serving import body, decide, load, send, served, servers_seconds, start, with_new_key

from console.client import Client, Guard

TARGET, MANY = 0.5, 32
# The bare view is faster with two threads than with many, on either database.
BARE_THREADS = 2
BARE, KEYED = "Bare view", "A decision, with an Idempotency-Key"
BARE_VIEW = Path(__file__).resolve().parents[2] / "shared/tools/bare_view.py"
# The amount is given ten messages before the call.
MESSAGES = [
    {"role": role, "content": f"{words} That was parcel {1000 + number}, which left the depot on Monday."}
    for number in range(50)
    for role, words in (
        ("assistant", "I am sorry to hear it."),
        ("user", "I would like a voucher for 20." if number == 45 else "It still has not arrived."),
    )
]

Work = tuple[int, Callable[[HTTPConnection], object]]


def send_voucher(customer_id: str, amount: int) -> str:
    return "Sent."


def guarded(client: Client) -> Callable[[HTTPConnection], None]:
    """The guard's whole work on one tool call: the decision, the tool and the report."""
    guard = Guard(client, [send_voucher])

    def run(_: HTTPConnection) -> None:
        name = str(uuid4())
        function = {"name": "send_voucher", "arguments": json.dumps({"amount": 20})}
        calls = [{"id": "call", "type": "function", "function": function}]
        (told,) = guard.run(calls, MESSAGES[90:92], conversation_id=name, context={"customer_id": name})
        assert json.loads(told["content"])["status"] == "succeeded", told

    return run


def compare(works: dict[str, Work], clients: int, options: argparse.Namespace) -> float:
    """Prints a row for each kind of work, and gives the keyed decision's ratio. They take turns."""
    times = {name: list[float]() for name in works}
    elapsed, spent = dict.fromkeys(works, 0.0), dict.fromkeys(works, 0.0)
    for _ in range(options.rounds):
        for name, work in works.items():
            before = servers_seconds()
            taken, seconds = load(*work, clients, options.seconds)
            times[name] += taken
            elapsed[name] += seconds
            spent[name] += servers_seconds() - before
    rates = {name: len(times[name]) / elapsed[name] for name in works}
    for name, taken in times.items():
        cuts = quantiles(taken, n=100)
        rate = f"{rates[name]:,.0f} | {rates[name] / rates[BARE]:.2f}×"
        delays = f"{1000 * cuts[49]:.1f} | {1000 * cuts[98]:,.0f} | {1000 * spent[name] / len(taken):.2f}"
        print(f"| {clients} | {name} | {rate} | {delays} |", flush=True)
    return rates[KEYED] / rates[BARE]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=3, help="of each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--bare", type=Path, default=BARE_VIEW, help="the bare view's file")
    parser.add_argument("--workers", type=int, default=1, help="the gate's processes; the bare view has one")
    parser.add_argument("--brief", action="store_true", help="time only the decision with a key")
    options = parser.parse_args()
    if not options.bare.is_file():
        sys.exit(f"There is no bare view at {options.bare}. Name its file with --bare.")
    with served(workers=options.workers) as (port, headers), ExitStack() as stack:
        database = f"{os.environ['INTERLOCK_HOME']}/bare.sqlite3"
        bare = start(
            stack, "bare:application", BARE_THREADS, BARE_VIEW=str(options.bare.resolve()), BARE_DB=database
        )
        key = headers["Authorization"].removeprefix("Bearer ")
        client = stack.enter_context(Client(f"http://127.0.0.1:{port}", "bench", key))
        works: dict[str, Work] = {
            BARE: (bare, lambda to: send(to, "/", body(), with_new_key(headers))),
            KEYED: (port, lambda to: decide(to, with_new_key(headers))),
        }
        if not options.brief:
            works |= {
                "…with no key": (port, lambda to: decide(to, headers)),
                "…with a key and 100 messages": (
                    port,
                    lambda to: decide(to, with_new_key(headers), messages=MESSAGES),
                ),
                "The guard: decide, run, report": (port, guarded(client)),
            }
        for work in works.values():
            load(*work, 4, 1)
        print("| Clients | Work | A second | Ratio | p50, ms | p99, ms | Server's processor, ms |")
        print("|--:|---|--:|--:|--:|--:|--:|")
        compare(works, 1, options)
        return int(compare(works, MANY, options) < TARGET)


if __name__ == "__main__":
    sys.exit(main())

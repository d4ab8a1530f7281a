"""The rates of sealing and verifying, verify's memory, and what sealing costs a decision.

    python benchmarks/sealing.py
    DATABASE_URL=postgresql:///postgres python benchmarks/sealing.py

It makes a database of its own, and exits 1 if verify's time for an event, or its memory, grows by half.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack
from statistics import median, quantiles
from typing import Any, NamedTuple
from uuid import uuid4

from django.db import transaction
from django.utils import timezone
from filling import open_database
from processor import peak_megabytes

from console.startup.database import prepare
from rules_app import engine
from rules_app.examples import REFUND_DESK, start_shop

LIMIT = 1.5
OTHERS = ProcessPoolExecutor(1, max_tasks_per_child=1)


class Run(NamedTuple):
    events: int
    seconds: float
    processor_seconds: float
    megabytes: float


def measured(command: str) -> Run:
    """What `interlock audit seal` or `verify` does after its start-up. The peak is Linux's."""
    prepare()
    from audit_app.sealing.batches import seal_events
    from audit_app.sealing.verification import verify_record

    clock, processor = time.perf_counter(), time.process_time()
    result = seal_events() if command == "seal" else verify_record(actor="benchmark")
    seconds = time.perf_counter() - clock, time.process_time() - processor
    assert not (result.refusals if hasattr(result, "refusals") else result.problems)
    return Run(result.events, *seconds, peak_megabytes())


def in_a_new_process(command: str) -> Future[Run]:
    return OTHERS.submit(measured, command)


def decider(shop_url: str) -> Callable[[], float]:
    """Each call takes a refund through the gate, with its lookup, and gives the milliseconds."""
    from rules_app.authoring.review.publication import load_rulebook
    from rules_app.gate import decisions
    from rules_app.gate.screen import Proposal
    from rules_app.integrations.connections.services import point_connection

    point_connection(actor="benchmark", name=REFUND_DESK.connection, base_url=shop_url)
    rulebook = engine.load(REFUND_DESK.rulebook)
    version = load_rulebook(slug="desk", rulebook=rulebook, actor="benchmark", origin="example", publish=True)

    def decide() -> float:
        call = decisions.Call(version.agent, "benchmark", uuid4(), str(uuid4()), {"customer_id": "c1"})
        started = time.perf_counter()
        answer = decisions.decide_call(call, Proposal("refund", {"order_id": "A1001"}))
        assert answer["status"] == "awaiting_confirmation"
        return 1000 * (time.perf_counter() - started)

    return decide


def add_events(count: int) -> None:
    """Copies of a real decision, each with its own request id, salt, MAC and row of the index."""
    from audit_app.models import Event
    from audit_app.recording.events import fill
    from audit_app.search.summaries import note_step

    content: Any = json.loads(Event.objects.filter(kind="decision").earliest("pk").content)
    for start in range(0, count, 1000):
        events = (
            Event(kind="decision", agent="desk", version=1, request_id=uuid4())
            for _ in range(min(1000, count - start))
        )
        with transaction.atomic():
            for event in Event.objects.bulk_create([fill(one, content, timezone.now()) for one in events]):
                note_step(event, content)


def rates(sizes: list[int]) -> bool:
    from audit_app.models import Event

    verified = []
    print("| Events | Sealed a second | Verified a second | Verify, µs of processor an event | Peak MB |")
    print("|--:|--:|--:|--:|--:|")
    for size in sizes:
        add_events(size - Event.objects.count())
        seal, verify = (in_a_new_process(command).result() for command in ("seal", "verify"))
        assert verify.events == size
        verified.append((each := 1e6 * verify.processor_seconds / size, verify.megabytes))
        print(
            f"| {size:,} | {seal.events / seal.seconds:,.0f} | {size / verify.seconds:,.0f} "
            f"| {each:.0f} | {verify.megabytes:.0f} |",
            flush=True,
        )
    return all(large <= LIMIT * small for small, large in zip(verified[0], verified[-1], strict=True))


def decisions_beside_sealing(decide: Callable[[], float], backlog: int, rounds: int) -> None:
    """A process that only spins stands in for the sealer, so that both leave as much of the processor."""
    from audit_app.models.seals import Batch

    sealing: list[float] = []
    spinning: list[float] = []
    for _ in range(rounds):
        add_events(backlog)
        batches, sealer = Batch.objects.count(), in_a_new_process("seal")
        while not sealer.done() and Batch.objects.count() == batches:
            time.sleep(0.02)
        while not sealer.done():
            sealing.append(decide())
        assert sealer.result().events >= backlog
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
            try:
                spinning += [decide() for _ in range(len(sealing) - len(spinning))]
            finally:
                spinner.kill()
    print(
        "\n| A decision beside | Decisions | Median, ms | 99th percentile | Slowest |\n|---|--:|--:|--:|--:|"
    )
    for name, times in (("a spinning process", spinning), ("the sealer", sealing)):
        high = quantiles(times, n=100, method="inclusive")[-1]
        print(f"| {name} | {len(times):,} | {median(times):.1f} | {high:.0f} | {max(times):.0f} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--backlog", type=int, default=10_000, help="events sealed in each round")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with ExitStack() as stack:
        os.environ["INTERLOCK_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        if os.environ.get("DATABASE_URL"):
            stack.enter_context(open_database("interlock_sealing"))
        prepare()
        decide = decider(stack.enter_context(start_shop(REFUND_DESK.make_shop())).url)
        decide()
        flat = rates(sorted(given.events))
        decisions_beside_sealing(decide, given.backlog, given.rounds)
    return int(not flat)


if __name__ == "__main__":
    sys.exit(main())

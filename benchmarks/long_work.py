"""What the work that reads a whole trail costs at two sizes: its time for each request, and its memory.

    DATABASE_URL=postgresql:///postgres python benchmarks/long_work.py
    DATABASE_URL=postgresql:///postgres python benchmarks/long_work.py --work seal verify

PostgreSQL must run on this Linux machine. It exits 1 if a time for each request, or a peak, grows by half.
"""

import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from pathlib import Path
from typing import Any

from filling import AGENT, CUSTOMER, arguments, multiply, size, trail
from processor import backend_of_connection, clocks, peak_megabytes, signed_in

from console.startup.database import prepare
from rules_app import engine

LIMIT = 1.5
THRESHOLD = 200


def seal() -> None:
    from audit_app.sealing.batches import seal_events

    assert not seal_events().refusals


def verify() -> None:
    from audit_app.sealing.verification import verify_record

    result = verify_record(actor="benchmark")
    assert result.events and not result.problems


def backtest() -> None:
    """The job, on a draft that lowers a threshold. SQL must count the same changes."""
    from audit_app.models import RequestSummary
    from rules_app.authoring.replay.backtests import backtest_some, start_backtest
    from rules_app.authoring.versions.drafts import store_draft
    from rules_app.store.versions import rulebook_of

    agent = _agent()
    document = deepcopy(rulebook_of(agent.live).document)
    document["rules"][3]["when"]["total"] = {"gt": THRESHOLD}
    draft = store_draft(agent=agent, rulebook=engine.build(document), actor="benchmark", origin="example")
    job = start_backtest(version=draft, actor="benchmark", days=None)
    while backtest_some(str(job.pk)) is not None:
        pass
    job.refresh_from_db()
    real = RequestSummary.objects.exclude(status="dry_run")
    changed = real.filter(rule="R5", outcome="hold", largest__gt=THRESHOLD).count()
    assert job.done == real.count()
    assert list(job.groups.filter(result="different").values_list("count", flat=True)) == [changed]


def export() -> None:
    from audit_app.models import RequestSummary

    response: Any = signed_in().get("/audit/requests.csv")
    assert sum(part.count(b"\r\n") for part in response.streaming_content) > RequestSummary.objects.count()


def bundle() -> None:
    from audit_app.sealing.export import export_bundle
    from audit_app.sealing.walk import EventFilter

    assert not any(line.startswith(b'{"type":"finding"') for line in export_bundle(EventFilter()))


def backup() -> None:
    from console.operations.backups import write_backup

    with tempfile.TemporaryDirectory() as folder:
        write_backup(Path(folder, "backup.zip"))


def preview() -> None:
    """What an erasure does before it is confirmed, for a customer of the newest copy."""
    from audit_app.models import RequestSummary
    from rules_app.oversight.privacy.erasures import look_for

    copies = RequestSummary.objects.filter(customer__startswith=CUSTOMER[:8]).order_by("-customer")
    look_for(actor="benchmark", agents=[_agent()], customer=copies.values_list("customer", flat=True)[0])
    assert _finish_erasure().report["requests"]


def erase() -> None:
    from rules_app.models import Erasure
    from rules_app.oversight.privacy.erasures import confirm

    confirm(actor="benchmark", erasures=Erasure.objects.filter(status=Erasure.Status.WAITING))
    assert _finish_erasure().status == Erasure.Status.DONE


def _finish_erasure() -> Any:
    from rules_app.models import Erasure
    from rules_app.oversight.privacy.erasures import work_on

    while work_on(str(Erasure.objects.latest("pk").pk)) == 0:
        pass
    return Erasure.objects.latest("pk")


def _agent() -> Any:
    from rules_app.models import Agent

    return Agent.objects.get(slug=AGENT)


WORK: dict[str, Callable[[], None]] = {
    work.__name__: work for work in (seal, verify, backtest, export, bundle, backup, preview, erase)
}


def measured(name: str) -> tuple[float, float]:
    """Seconds of processor time, and megabytes."""
    prepare()
    backend = backend_of_connection()
    before, _ = clocks(backend)
    WORK[name]()
    return clocks(backend)[0] - before, peak_megabytes()


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--requests", type=size, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--work", choices=WORK, nargs="+", default=list(WORK))
    given = parser.parse_args()
    costs: dict[str, list[tuple[float, float]]] = {name: [] for name in given.work}
    with trail(given.database, given.keep), ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        print("| Work | Requests | Seconds | µs a request | Peak MB |\n|---|--:|--:|--:|--:|")
        for requests in sorted(given.requests):
            multiply(requests)
            for name, sizes in costs.items():
                seconds, megabytes = fresh.submit(measured, name).result()
                sizes.append((each := 1e6 * seconds / requests, megabytes))
                print(f"| {name} | {requests:,} | {seconds:.0f} | {each:.0f} | {megabytes:.0f} |", flush=True)
    pairs = (pair for sizes in costs.values() for pair in zip(sizes[0], sizes[-1], strict=True))
    return int(any(large > LIMIT * small for small, large in pairs))


if __name__ == "__main__":
    sys.exit(main())

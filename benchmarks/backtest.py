"""A backtest's rate and memory at two sizes. It exits 1 if its time a request, or its memory, grows by half.

DATABASE_URL=postgresql:///postgres python benchmarks/backtest.py
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from filling import AGENT, arguments, multiply, size, trail

from console.startup.database import prepare
from rules_app import engine

LIMIT = 1.5
THRESHOLD = 200


class Run(NamedTuple):
    requests: int
    changed: int
    seconds: float
    processor_seconds: float
    megabytes: float


def measured() -> Run:
    """The job, on a draft that lowers a threshold. SQL must count the same changes. The peak is Linux's."""
    prepare()
    from audit_app.models import RequestSummary
    from rules_app.authoring.replay.backtests import backtest_some, start_backtest
    from rules_app.authoring.versions.drafts import store_draft
    from rules_app.models import Agent
    from rules_app.store.versions import rulebook_of

    agent = Agent.objects.get(slug=AGENT)
    assert agent.live
    document = deepcopy(rulebook_of(agent.live).document)
    document["rules"][3]["when"]["total"] = {"gt": THRESHOLD}
    draft = store_draft(agent=agent, rulebook=engine.build(document), actor="benchmark", origin="example")
    clock, processor = time.perf_counter(), time.process_time()
    backtest = start_backtest(version=draft, actor="benchmark", days=None)
    while backtest_some(str(backtest.pk)) is not None:
        pass
    seconds = time.perf_counter() - clock, time.process_time() - processor
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]

    backtest.refresh_from_db()
    real = RequestSummary.objects.exclude(status="dry_run")
    changed = real.filter(rule="R5", outcome="hold", largest__gt=THRESHOLD).count()
    assert backtest.done == real.count()
    assert list(backtest.groups.values_list("result", "count")) == [("different", changed)]
    return Run(backtest.done, changed, *seconds, int(peak) / 1024)


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--requests", type=size, nargs="+", default=[10_000, 100_000])
    parser.set_defaults(database="interlock_backtest")
    given, costs = parser.parse_args(), []
    with trail(given.database, given.keep), ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        print(
            "| Requests | Changed | A second | µs of processor a request | Peak MB |\n|--:|--:|--:|--:|--:|"
        )
        for requests in sorted(given.requests):
            multiply(requests)
            run = fresh.submit(measured).result()
            costs.append((each := 1e6 * run.processor_seconds / run.requests, run.megabytes))
            print(
                f"| {run.requests:,} | {run.changed:,} | {run.requests / run.seconds:,.0f} "
                f"| {each:.0f} | {run.megabytes:.0f} |",
                flush=True,
            )
    return int(any(large > LIMIT * small for small, large in zip(costs[0], costs[-1], strict=True)))


if __name__ == "__main__":
    sys.exit(main())

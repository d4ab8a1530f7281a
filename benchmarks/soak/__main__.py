"""Run the soak test on loopback, with its own database. If a check fails, it keeps the logs and exits 1.

python -m benchmarks.soak postgresql
python -m benchmarks.soak sqlite
"""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from .calls import Caller, Journal
from .deployment import Deployment, deployed
from .faults import KILLS, OUTAGES
from .load import Load
from .staff import Staff

# How many calls to answer, then the faults of the first and second parts. Inapplicable faults are skipped.
FULL = (20_000, 2 * KILLS + OUTAGES, OUTAGES)
SHORT = (
    400,
    ["SIGKILL to a server", "SIGKILL to a worker"],
    ["PostgreSQL crashes", "Redis is killed", "the disk is full"],
)


def soak(site: Deployment, seed: int, short: bool) -> bool:
    from django.db import connection

    from . import checks, recovery, report

    # If this connection stayed open, a restarted server would not have to recover SQLite's log.
    connection.close()
    journal, began = Journal(), time.monotonic()
    caller = Caller([server.port for server in site.of_role("server")], site.key, journal)
    staff = Staff(caller, site.shop, site.cookies)
    load = Load(site, caller, staff, seed)
    load.run(*(SHORT if short else FULL))
    ended = time.monotonic()
    recovery.finish_open_requests(staff)
    if site.disk:
        print(f"The disk was filled by way of {site.disk.kind}.")
    print(
        f"The load took {ended - began:.0f} s, and finishing open requests {time.monotonic() - ended:.0f} s."
    )
    trail, effects = checks.read_trail(), site.shop.effects
    problems = {
        "no answered request is missing from the trail": list(checks.missing(journal, trail)),
        "no effect ran twice, or without its decision and requirements": list(
            checks.wrong_effects(effects, journal, trail)
        ),
        "no request is stuck": checks.stuck(),
        "every answered request can be found": list(checks.unfindable(journal, trail)),
        "every answer is sensible": list(checks.bad_answers(journal)),
        "every process recovered by itself": recovery.not_recovered(site),
        "audit verify passes": list(checks.unverified(site.install)),
    }
    if not short:
        problems["memory is flat"] = load.memory.growing()
    report.print_figures(load, journal, effects, trail)
    report.print_verdicts(problems)
    return not any(problems.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", choices=("postgresql", "sqlite"))
    parser.add_argument("--seed", type=int, default=1, help="of the visits and the order of the faults")
    parser.add_argument("--short", action="store_true", help="run a few faults, and skip the memory check")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))
    directory = Path(tempfile.mkdtemp(prefix="interlock-soak-"))
    print(f"The logs are in {directory}", flush=True)
    with deployed(options.database, directory, options.seed) as site:
        passed = soak(site, options.seed, options.short)
    if passed:
        shutil.rmtree(directory)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())

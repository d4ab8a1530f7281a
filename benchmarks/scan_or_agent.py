"""The same items and model through a scan and through an agent, several times each.

    OPENAI_BASE_URL=... OPENAI_API_KEY=... INTERLOCK_MODEL=... python benchmarks/scan_or_agent.py

It uses the example "Who waits for my reply?" and its model-labelled chats, unless `--items` names others.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from console.startup.database import prepare
from rules_app import engine
from rules_app.examples import waiting


def work_until(is_over) -> None:
    from rules_app.models import Job
    from rules_app.worker.runner import run_job

    while not is_over():
        for job_id in Job.objects.filter(kind__in=("scan", "run", "contest")).values_list("pk", flat=True):
            run_job(job_id)
        time.sleep(0.05)


def compare(items: Path, times: int) -> int:
    from rules_app.assistants.comparisons.figures import summary
    from rules_app.assistants.comparisons.rounds import start_comparison
    from rules_app.assistants.scans.services import start_scan
    from rules_app.assistants.scans.uploads import Reader
    from rules_app.authoring.review.publication import load_rulebook
    from rules_app.models import Agent, Scan, ScanComparison

    rulebook = engine.load(waiting.RULEBOOK)
    load_rulebook(slug="waiting", rulebook=rulebook, actor="benchmark", origin="a benchmark", publish=True)
    with items.open("rb") as file:
        batch = Reader("UTC").add_files([(items.name, file)])
    scan = start_scan(agent=Agent.objects.get(), actor="benchmark", batch=batch)
    work_until(Scan.objects.exclude(status__in=Scan.OPEN).exists)
    start_comparison(scan=scan, actor="benchmark", times=times)
    work_until(ScanComparison.objects.exclude(ended_at=None).exists)
    comparison = ScanComparison.objects.get()
    print(f"{scan.total} items, {times} times each\n\n| | Scan | Agent |\n|---|--:|--:|")
    for label, sides in summary(comparison.rounds):
        print(f"| {label} | {' | '.join(sides)} |")
    print(
        "", *(f"{one['way']}: {one.get('figures', {}).get('ending')}" for one in comparison.rounds), sep="\n"
    )
    print(comparison.note)
    return int(bool(comparison.note))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--items", type=Path, default=waiting.CHATS)
    parser.add_argument("--times", type=int, default=3)
    parser.add_argument("--output-tokens", type=int, help="of one answer")
    asked = parser.parse_args()
    if asked.output_tokens:
        options = json.loads(os.environ.get("INTERLOCK_MODEL_OPTIONS") or "{}")
        os.environ["INTERLOCK_MODEL_OPTIONS"] = json.dumps(options | {"token_cap": asked.output_tokens})
    if not os.environ.get("INTERLOCK_MODEL"):
        parser.error("it needs a model: set INTERLOCK_MODEL")
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ["INTERLOCK_HOME"] = home
        prepare()
        return compare(asked.items, asked.times)


if __name__ == "__main__":
    sys.exit(main())

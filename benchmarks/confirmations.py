"""Judge CLINC150's answers as if a confirmation were waiting, and print a Markdown table.

python benchmarks/confirmations.py [--data ../shared/data/intents]

Exits 1 if any row that is not labelled `yes` confirms.
"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

from rules_app.language.consent.yes_or_no import judge

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "intents"
LABELS = ("yes", "no", "maybe", "out_of_scope")
VERDICTS = ("yes", "no", "other")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    path = parser.parse_args().data / "clinc.jsonl"
    if not path.exists():
        print(f"Skipped: {path} is absent.")
        return 0
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    counts: Counter[tuple[str, str]] = Counter((row["label"], judge(row["text"])) for row in rows)
    print("| Label | Rows | Confirms | Declines | Neither |\n|---|--:|--:|--:|--:|")
    for label in LABELS:
        cells = [counts[label, verdict] for verdict in VERDICTS]
        print(f"| `{label}` | {sum(cells)} | {' | '.join(map(str, cells))} |")
    return int(any(counts[label, "yes"] for label in LABELS if label != "yes"))


if __name__ == "__main__":
    sys.exit(main())

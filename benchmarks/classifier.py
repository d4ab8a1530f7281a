"""Measure the built-in understanding on Bitext's customer-support intents, and print a Markdown table.

python benchmarks/classifier.py [--data ../shared/data/intents]

Exits 1 if fewer than 95% of the `check` rows get the right intent.
"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from statistics import median
from time import perf_counter

from rules_app import engine
from rules_app.language import Dialogue, Understanding, understand

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "intents"
TARGET = 0.95

Row = dict[str, str]


def read_rows(path: Path) -> list[Row]:
    if not path.exists():
        print(f"Skipped: {path} is absent.")
        sys.exit(0)
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def make_rulebook(rows: list[Row]) -> engine.Rulebook:
    intents: dict[str, dict[str, list[str]]] = {}
    for row in rows:
        if row["split"] == "examples":
            intents.setdefault(row["intent"], {"examples": []})["examples"].append(row["text"])
    return engine.build({"intents": intents, "rules": [{"id": "R1", "action": "ACT_HANDOFF"}]})


def hear(rulebook: engine.Rulebook, text: str) -> tuple[Understanding, float]:
    started = perf_counter()
    return understand(rulebook, text, Dialogue(), None), perf_counter() - started


def share(marks: list[bool]) -> str:
    return f"{sum(marks)} of {len(marks)} ({sum(marks) / len(marks):.1%})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    folder = parser.parse_args().data
    rows = read_rows(folder / "bitext.jsonl")
    strays = [row["text"] for row in read_rows(folder / "clinc.jsonl") if row["label"] == "out_of_scope"]
    rulebook = make_rulebook(rows)
    threshold = rulebook.catalog.settings.confidence_threshold
    _, first = hear(rulebook, "hello")
    heard = [(row["intent"], *hear(rulebook, row["text"])) for row in rows if row["split"] == "check"]
    right = [got.intent == label for label, got, _ in heard]
    sure = [got.confidence >= threshold for _, got, _ in heard]
    figures = {
        "Right intent": share(right),
        f"Right, with confidence of {threshold} or more": share(
            [a and b for a, b in zip(right, sure, strict=True)]
        ),
        "Wrong, with such confidence": share([b and not a for a, b in zip(right, sure, strict=True)]),
        "Out-of-scope messages with such confidence": share(
            [hear(rulebook, text)[0].confidence >= threshold for text in strays]
        ),
        "First message, with import and training": f"{first:.1f} s",
        "Later messages, median": f"{median(seconds for *_, seconds in heard) * 1000:.1f} ms",
    }
    print(
        "| Measure | Result |\n|---|--:|",
        *(f"| {name} | {value} |" for name, value in figures.items()),
        sep="\n",
    )
    confusions = Counter((label, got.intent) for label, got, _ in heard if got.intent != label)
    print(
        "",
        *(f"{count} × {label} taken for {got}" for (label, got), count in confusions.most_common(5)),
        sep="\n",
    )
    return int(sum(right) / len(right) < TARGET)


if __name__ == "__main__":
    sys.exit(main())

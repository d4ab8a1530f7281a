"""Times writing and reading a large table in each format, as multiples of the time to compile it.

The time to read includes compiling.

Run: python benchmarks/formats.py [RULES]
"""

import random
import sys
from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any

from rules_app import engine, formats

COLUMNS = 12


def table(size: int) -> dict[str, Any]:
    chance = random.Random(1)

    def cell(column: int) -> Any:
        return [f"v{chance.randrange(30)}", {"gt": chance.randrange(10**6) / 100}, True][column % 3]

    return {
        "rules": [
            {
                "id": f"R{number}",
                "name": f"Rule number {number}",
                "when": {f"field{column}": cell(column) for column in chance.sample(range(COLUMNS), 8)},
                "action": "ACT_SEND_MESSAGE",
                "params": {"content": f"Message {number}"},
            }
            for number in range(size)
        ]
    }


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = process_time()
    return work(), process_time() - start


def main(size: int) -> None:
    rulebook, compiling = timed(partial(engine.build, table(size)))
    print(f"{size:,} rules, 8 cells each. Compiling: {compiling:.1f} s of processor time.")
    for ending in ("json", "yaml", "csv", "xlsx"):
        exported, writing = timed(partial(formats.write, rulebook.document, ending))
        loaded, reading = timed(partial(formats.read, formats.Source(f"a.{ending}", exported.content)))
        assert loaded.document["rules"] == rulebook.document["rules"]
        megabytes = len(exported.content) / 1e6
        print(
            f"{ending}: {megabytes:.1f} MB, write {writing / compiling:.1f}x, read {reading / compiling:.1f}x"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)

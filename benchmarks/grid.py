"""What opening the grid and saving a cell cost at 10,000 rules and at 80.

    python benchmarks/grid.py
    DATABASE_URL=postgresql:///postgres python benchmarks/grid.py

It makes a database of its own, and exits 1 if opening or saving a cell costs more than three times as much.
The findings, which load afterwards, and saving a field, which checks every rule, are timed but not judged.
PostgreSQL must run on this Linux machine, as its processor time is read from /proc.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

from django.db import connection
from django.test import Client
from filling import open_database
from matching import as_rulebook, make_conditions

from console.startup import collect_garbage_less_often
from console.startup.database import prepare
from rules_app import engine

LIMIT = 3
FETCHED = {"HX-Request": "true"}
FEE = {"type": "number", "rows": [{"when": {"verified": True}, "value": 0}, {"value": 10}]}


def clocks() -> tuple[float, float]:
    """The processor time of this process with PostgreSQL's, and the time."""
    theirs = 0
    if connection.vendor == "postgresql":
        theirs = int(Path(f"/proc/{connection.connection.info.backend_pid}/schedstat").read_text().split()[0])
    return time.process_time() + theirs / 1e9, time.perf_counter()


class Author:
    """Makes the requests that the grid's page and script make, on a draft of `size` rules."""

    def __init__(self, size: int, user: Any) -> None:
        from rules_app.authoring.review.publication import load_rulebook
        from rules_app.authoring.versions.drafts import copy_version
        from rules_app.models import Agent

        self.size, self.random, slug = size, random.Random(size), f"rules-{size}"
        document = as_rulebook(make_conditions(size, self.random), ["order_id"])
        document["tables"] = {"fee": FEE}
        rulebook = engine.build(engine.parse_json(json.dumps(document)))
        load_rulebook(slug=slug, rulebook=rulebook, actor="benchmark", origin="a benchmark", publish=False)
        self.draft = copy_version(source=Agent.objects.get(slug=slug).versions.get(), user=user)
        self.user, self.client = user, Client(SERVER_NAME="localhost")
        self.client.force_login(user, "console.accounts.permissions.RoleBackend")
        self.costs: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)

    def open(self) -> None:
        assert self.client.get(self.draft.url("rules")).text.count('class="rule ') == 80

    def findings(self) -> None:
        assert 'id="tally"' in self.client.get(self.draft.url("findings"), headers=FETCHED).text

    def saving(self) -> Callable[[], None]:
        """Each save is of a new value, in another rule."""
        rule = self.draft.entries.get(section="rules", position=self.random.randrange(self.size))
        return self._saving("edit-rules", rule, "when:total", f"> {self.random.randrange(700)}.5")

    def saving_a_value(self) -> Callable[[], None]:
        from rules_app.authoring.editor.stored_rows import rows_in

        row = rows_in(self.draft.entries.get(section="tables"))[-1]
        return self._saving("edit-values", row, "value", f"{self.random.randrange(10, 700)}.5")

    def saving_a_field(self) -> Callable[[], None]:
        from rules_app.authoring.editor.entries import save_entry

        field = self.draft.entries.get(section="fields", name="total")
        data = field.data | {"label": f"Total {self.random.random()}"}

        def save() -> None:
            where = {"section": "fields", "name": field.name, "entry_id": field.pk}
            save_entry(version=self.draft, user=self.user, data=data, **where)

        return save

    def _saving(self, page: str, row: Any, column: str, text: str) -> Callable[[], None]:
        cell = {"operation": "set", "entry": row.pk, "token": row.token, "column": column}

        def save() -> None:
            answer = self.client.post(self.draft.url(page), cell | {"text": text}, headers=FETCHED)
            assert text.removeprefix("> ") in answer.json()["row"]
            assert "Draft" in self.client.get(self.draft.url("banner"), headers=FETCHED).text

        return save

    def timed(self, *steps: tuple[str, Callable[[], None]]) -> None:
        """Each step's label is given the time from the start of the first."""
        start = clocks()
        for label, step in steps:
            step()
            end = clocks()
            self.costs[label].append((end[0] - start[0], end[1] - start[1]))

    def medians(self, label: str) -> list[float]:
        return [1000 * median(kind) for kind in zip(*self.costs[label], strict=True)]

    def work(self) -> None:
        self.timed(("Saving a cell", self.saving()), ("…and its findings", self.findings))
        self.timed(("Opening the grid again", self.open), ("…and its kept findings", self.findings))
        self.timed(
            ("Saving a value table's cell", self.saving_a_value()), ("…and the findings", self.findings)
        )
        self.timed(("Saving a field", self.saving_a_field()), ("…and the findings after it", self.findings))
        self.saving()()
        self.timed(("Opening it first after an edit", self.open), ("…and its new findings", self.findings))


def compare(small: Author, large: Author, rounds: int) -> float:
    """The two take turns. Gives the worst ratio of processor time that is judged."""
    for author in (small, large):
        author.work()
        author.costs.clear()
    for _ in range(rounds):
        small.work()
        large.work()
    print(f"| Step | {small.size:,} rules, ms | {large.size:,}, ms | Ratio | Ratio by the clock |")
    print("|---|--:|--:|--:|--:|")
    ratios = {}
    for label in small.costs:
        few, many = small.medians(label), large.medians(label)
        ratios[label] = ratio = many[0] / few[0]
        print(f"| {label} | {few[0]:.0f} | {many[0]:,.0f} | {ratio:.1f}× | {many[1] / few[1]:.1f}× |")
    return max(ratio for label, ratio in ratios.items() if "findings" not in label and "field" not in label)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rules", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=15)
    given = parser.parse_args()
    with ExitStack() as stack:
        os.environ["INTERLOCK_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        if os.environ.get("DATABASE_URL"):
            stack.enter_context(open_database("interlock_grid"))
        collect_garbage_less_often()  # As in a server.
        prepare()
        from console.models import User

        user = User.objects.create_superuser("benchmark")
        return int(compare(Author(80, user), Author(given.rules, user), given.rounds) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())

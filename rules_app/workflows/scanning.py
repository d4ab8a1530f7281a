"""One scan from items to findings, with no database. It asks no gate: `job` does that around these steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from typing import Any

from rules_app import engine, language

from .items import Item
from .prompt import instructions_for, question_for
from .quotes import Finding, verify
from .selecting import choose, score_item


@dataclass(frozen=True)
class Result:
    """`read` are the items as the model was given them, and `calls` the requests to it."""

    findings: list[Finding] = field(default_factory=list)
    read: list[Item] = field(default_factory=list)
    calls: list[dict[str, Any]] = field(default_factory=list)
    failure: str = ""

    @property
    def requests(self) -> int:
        return len(self.calls)

    @property
    def tokens(self) -> dict[str, int]:
        kinds = ("input", "output", "reasoning")
        return {kind: sum(call[f"{kind}_tokens"] for call in self.calls) for kind in kinds}

    @property
    def waits(self) -> list[float]:
        """The seconds of each wait that a rate limit asked for."""
        return [
            call["waited"] for last, call in pairwise(self.calls) if last["problem"].endswith("status 429")
        ]


def scan_items(
    rulebook: engine.Rulebook, items: Sequence[Item], now: datetime, model: language.Model
) -> Result:
    """Select, extract and verify. `items` come from `items.settle`."""
    candidates = [score_item(rulebook, number, item, now) for number, item in enumerate(items, 1)]
    verdicts = choose(rulebook, candidates, now)
    chosen = [one for one, verdict in zip(candidates, verdicts, strict=True) if verdict == "selected"]
    if not chosen or not rulebook.scoring.kinds:
        return Result()
    read, blocks = {one.number: one.item for one in chosen}, [one.block for one in chosen]
    return extract(rulebook, instructions_for(rulebook, now), blocks, read, model)


def extract(
    rulebook: engine.Rulebook,
    instructions: str,
    blocks: Sequence[str],
    read: Mapping[int, Item],
    model: language.Model,
) -> Result:
    """`read` has the item of each block, by its number."""
    kinds, earlier = rulebook.scoring.kinds, len(model.attempts)
    outcome = model.ask(question_for(instructions, blocks, kinds))
    by_number, findings = {str(number): item for number, item in read.items()}, {}
    for claim in outcome.value or ():
        item = by_number.get(claim["item"])
        one = verify(
            Finding(item.id if item else None, claim["kind"], claim["quote"], claim["summary"]), item, kinds
        )
        findings[one.item, one.kind, one.quote] = one
    return Result(list(findings.values()), list(read.values()), model.attempts[earlier:], outcome.failure)

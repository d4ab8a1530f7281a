"""From the selected items to checked findings, with no database. `job` has asked the gate by then."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from rules_app import engine, language

from .items import Item
from .prompt import question_for
from .quotes import Finding, verify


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

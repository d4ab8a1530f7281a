"""Asks the model for findings in the selected items, and verifies them. It uses no database.

The caller must already have the gate's permission.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from rules_app import engine, language
from rules_app.language.llm.completions import SMALLEST_WINDOW
from rules_app.language.llm.model import prompt_cut

from .items import Item
from .prompt import estimate_tokens, question_for
from .quotes import Finding, verify

# A longer prompt may not fit in the default context window of a small model server.
_SURELY_READ = 4096


@dataclass(frozen=True)
class Result:
    """What an extraction found. `read` are the items as they were sent, and `calls` the model requests.

    `is_unsure` means that the prompt was long, and the provider did not say how much of it was read.
    """

    findings: list[Finding] = field(default_factory=list)
    read: list[Item] = field(default_factory=list)
    calls: list[dict[str, Any]] = field(default_factory=list)
    failure: str = ""
    is_unsure: bool = False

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
        return [call["waited"] for last, call in pairwise(self.calls) if "status 429" in last["problem"]]


def extract(
    rulebook: engine.Rulebook,
    instructions: str,
    blocks: Sequence[str],
    read: Mapping[int, Item],
    model: language.Model,
) -> Result:
    """Makes the model call. `read` maps each block's number to its item."""
    kinds, earlier = rulebook.scoring.kinds, len(model.attempts)
    outcome = model.ask(question_for(instructions, blocks, kinds))
    calls, prompt = model.attempts[earlier:], instructions + "".join(blocks)
    is_long = not outcome.failure and estimate_tokens(prompt) > _SURELY_READ
    counted = calls[-1]["input_tokens"] if calls else 0
    if is_long and 0 < counted < SMALLEST_WINDOW:
        # Other callers ignore so low a count as faulty. Here a cut prompt would look like "nothing to find".
        return Result([], list(read.values()), calls, prompt_cut(len(prompt), counted))
    by_number, findings = {str(number): item for number, item in read.items()}, {}
    for claim in outcome.value or ():
        item = by_number.get(claim["item"])
        finding = verify(
            Finding(item.id if item else None, claim["kind"], claim["quote"], claim["summary"]), item, kinds
        )
        findings[finding.item, finding.kind, finding.quote] = finding
    return Result(
        list(findings.values()), list(read.values()), calls, outcome.failure, is_long and not counted
    )

"""From the selected items to checked findings, with no database. `job` has asked the gate by then."""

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

# A prompt of more tokens than this may not fit the context that a small server gives a model by default.
_SURELY_READ = 4096


@dataclass(frozen=True)
class Result:
    """`read` are the items as the model was given them, and `calls` the requests to it.

    `is_unsure`: the prompt was long, and the provider did not say how much of it was read.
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
    calls, prompt = model.attempts[earlier:], instructions + "".join(blocks)
    is_long = not outcome.failure and estimate_tokens(prompt) > _SURELY_READ
    counted = calls[-1]["input_tokens"] if calls else 0
    if is_long and 0 < counted < SMALLEST_WINDOW:
        # Elsewhere such a count is taken for a faulty one. Here no findings would read as an all-clear.
        return Result([], list(read.values()), calls, prompt_cut(len(prompt), counted))
    by_number, findings = {str(number): item for number, item in read.items()}, {}
    for claim in outcome.value or ():
        item = by_number.get(claim["item"])
        one = verify(
            Finding(item.id if item else None, claim["kind"], claim["quote"], claim["summary"]), item, kinds
        )
        findings[one.item, one.kind, one.quote] = one
    return Result(
        list(findings.values()), list(read.values()), calls, outcome.failure, is_long and not counted
    )

"""The result of analysing a rulebook."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ..evaluate.scenarios import ScenarioResult
from .phrases import Condition

Severity = Literal["error", "warning", "note"]
Shape = Literal["conflict", "guard", "exception", "wording"]

_KEYS = ("kind", "severity", "blocks", "rules", "example", "message", "advice")
_OCCASIONAL_KEYS = ("subject", "catch_all", "table", "rows")
_KEYS_OF_KIND = {
    "gap": ("when",),
    "table_gap": ("when",),
    "overlap": ("relation", "shape", "involves_effect", "intended", "lapsed", "stamp"),
}

SIMPLIFY = (
    "Give the analysis a larger budget, or simplify the table by combining related columns into one field."
)


@dataclass(frozen=True)
class Finding:
    """One result of analysis. An error blocks publishing, a warning needs a look, a note is normal.

    `case` has the conditions under which it happens. The `message` then has them in its second line, so a
    page shows either the message, or the `headline`, the case and the `details`. A finding inside a value
    table names the `table`, and the ids of its `rows` that are concerned, the one at fault first.
    """

    kind: str
    severity: Severity
    message: str
    advice: str
    rules: list[str] = field(default_factory=list)
    example: dict[str, Any] | None = None
    subject: str | None = None
    when: dict[str, Any] | None = None
    relation: Literal["exception", "conflict"] | None = None
    shape: Shape | None = None
    involves_effect: bool = False
    intended: str | None = None
    lapsed: bool = False
    stamp: str | None = None
    catch_all: str | None = None
    case: list[Condition] = field(default_factory=list)
    table: str | None = None
    rows: list[str] = field(default_factory=list)

    @property
    def headline(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def details(self) -> list[str]:
        """The lines of the message after the headline and the case."""
        return self.message.split("\n")[1 + bool(self.case) :]

    @property
    def blocks(self) -> bool:
        return self.severity == "error"

    def to_data(self) -> dict[str, Any]:
        occasional = [key for key in _OCCASIONAL_KEYS if getattr(self, key)]
        return {key: getattr(self, key) for key in (*_KEYS, *occasional, *_KEYS_OF_KIND.get(self.kind, ()))}


@dataclass(frozen=True)
class Analysis:
    """All that analysis found. `unreached` are the rules that fire in no scenario.

    `omitted` counts, by kind, the findings that were left off. It is an upper bound for overlaps, and a lower
    bound for gaps. `rests_on` has, for a proved invariant, the fields of its conditions that an expression
    gives, each with its label.
    """

    findings: list[Finding]
    proved: list[str]
    scenarios: list[ScenarioResult]
    unreached: list[str]
    omitted: dict[str, int]
    rests_on: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def proofs(self) -> list[tuple[str, list[str]]]:
        """Each proved invariant, with the labels of the fields whose expressions it rests on."""
        return [(label, list(self.rests_on.get(label, {}).values())) for label in self.proved]

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocks]

    def to_data(self) -> dict[str, Any]:
        return {
            "findings": [finding.to_data() for finding in self.findings],
            "proved": self.proved,
            "scenarios": [
                {"name": result.scenario.label, "passed": result.passed} for result in self.scenarios
            ],
            "unreached": self.unreached,
            "omitted": self.omitted,
            "rests_on": {label: list(names) for label, names in self.rests_on.items()},
        }

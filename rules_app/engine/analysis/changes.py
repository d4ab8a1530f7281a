"""The result of a diff."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal

from .phrases import Condition, when

_WORDING = ("summary", "case", "detail")


@dataclass(frozen=True)
class Change:
    """One difference between two versions.

    For the kinds `behaviour` and `fallback`, `before` and `after` are what happens on `example`. If the
    example has a field that only one version declares, `example_before` and `example_after` are valid for
    each version. For the kind `catalog`, they are the old and new setting of `subject`, and there is no
    `when` or example. For the kind `table`, they are the values of a value table wherever `when` holds.

    If it has a `summary`, the message is that, then the conditions of its `case`, then a `detail`. The case
    leaves out the conditions of `when` that say nothing.

    A `cosmetic` change is a rename that nobody outside the rulebook can see.
    """

    kind: Literal["behaviour", "fallback", "table", "catalog"]
    message: str
    loosens: bool
    rules: list[str]
    before: Any
    after: Any
    when: dict[str, Any] | None = None
    example: dict[str, Any] | None = None
    example_before: dict[str, Any] | None = None
    example_after: dict[str, Any] | None = None
    subject: str | None = None
    cosmetic: bool = False
    summary: str = ""
    case: list[Condition] = field(default_factory=list)
    detail: str = ""

    def worded(self, summary: str, case: list[Condition], detail: str) -> "Change":
        message = f"{summary}{f' {when(case)}' if case else ''}. {detail}".strip()
        return replace(self, message=message, summary=summary, case=case, detail=detail)

    def to_data(self) -> dict[str, Any]:
        data = {part.name: getattr(self, part.name) for part in fields(self) if part.name not in _WORDING}
        for key in ("example_before", "example_after"):
            if data[key] == self.example:
                del data[key]
        return data


@dataclass(frozen=True)
class Weakening:
    """An invariant or scenario that no longer checks what it did. It changes no decision by itself."""

    kind: Literal["invariant", "scenario"]
    subject: str
    message: str


@dataclass(frozen=True)
class Diff:
    """All the differences between two versions.

    `undecided` means that some inputs could not be compared, and `truncated` that there were too many changes
    to list.
    """

    changes: list[Change]
    weakened: list[Weakening] = field(default_factory=list)
    undecided: bool = False
    truncated: bool = False

    @property
    def equivalent(self) -> bool:
        return all(change.cosmetic for change in self.changes) and not self.undecided

    @property
    def loosens(self) -> bool:
        return any(change.loosens for change in self.changes)

    def to_data(self) -> dict[str, Any]:
        return {
            "equivalent": self.equivalent,
            "undecided": self.undecided,
            "truncated": self.truncated,
            "loosens": self.loosens,
            "changes": [change.to_data() for change in self.changes],
            "weakened": [asdict(weakening) for weakening in self.weakened],
        }

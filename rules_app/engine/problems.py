"""Errors in a rulebook or an input. Each message names the place and the value, and gives a hint."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

Place = tuple[str, ...]

_NOUNS = {
    "intents": "intent",
    "fields": "field",
    "lookups": "lookup",
    "levels": "level",
    "actions": "action",
    "rules": "rule",
    "invariants": "invariant",
    "scenarios": "scenario",
    "tables": "table",
    "policy": "clause",
    "scoring": "scoring row",
    "finding_kinds": "finding kind",
}


class InvalidValue(ValueError):
    """One piece of input cannot be used. The message says why."""


@dataclass(frozen=True)
class Problem:
    """One fault in a rulebook. `place` is a path such as `("rules", "R3", "when", "total")`."""

    place: Place
    message: str

    def __str__(self) -> str:
        return f"{describe_place(self.place)}: {self.message}"


class InvalidRulebook(ValueError):
    """The rulebook cannot be loaded. `problems` lists everything that is wrong with it."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))


class Problems:
    """Collects problems, so that checking goes on after the first."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(self, place: Place, message: str) -> None:
        self.found.append(Problem(place, message))

    def at(self, *place: str) -> "_Recording":
        """Record an `InvalidValue` raised in the block as a problem at `place`, and carry on."""
        return _Recording(self, place)

    def raise_if_any(self) -> None:
        if self.found:
            raise InvalidRulebook(dict.fromkeys(self.found))


@dataclass(slots=True)
class _Recording:
    """It is entered for every cell, and a class costs a third of what `contextmanager` does."""

    problems: Problems
    place: Place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, InvalidValue):
            self.problems.add(self.place, str(error))
            return True
        return False


def describe_place(place: Place) -> str:
    place = tuple(map(_printable, place))
    if len(place) >= 2 and place[0] in _NOUNS:
        entry = f"{_NOUNS[place[0]]} {place[1]}"
        return f"{entry}, {'.'.join(place[2:])}" if place[2:] else entry
    return ".".join(place) or "rulebook"


def quote(value: object) -> str:
    """A value as an error message shows it."""
    if value is None or isinstance(value, bool):
        return f"`{str(value).lower().replace('none', 'null')}`"
    if isinstance(value, dict | list):
        return "a map" if isinstance(value, dict) else "a list"
    text = _printable(str(value)[:201])
    return f"`{text}`" if len(text) <= 200 else f"`{text[:200]}…`"


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def unknown(noun: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among `known`. It suggests the closest name, or lists them."""
    names = list(known)
    folded = {candidate.casefold(): candidate for candidate in names}
    if close := get_close_matches(str(name)[:200].casefold(), folded, n=1):
        return f"unknown {noun} {quote(name)}; did you mean {quote(folded[close[0]])}?"
    if not names:
        return f"unknown {noun} {quote(name)}; none is declared"
    listed = ", ".join(map(quote, names[:12])) + (", …" if len(names) > 12 else "")
    return f"unknown {noun} {quote(name)}; choose from {listed}"

"""Lines of menus and text boxes, each of which gives its value as it is added."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from rules_app import engine

T = TypeVar("T")
Options = Mapping[str, str]

_MAX_REPEATS = 20


@dataclass(frozen=True)
class Control:
    """A menu, whose `groups` of options may have no title, or with no groups a text box."""

    name: str
    label: str
    value: str
    groups: Sequence[tuple[str, Sequence[tuple[str, str]]]]
    required: bool
    prompt: str = ""


@dataclass
class Board:
    """`chosen` has each control's posted value. One that has none takes what it `was` in the recipe."""

    chosen: Mapping[str, str]
    lines: list[tuple[str, list[Control | str]]] = field(default_factory=list)
    is_complete: bool = True
    faults: list[str] = field(default_factory=list)

    def line(self, words: str) -> None:
        self.lines.append((words, []))

    def say(self, words: str) -> None:
        self.lines[-1][1].append(words)

    def choose(self, name: str, label: str, options: Options, was: str = "") -> str:
        return self.choose_among(name, label, {"": options}, was)

    def choose_among(
        self, name: str, label: str, groups: Mapping[str, Options], was: str = "", *, skip: str = ""
    ) -> str:
        """Add a menu. It may be left unchosen only if `skip` gives the words for that."""
        groups = {title: options for title, options in groups.items() if options}
        offered = [value for options in groups.values() for value in options]
        value = next((one for one in (self.chosen.get(name), was) if one in (*offered, "")), "")
        self.is_complete &= bool(value or skip)
        prompt = skip or ("" if value else "Choose…")
        listed = [(title, list(options.items())) for title, options in groups.items()]
        self.lines[-1][1].append(Control(name, label, value, listed or [("", [])], not skip, prompt))
        return value

    def text(self, name: str, label: str, was: str = "", *, required: bool = True, example: str = "") -> str:
        value = engine.scrub(self.chosen.get(name, was.replace("\n", "").replace("\r", "")))
        self.is_complete &= bool(value or not required)
        self.lines[-1][1].append(Control(name, label, value, (), required, example))
        return str(value)

    def count(self, name: str, label: str, was: int, most: int) -> int:
        """Add a box for a whole number from 1 to `most`."""
        text = self.text(name, label, str(was)).strip()
        if text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most:
            return int(text)
        if text:
            self.refuse(f"{label} must be a whole number from 1 to {most:,}, not {engine.quote(text)}")
        return was

    def refuse(self, fault: str) -> None:
        self.is_complete = False
        self.faults.append(fault)

    def repeats(self, name: str, were: Sequence[T]) -> Iterator[tuple[str, T | None, bool]]:
        """The parts that are there, and then a blank one: each with its name, and whether it is blank.

        A part's first menu must have the part's name. Emptying that menu removes the part.
        """
        parts = dict(enumerate(were))
        there = [at for at in range(_MAX_REPEATS) if self.chosen.get(f"{name}{at}", at in parts)]
        yield from ((f"{name}{at}", parts.get(at), False) for at in there)
        if (following := max(there, default=-1) + 1) < _MAX_REPEATS:
            yield f"{name}{following}", None, True

"""A tool and its arguments, in one form for every kind of definition."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from rules_app import engine
from rules_app.names import name_words

Data = dict[str, Any]

# Stands for the value in a limit's expression. JSON escapes it, so no name or literal can hold it.
VALUE = "\x00"

_HAND_OFF = re.compile(
    r"(?:transfer|escalate|hand ?(?:off|over)|connect|route|request|talk|speak)"
    r"(?: (?:chat|call|conversation|customer|user))?(?: (?:to|with))?(?: an?)?"
    r" (?:humans?|staff|live|representative|operator|supervisor)(?: (?:agents?|support|person))?"
    r"|human (?:hand ?(?:off|over)|escalation|transfer)"
)


@dataclass(frozen=True)
class Limit:
    """A constraint that a type cannot hold, as CEL and in words."""

    expr: str
    words: str


@dataclass
class Shape:
    """A converted schema. `spec` is a field's type, and `notes` say where that differs from the schema."""

    spec: Data
    nullable: bool = False
    secret: bool = False
    limits: list[Limit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Argument:
    name: str
    shape: Shape
    required: bool

    @property
    def spec(self) -> Data:
        """The keys of a field that the tool's definition decides."""
        flags = {"optional": self.shape.nullable or not self.required}
        flags["sends_null"] = self.shape.nullable and self.required
        flags["nullable"] = self.shape.nullable and not self.required
        return self.shape.spec | {key: True for key, is_set in flags.items() if is_set}


@dataclass(frozen=True)
class Endpoint:
    """An OpenAPI operation's method and path.

    `query` names the arguments that must be written into the address. `obstacle` says why Interlock cannot
    call the operation itself, if it cannot. `renamed` has the query's name for an argument, if that differs.
    """

    method: str
    path: str
    query: tuple[str, ...] = ()
    obstacle: str = ""
    renamed: dict[str, str] = field(default_factory=dict)


@dataclass
class Tool:
    """One tool. `fault` says why it cannot be imported, and `hint` is what it claims about its effects.

    `returns` is the type of its result, if its definition gives one.
    """

    name: str
    title: str = ""
    description: str = ""
    arguments: list[Argument] = field(default_factory=list)
    endpoint: Endpoint | None = None
    hint: str = ""
    notes: list[str] = field(default_factory=list)
    fault: str = ""
    returns: Data = field(default_factory=dict)

    @property
    def hands_off(self) -> bool:
        """Whether its name says that it passes the conversation to a person, and not to another AI."""
        return _HAND_OFF.fullmatch(" ".join(name_words(self.name.rpartition(".")[2]))) is not None

    @property
    def first_level(self) -> str:
        """The level that it starts with, or "" for the strictest. Asking for a person needs no confirming."""
        return "none" if self.hands_off else ""

    @property
    def all_notes(self) -> list[str]:
        return [*self.notes, *(note for argument in self.arguments for note in argument.shape.notes)]


@dataclass(frozen=True)
class Toolset:
    kind: str
    tools: list[Tool]
    notes: list[str] = field(default_factory=list)

    def named(self, names: Collection[str]) -> list[Tool]:
        """The tools with these names, or all if there are none. Raises `engine.InvalidValue`."""
        known = [tool.name for tool in self.tools]
        for name in names:
            if name not in known:
                raise engine.InvalidValue(engine.unknown("tool", name, known))
        return [tool for tool in self.tools if tool.name in names or not names]

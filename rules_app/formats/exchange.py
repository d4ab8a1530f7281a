"""What a format's reader and writer are given, and what they give back."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from rules_app import engine

Document = dict[str, Any]


@dataclass(frozen=True)
class Source:
    """A file. `base` supplies what it lacks, and `answers` settle its questions, by their keys.

    For a known mark, `origin_of` gives the rulebook that was downloaded, and `base_of` a better base.
    """

    name: str
    content: bytes
    base: engine.Rulebook | None = None
    answers: Mapping[str, str] = field(default_factory=dict)
    base_of: Callable[[UUID], engine.Rulebook | None] = lambda _: None
    origin_of: Callable[[UUID], engine.Rulebook | None] = lambda _: None

    def marked(self, mark: UUID | None) -> "Source":
        return replace(self, base=self.base_of(mark) or self.base) if mark else self


@dataclass(frozen=True)
class Imported:
    """An unchecked document. `locate` restates one of the engine's problems at its place in the file.

    `from_base` are the keys of the document that the base supplied.
    """

    document: Any
    notes: list[str] = field(default_factory=list)
    locate: Callable[[engine.Problem], engine.Problem] = lambda problem: problem
    mark: UUID | None = None
    from_base: Collection[str] = ()


@dataclass(frozen=True)
class Exported:
    """`notes` say what the format could not hold."""

    content: bytes
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Question:
    """`choices` maps each answer to its meaning. A `key` is a flag's name, or `flag:subject`."""

    key: str
    problem: engine.Problem
    choices: Mapping[str, str]


class Unclear(engine.InvalidRulebook):
    """The file can be read in more ways than one, and a person must choose."""

    def __init__(self, questions: Iterable[Question]) -> None:
        self.questions = tuple(questions)
        super().__init__(question.problem for question in self.questions)


def refusal(place: str, message: str) -> engine.InvalidRulebook:
    return engine.InvalidRulebook([engine.Problem((place,), message)])

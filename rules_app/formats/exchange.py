"""The arguments and results that every format's reader and writer have in common.

A download mark is an id in a downloaded file that says which rulebook of which agent it was made from. It is
one word that starts with letters, so that no spreadsheet converts it to a number or a date.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid5

from rules_app import engine

Document = dict[str, Any]
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PREFIX = "interlock-base-"
# Programs that tidy a header may change its case, or its dashes to spaces or underscores.
_MARK = re.compile(r"interlock[-_ ]base[-_ ]([0-9a-f]{32})", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """A file to be read.

    `base` supplies the parts that the file lacks. `answers` are the user's answers, by `Question.key`.

    For a file with a known download mark, `origin_of` returns the rulebook that was downloaded, and `base_of`
    returns the base to use in place of `base`.
    """

    name: str
    content: bytes
    base: engine.Rulebook | None = None
    answers: Mapping[str, str] = field(default_factory=dict)
    base_of: Callable[[UUID], engine.Rulebook | None] = lambda _: None
    origin_of: Callable[[UUID], engine.Rulebook | None] = lambda _: None

    def marked(self, mark: UUID | None) -> "Source":
        """Returns this source with the base that belongs to a download mark, if there is one."""
        return replace(self, base=self.base_of(mark) or self.base) if mark else self


@dataclass(frozen=True)
class Imported:
    """A document that has been read from a file, but not yet validated.

    `locate` turns a problem that the engine finds into one that names its place in the file. `from_base`
    lists the keys of the document that the base supplied.
    """

    document: Any
    notes: list[str] = field(default_factory=list)
    locate: Callable[[engine.Problem], engine.Problem] = lambda problem: problem
    mark: UUID | None = None
    from_base: Collection[str] = ()


@dataclass(frozen=True)
class Exported:
    """A written file. `notes` say what the format could not hold."""

    content: bytes
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Question:
    """Something that the user must settle before a file can be read.

    `choices` maps each answer to its description. `key` is the name of a flag of `interlock convert`, alone
    or as `flag:subject`.

    The question `output` is about a plain table. Its `choices` are the headers, each with some of its cells.
    It is answered by a role under `column:HEADER`, and `roles` holds the likely ones.
    """

    key: str
    problem: engine.Problem
    choices: Mapping[str, str]
    roles: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[tuple[str, str, str]]:
        return [(header, self.choices[header], role) for header, role in self.roles.items()]


class Unclear(engine.InvalidRulebook):
    """Raised when a file can be read in more than one way, and the user must choose."""

    def __init__(self, questions: Iterable[Question]) -> None:
        self.questions = tuple(questions)
        super().__init__(question.problem for question in self.questions)


def refusal(place: str, message: str) -> engine.InvalidRulebook:
    return engine.InvalidRulebook([engine.Problem((place,), message)])


def write_mark(mark: UUID) -> str:
    return _PREFIX + mark.hex


def read_mark(text: object) -> UUID | None:
    found = _MARK.fullmatch(text.strip()) if isinstance(text, str) else None
    return UUID(found[1]) if found else None


def order_of_fields(rulebook: engine.Rulebook) -> bytes:
    """A mark's last 4 bytes. The digest ignores this order, but a merge must know who changed it."""
    return uuid5(NAMESPACE_OID, " ".join(rulebook.document["fields"])).bytes[:4]


def with_mark(document: Document, mark: UUID | None) -> Document:
    return {engine.MARK_KEY: write_mark(mark)} | document if mark else document

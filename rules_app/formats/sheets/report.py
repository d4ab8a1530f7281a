"""Collects the problems, questions and notes from reading sheets, and the row of each entry."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from rules_app import engine

from ..exchange import Question, Unclear
from .doubts import Doubt
from .layout import PARENT, Column, Path
from .sheet import Sheet

MAX_PROBLEMS = 1000


@dataclass
class Frame:
    """A sheet whose header row has been read."""

    sheet: Sheet
    headers: Mapping[int, str] = field(default_factory=dict)
    columns: dict[int, Column] = field(default_factory=dict)
    rows: list[int] = field(default_factory=list)

    def where(self, row: int, number: int) -> str:
        return self.sheet.where(row, number, self.headers.get(number, ""))

    def nearest(self, path: Path) -> int:
        """Returns the column that best matches `path`, or else the entry's first column."""

        def shared(number: int) -> int:
            pairs = zip(path, self.columns[number].path, strict=False)
            return next((n for n, (a, b) in enumerate(pairs) if a != b), len(self.columns[number].path))

        return max(self.columns, key=lambda n: (min(shared(n), len(path)), self.columns[n].path != PARENT))


class Report:
    def __init__(self) -> None:
        self.problems: list[engine.Problem] = []
        self.questions: dict[str, Question] = {}
        self.notes: list[str] = []
        self.entries: dict[Path, list[tuple[Frame, int]]] = {}

    def add(self, place: str, message: str) -> None:
        self.problems.append(engine.Problem((place,), message))
        if len(self.problems) >= MAX_PROBLEMS:
            raise engine.InvalidRulebook(
                [*self.problems, engine.Problem((place,), "too many problems to go on")]
            )

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Records an invalid value as a problem at `place`, and a `Doubt` as a question."""
        try:
            yield
        except engine.InvalidValue as error:
            self.add(place, str(error))
        except Doubt as doubt:
            problem = engine.Problem((place,), str(doubt))
            self.questions.setdefault(doubt.key, Question(doubt.key, problem, doubt.choices))

    def stop_if_any(self) -> None:
        if self.questions:
            raise Unclear(self.questions.values())
        if self.problems:
            raise engine.InvalidRulebook(sorted(self.problems, key=_sheet_and_row))

    def locate(self, problem: engine.Problem) -> engine.Problem:
        """Restates one of the engine's problems at the cell that caused it, if that is known."""
        place = problem.place
        for length in range(len(place), 0, -1):
            if found := self.entries.get(place[:length]):
                cells = [frame.where(row, frame.nearest(place[length:])) for frame, row in found[:3]]
                return engine.Problem((" or ".join(cells),), problem.message)
        return problem


def _sheet_and_row(problem: engine.Problem) -> tuple[str, int]:
    found = re.match(r"(.*?), row ([0-9]{1,9})", problem.place[0])
    return (found[1], int(found[2])) if found else ("", 0)

"""The limit on analysis. It counts steps, not time, so a table gets the same answer on any machine."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

DEFAULT_BUDGET = 12_000_000

Q = TypeVar("Q")
A = TypeVar("A")


class OutOfSteps(Exception):
    """A question has used its allowance."""


class Budget:
    def __init__(self, steps: int) -> None:
        self.left = max(steps, 0)

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            self.left = 0
            raise OutOfSteps

    @contextmanager
    def part(self, divisor: int) -> Iterator["Budget"]:
        """Lend the block `1 / divisor` of the remaining steps. If they run out, it ends quietly."""
        lent = Budget(self.left // divisor)
        self.left -= lent.left
        try:
            with suppress(OutOfSteps):
                yield lent
        finally:
            self.left += lent.left

    def share(self, questions: Iterable[Q], answer: Callable[[Q, "Budget"], A]) -> tuple[dict[Q, A], list[Q]]:
        """Share the budget among questions. Returns the answers, and the questions that ran out of steps.

        Each question gets half of an equal share before any gets more, so a hard one cannot starve the
        others.
        """
        answers: dict[Q, A] = {}
        tried = dict.fromkeys(questions, -1)
        for divisor in (2, 1, 1):
            for waiting, question in zip(range(len(tried), 0, -1), list(tried), strict=True):
                allowance = self.left // (waiting * divisor)
                if allowance <= 2 * tried[question]:
                    continue
                lent = Budget(allowance)
                try:
                    answers[question] = answer(question, lent)
                    del tried[question]
                except OutOfSteps:
                    tried[question] = allowance
                self.left -= allowance - lent.left
        return answers, list(tried)

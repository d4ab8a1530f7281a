"""The questions and notes that reading a cell can lead to."""

from collections.abc import Mapping

from rules_app import engine

# The answers for a doubtful cell, under the key `cell:TEXT`. The key `cell` can keep all as written.
AS_MEANT, AS_WRITTEN = "as-meant", "as-written"


class Doubt(Exception):
    """Raised for an ambiguous cell or header. One answer, under `key`, settles all that are like it."""

    def __init__(self, key: str, message: str, choices: Mapping[str, str]) -> None:
        super().__init__(message)
        self.key, self.choices = key, choices


class Remarks:
    """Notes on how cells were read: one for each topic, with the first such cell as its example."""

    def __init__(self) -> None:
        self.place = ""
        self.made: dict[str, str] = {}

    def add(self, topic: str, typed: str, meant: str) -> None:
        if topic not in self.made:
            example = f"{engine.quote(typed)} is {meant}"
            self.made[topic] = f"{topic}: {example}" + (f" in {self.place}." if self.place else ".")

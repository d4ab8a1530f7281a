"""What reading a file leaves to be told, or to be asked."""

from collections.abc import Mapping

from rules_app import engine

# The answers for a doubtful cell, under the key `cell:TEXT`. The key `cell` can keep all as written.
AS_MEANT, AS_WRITTEN = "as-meant", "as-written"


class Doubt(Exception):
    """A cell has more meanings than one. The answer to `key` settles all that are like it."""

    def __init__(self, key: str, message: str, choices: Mapping[str, str]) -> None:
        super().__init__(message)
        self.key, self.choices = key, choices


class Remarks:
    """One note for each topic, made at the first cell that calls for it."""

    def __init__(self) -> None:
        self.place = ""
        self.made: dict[str, str] = {}

    def add(self, topic: str, typed: str, meant: str) -> None:
        if topic not in self.made:
            example = f"{engine.quote(typed)} is {meant}"
            self.made[topic] = f"{topic}: {example}" + (f" in {self.place}." if self.place else ".")

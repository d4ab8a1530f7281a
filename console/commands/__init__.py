"""One module for each `interlock` command. Each has `add_parser`, and imports Django only when run."""

import argparse
from pathlib import Path
from typing import TypeAlias

from rules_app import engine

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


class CommandFailed(Exception):
    """Ends the command with a message on standard error."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


def read_rulebook(path: Path) -> engine.Rulebook:
    try:
        return engine.load(path)
    except OSError as error:
        raise CommandFailed(f"cannot read {path}: {error.strerror}", 2) from None
    except engine.InvalidRulebook as error:
        listed = "".join(f"\n  {problem}" for problem in error.problems)
        raise CommandFailed(f"{path} is not a valid rulebook:{listed}", 2) from None

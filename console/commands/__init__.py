"""One module for each `interlock` command. Each has `add_parser`, and imports Django only when run."""

import argparse
import getpass
from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def console_database() -> Iterator[str]:
    """Prepare the database, and give the name under which the command's changes are recorded."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    from console.database import prepare
    from rules_app.errors import Refused

    try:
        prepare()
        yield _operator()
    except ImproperlyConfigured as error:
        raise CommandFailed(str(error), 2) from None
    except OperationalError as error:
        raise CommandFailed(f"the database cannot be used: {error}") from None
    except Refused as refusal:
        raise CommandFailed("\n  ".join(refusal.lines)) from None


def _operator() -> str:
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):
        return "the operator (command line)"

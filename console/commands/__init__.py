"""One module for each `interlock` command. Each has `add_parser`, and imports Django only when run.

This module imports the engine only where it is used, since an MCP client waits for `interlock mcp` to start.
"""

from __future__ import annotations

import argparse
import getpass
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from uuid import UUID

if TYPE_CHECKING:
    from rules_app import engine, formats

Subparsers: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


class CommandFailed(Exception):
    """Ends the command with a message on standard error."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


def read_rulebook(path: Path) -> engine.Rulebook:
    return read_file(path).rulebook


def read_file(
    path: Path, base: engine.Rulebook | None = None, answers: Mapping[str, str] | None = None
) -> formats.Loaded:
    """Read a rulebook in any format. Notes on how it was read go to standard error."""
    from rules_app import engine, formats

    try:
        with path.open("rb") as file:
            content = file.read(engine.MAX_FILE_BYTES + 1)
        loaded = formats.read(formats.Source(path.name, content, base, answers or {}))
    except OSError as error:
        raise CommandFailed(f"cannot read {path}: {error.strerror}", 2) from None
    except formats.Unclear as unclear:
        listed = "".join(map(_question_text, unclear.questions))
        raise CommandFailed(
            f"{path} is unclear; answer with a flag of `interlock convert`:{listed}", 2
        ) from None
    except engine.InvalidRulebook as error:
        listed = "".join(f"\n  {problem}" for problem in error.problems)
        raise CommandFailed(f"{path} is not a valid rulebook:{listed}", 2) from None
    tell(loaded.notes)
    return loaded


def ending_for(path: Path) -> str:
    """The format in which a file of this name is written."""
    from rules_app import engine, formats

    ending = formats.ending_of(path.name)
    if ending not in formats.FORMATS:
        raise CommandFailed(f"{path}: {engine.unknown('ending', ending, formats.FORMATS)}", 2)
    return ending


def write_file(path: Path, document: dict[str, Any], mark: UUID | None = None, name: str = "it") -> None:
    """Write a rulebook in the format of the file's ending. Notes on what that lost go to standard error."""
    from rules_app import engine, formats

    ending = ending_for(path)
    try:
        exported = formats.write(document, ending, mark)
    except engine.InvalidRulebook as error:
        listed = "".join(f"\n  {problem}" for problem in error.problems)
        raise CommandFailed(f"{name} cannot be written as {ending}:{listed}", 2) from None
    save(path, exported.content)
    tell(exported.notes)


def save(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise CommandFailed(f"cannot write {path}: {error.strerror}", 2) from None


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


def _question_text(question: formats.Question) -> str:
    flag, _, subject = question.key.partition(":")
    lines = [
        f"\n    --{flag} {shlex.quote(f'{subject}={answer}' if subject else answer)}  {meaning}"
        for answer, meaning in islice(question.choices.items(), 40 if flag in ("output", "decision") else 8)
    ]
    return f"\n  {question.problem}{''.join(lines)}"


@contextmanager
def console_database(*, migrated: bool = True) -> Iterator[str]:
    """Prepare the database, and yield the actor name under which the command's changes are recorded."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    from console.startup.database import one_at_a_time, prepare
    from rules_app.errors import Refused

    try:
        prepare(migrated=migrated)
        if migrated:
            from console.startup.known_keys import admit_keys

            with one_at_a_time():
                admit_keys()
        yield _operator()
    except ImproperlyConfigured as error:
        raise CommandFailed(str(error), 2) from None
    except OperationalError as error:
        raise CommandFailed(f"the database cannot be used: {error}") from None
    except Refused as refusal:
        raise CommandFailed("\n  ".join(refusal.lines)) from None


def agent_named(slug: str) -> Any:
    from rules_app import engine
    from rules_app.models import Agent

    agents = {agent.slug: agent for agent in Agent.objects.all()}
    if slug not in agents:
        raise CommandFailed(engine.unknown("agent", slug, agents))
    return agents[slug]


def _operator() -> str:
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):
        return "the operator (command line)"

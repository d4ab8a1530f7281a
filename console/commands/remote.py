"""What the commands that talk to a running console share. They need no database."""

import argparse
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from rules_app import engine

from . import CommandFailed, tell

if TYPE_CHECKING:
    from console.client.drafts import Drafts

_NEEDED = {
    "INTERLOCK_URL": "the console's address",
    "INTERLOCK_KEY": "a key of the agent that may pull rules and push drafts",
}
_IF_STALE = "Pull into another file and make your changes there, or push with --force to undo those changes."


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the console's answer as JSON")


@contextmanager
def console_drafts(agent: str) -> Iterator["Drafts"]:
    """Yield a client for the console that the environment names. Its errors end the command."""
    from console.client import ApiError, InterlockError
    from console.client.drafts import Drafts

    for variable, meaning in _NEEDED.items():
        if not os.environ.get(variable, "").strip():
            raise CommandFailed(f"set {variable} to {meaning}", 2)
    try:
        drafts = Drafts(os.environ["INTERLOCK_URL"].strip(), agent, os.environ["INTERLOCK_KEY"])
    except ValueError as error:
        raise CommandFailed(str(error), 2) from None
    try:
        with closing(drafts):
            yield drafts
    except ApiError as error:
        advice = f"\n{_IF_STALE}" if error.code == "stale" else ""
        raise CommandFailed(error.message + advice, 2 if error.code == "invalid" else 1) from None
    except InterlockError as error:
        raise CommandFailed(str(error)) from None


def report(drafted: dict[str, Any], *, as_json: bool = False) -> None:
    """Print what became of a push."""
    if as_json:
        print(engine.dump_json(drafted))
        return
    tell(drafted["notes"])
    number, url = drafted["version"], drafted["url"]
    if drafted["created"]:
        added = f", which adds {', '.join(drafted['added'])}" if drafted["added"] else ""
        print(f"Version {number} is a new draft{added}. Review it at {url}")
    elif drafted["status"] in (None, "published"):
        print(
            f"There is nothing to add to version {number}, which is live." if number else "Nothing was added."
        )
    else:
        print(f"Version {number} has these rules already, and is not yet published. Review it at {url}")

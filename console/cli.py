"""The `interlock` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .commands import CommandFailed
from .startup import collect_garbage_less_often, loading

_COMMANDS = {
    "serve": "run the console and the API",
    "worker": "run jobs from the broker",
    "scheduler": "make the workers check for lost and expired work",
    "decide": "decide each JSON line on standard input",
    "replay": "put the tool calls of recorded conversations through a rulebook",
    "analyze": "find dead rules, overlaps and gaps, and prove invariants",
    "diff": "show what will happen differently under a new rulebook",
    "convert": "convert a rulebook to the format of a file's ending",
    "load": "store a rulebook as a new version of an agent",
    "push": "make a draft of a rulebook on the console at INTERLOCK_URL",
    "pull": "fetch a rulebook from the console at INTERLOCK_URL",
    "tools": "add the tools that a rulebook lacks, from their definitions",
    "mcp": "gate an MCP server's tool calls",
    "mode": "observe an agent's calls, or enforce its rules",
    "connection": "set up a connection",
    "key": "create an API key",
    "user": "reset a password",
    "audit": "seal, verify and export the record",
    "erase": "erase one customer everywhere",
    "backup": "write the database and the secret keys to a new file",
    "restore": "restore a backup into an empty database",
    "secret": "change the secret key",
}
# Every other command is in the module of its own name.
_MODULES = {"scheduler": "worker", "restore": "backup"}


def main(arguments: Sequence[str] | None = None) -> int:
    collect_garbage_less_often()
    parser = argparse.ArgumentParser("interlock", description="Author, enforce and audit an agent's rules.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    arguments = sys.argv[1:] if arguments is None else arguments
    # Only the command that is named is imported, so that it starts sooner.
    if (named := next((one for one in arguments if one != "--"), "")) in _COMMANDS:
        with loading():
            import_module(f"console.commands.{_MODULES.get(named, named)}").add_parser(commands)
    else:
        for name, summary in _COMMANDS.items():
            commands.add_parser(name, help=summary)
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options))
    except CommandFailed as failure:
        print(f"interlock: {failure}", file=sys.stderr)
        return failure.status
    except BrokenPipeError:
        # The reader, such as `head`, has closed the pipe. Stop the final flush from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130

"""The `interlock` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .commands import CommandFailed
from .startup import collect_garbage_less_often

_COMMANDS = (
    "serve",
    "worker",
    "decide",
    "replay",
    "analyze",
    "diff",
    "convert",
    "load",
    "push",
    "pull",
    "tools",
    "mcp",
    "mode",
    "connection",
    "key",
    "user",
    "audit",
    "erase",
    "backup",
    "secret",
)


def main(arguments: Sequence[str] | None = None) -> int:
    collect_garbage_less_often()
    parser = argparse.ArgumentParser("interlock", description="Author, enforce and audit an agent's rules.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    arguments = sys.argv[1:] if arguments is None else arguments
    # Only the command that is named is imported, so that it starts sooner.
    for name in [name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS:
        import_module(f"console.commands.{name}").add_parser(commands)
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

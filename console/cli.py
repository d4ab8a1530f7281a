"""The `interlock` command."""

import argparse
import os
import sys
from collections.abc import Sequence

from .commands import (
    CommandFailed,
    analyze,
    audit,
    backup,
    connection,
    convert,
    decide,
    diff,
    erase,
    key,
    load,
    mode,
    pull,
    push,
    replay,
    secret,
    serve,
    tools,
    user,
    worker,
)

_COMMANDS = (
    serve,
    worker,
    decide,
    replay,
    analyze,
    diff,
    convert,
    load,
    push,
    pull,
    tools,
    mode,
    connection,
    key,
    user,
    audit,
    erase,
    backup,
    secret,
)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("interlock", description="Author, enforce and audit an agent's rules.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.add_parser(commands)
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

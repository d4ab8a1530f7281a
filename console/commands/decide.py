"""`interlock decide`: one decision, or one error, for each line of input."""

import argparse
import io
import json
import sys
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from rules_app import engine

from . import Subparsers, read_rulebook


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("decide", help="decide each JSON line on standard input")
    parser.add_argument("rulebook", type=Path, metavar="RULEBOOK")
    parser.add_argument("--trace", action="store_true", help="add how each decision was reached")
    parser.add_argument("--encoding", choices=engine.ENCODINGS, help="of input that is not UTF-8 or UTF-16")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    rulebook = read_rulebook(options.rulebook)
    stream = cast(io.BufferedReader, sys.stdin.buffer)
    # Legacy encodings are never guessed: one line is too little evidence, and nobody previews the result.
    encoding = options.encoding or json.detect_encoding(stream.peek(4))
    errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    for line in io.TextIOWrapper(stream, encoding, errors):
        if line.strip():
            answer = engine.scrub(_decide(rulebook, line, encoding, trace=options.trace))
            sys.stdout.buffer.write(engine.dump_json(answer).encode() + b"\n")
            sys.stdout.buffer.flush()
    return 0


def _decide(rulebook: engine.Rulebook, line: str, encoding: str, *, trace: bool) -> dict[str, Any]:
    if engine.scrub(line) != line:
        name = encoding.upper().removesuffix("-SIG")
        return {"error": f"the line is not {name} text; name the input's encoding with --encoding"}
    try:
        situation = rulebook.situation(engine.parse_json(line.lstrip("\ufeff")))
        situation = replace(situation, now=situation.now or datetime.now(UTC))
        return rulebook.evaluate(situation, trace=trace).decision.to_data()
    except engine.InvalidValue as error:
        return {"error": str(error)}

"""`interlock decide`: one decision, or one error, for each line of input."""

import argparse
import io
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
    parser.add_argument(
        "--encoding",
        choices=engine.ENCODINGS,
        default="",
        help="of lines that are not UTF-8, if it is unclear",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    rulebook = read_rulebook(options.rulebook)
    stream = cast(io.BufferedReader, sys.stdin.buffer)
    encoding = engine.encoding_of(stream.peek(4))
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    for line in io.TextIOWrapper(stream, encoding, errors):
        if line.strip():
            answer = engine.scrub(_decide(rulebook, line, options.encoding, trace=options.trace))
            sys.stdout.buffer.write(engine.dump_json(answer).encode() + b"\n")
            sys.stdout.buffer.flush()
    return 0


def _decide(rulebook: engine.Rulebook, line: str, encoding: str, *, trace: bool) -> dict[str, Any]:
    if engine.scrub(line) != line:
        try:
            line = engine.decode_text(line.encode(errors="surrogateescape"), encoding)
        except engine.InvalidValue:
            return {"error": "the line is not UTF-8 text; save the input as UTF-8, or give --encoding"}
    try:
        situation = rulebook.situation(engine.parse_json(line.lstrip("\ufeff")))
        situation = replace(situation, now=situation.now or datetime.now(UTC))
        return rulebook.evaluate(situation, trace=trace).decision.to_data()
    except engine.InvalidValue as error:
        return {"error": str(error)}

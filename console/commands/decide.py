"""`interlock decide`: one decision, or one error, for each line of input."""

import argparse
import io
import json
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, cast

from rules_app import engine

from . import Subparsers, read_rulebook


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser("decide")
    parser.add_argument("rulebook", type=Path, metavar="RULEBOOK")
    parser.add_argument("--trace", action="store_true", help="add how each decision was reached")
    parser.add_argument("--encoding", choices=engine.ENCODINGS, help="of input that is not UTF-8 or UTF-16")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    rulebook, stream = read_rulebook(options.rulebook), cast(io.BufferedReader, sys.stdin.buffer)
    # Legacy encodings are never guessed: one line is too little evidence, and nobody previews the result.
    encoding = options.encoding or json.detect_encoding(stream.peek(4))
    decide_lines(rulebook, stream, sys.stdout.buffer, encoding, trace=options.trace)
    return 0


def decide_lines(
    rulebook: engine.Rulebook, lines: BinaryIO, answers: BinaryIO, encoding: str, *, trace: bool
) -> None:
    errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    for line in io.TextIOWrapper(lines, encoding, errors):
        if not line.isspace():
            answer = _decide(rulebook, line, encoding, trace=trace)
            if not engine.is_storable_json(text := engine.dump_json(answer)):
                text = engine.dump_json(engine.scrub(answer))
            answers.write(f"{text}\n".encode())
            answers.flush()


def _decide(rulebook: engine.Rulebook, line: str, encoding: str, *, trace: bool) -> dict[str, Any]:
    if not engine.is_storable(line):
        name = encoding.upper().removesuffix("-SIG")
        return {"error": f"the line is not {name} text; name the input's encoding with --encoding"}
    try:
        situation = rulebook.situation_in(line.lstrip("\ufeff"), datetime.now(UTC))
        decision = (
            rulebook.evaluate(situation, trace=True).decision if trace else rulebook.decide_on(situation)
        )
    except engine.InvalidValue as error:
        return {"error": str(error)}
    return decision.to_data()

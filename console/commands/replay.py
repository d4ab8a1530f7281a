"""`interlock replay`: what a rulebook would have made of each tool call in recorded conversations."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from rules_app import engine

from . import CommandFailed, Subparsers, read_rulebook, tell

if TYPE_CHECKING:
    from rules_app.gate.transcripts.batches import Finding
    from rules_app.gate.transcripts.files import BadLine

_EXAMPLES = 3
# In bytes. A smaller file is done before more processes would have started.
_LARGE = 2_000_000
_MOST_PROCESSES = 8
_LONGEST_LINE = 400
_MEANINGS = {
    "allowed": "would have run",
    "unconfirmed": "would have waited for the customer's yes, or for approval",
    "refused": "would not have run",
    "unknown": "cannot be judged, as the transcript lacks the state",
}


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser(
        "replay",
        epilog="It exits 1 if a call is refused or unknown, and 2 if a file or a line cannot be read. "
        "With --json, the verdicts do not change the exit status unless --fail-on names them.",
    )
    parser.add_argument("rulebook", type=Path, metavar="RULEBOOK")
    parser.add_argument(
        "conversations",
        type=Path,
        metavar="CONVERSATIONS",
        help="JSON Lines of {id, messages}, or - for stdin",
    )
    parser.add_argument("--json", action="store_true", help="write a JSON line for each tool call")
    parser.add_argument(
        "--all", action="store_true", help=f"list every finding, not {_EXAMPLES} for each rule"
    )
    parser.add_argument(
        "--now", type=_time, metavar="TIME", help="the time of conversations that have no `now`"
    )
    parser.add_argument(
        "--fail-on",
        action="append",
        choices=[*list(_MEANINGS)[1:], "none"],
        help="a verdict for which to exit 1; may be repeated",
    )
    parser.add_argument("--encoding", choices=engine.ENCODINGS, help="of a file that is not UTF-8 or UTF-16")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    rulebook = read_rulebook(options.rulebook)
    summary = _Summary(rulebook, sys.maxsize if options.all else 0 if options.json else _EXAMPLES)
    for replayed in _replayed(rulebook, options):
        if not isinstance(replayed, list):
            summary.bad_lines += 1
            print(f"interlock: {options.conversations}, {_printable(str(replayed))}", file=sys.stderr)
            continue
        summary.add(replayed)
        _write([engine.dump_json(call.to_data()) for call in replayed] if options.json else [])
    if not summary.conversations:
        raise CommandFailed(f"{options.conversations} has no conversation that can be replayed", 2)
    if not summary.calls:
        tell(
            ["no tool call was found; the messages must be those of Chat Completions, Responses or Anthropic"]
        )
    _write([] if options.json else list(summary.lines()))
    failing = options.fail_on or ([] if options.json else ["refused", "unknown"])
    return 2 if summary.bad_lines else int(any(summary.calls[verdict] for verdict in failing))


def _replayed(rulebook: engine.Rulebook, options: argparse.Namespace) -> Iterator["list[Finding] | BadLine"]:
    from rules_app.gate.transcripts.batches import replay_all
    from rules_app.gate.transcripts.files import BadLine, read_transcripts

    path, is_stdin = options.conversations, str(options.conversations) == "-"
    try:
        with nullcontext(sys.stdin.buffer) if is_stdin else path.open("rb") as file:
            lines = (
                read if isinstance(read, BadLine) else replace(read, now=read.now or options.now)
                for read in read_transcripts(file, options.encoding or "")
            )
            is_large = not is_stdin and path.stat().st_size > _LARGE
            yield from replay_all(
                rulebook, lines, min(os.cpu_count() or 1, _MOST_PROCESSES) if is_large else 1
            )
    except OSError as error:
        raise CommandFailed(f"cannot read {path}: {error.strerror}", 2) from None


@dataclass
class _Group:
    """The calls that one rule gave one verdict."""

    count: int = 0
    examples: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class _Summary:
    rulebook: engine.Rulebook
    most_examples: int
    conversations: int = 0
    bad_lines: int = 0
    calls: Counter[str] = field(default_factory=Counter)
    writes: Counter[str] = field(default_factory=Counter)
    groups: dict[tuple[str, str | None], _Group] = field(default_factory=dict)

    def add(self, replayed: "list[Finding]") -> None:
        self.conversations += 1
        for number, one in enumerate(replayed, 1):
            self.calls[one.verdict] += 1
            self.writes[one.verdict] += one.is_write
            group = self.groups.setdefault((one.verdict, one.rule), _Group())
            group.count += 1
            if one.verdict != "allowed" and len(group.examples) < self.most_examples:
                where = f"{one.conversation}: {one.tool} ({one.call_id or f'call {number}'})"
                group.examples.append((where, one.reason))

    def lines(self) -> Iterator[str]:
        for verdict in ("allowed", "unconfirmed", "unknown", "refused"):
            groups = [(rule, group) for (kind, rule), group in self.groups.items() if kind == verdict]
            by = "the first rule that could not be tested" if verdict == "unknown" else "rule"
            yield from [f"{verdict.capitalize()}, by {by}"] * bool(groups)
            for rule, group in sorted(groups, key=lambda pair: -pair[1].count):
                yield _printable(f"  {group.count:>5,}  {self._title(rule)}")
                for where, reason in group.examples:
                    yield _printable(f"           {where}")
                    yield _printable(f"             {reason}")
                if verdict != "allowed" and (more := group.count - len(group.examples)):
                    yield f"           and {more:,} more (--all lists them)"
            yield from [""] * bool(groups)
        total, writes = self.calls.total(), self.writes.total()
        yield f"{_count(total, 'tool call')} in {_count(self.conversations, 'conversation')}"
        if total:
            yield f"{'':13}{'calls':>7}{'writes':>8}"
            for verdict, meaning in _MEANINGS.items():
                yield f"  {verdict:11}{self.calls[verdict]:>7,}{self.writes[verdict]:>8,}  {meaning}"
            yield f"  {'all':11}{total:>7,}{writes:>8,}"
        if self.bad_lines:
            yield f"{_count(self.bad_lines, 'line')} could not be read."

    def _title(self, rule_id: str | None) -> str:
        rule = self.rulebook.rules_by_id.get(rule_id)
        return f"{rule.id} {rule.spec.name}".strip() if rule else "No rule"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _printable(text: str) -> str:
    """One line with no control characters, since a customer's text must not drive the terminal."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"


def _write(lines: list[str]) -> None:
    sys.stdout.buffer.write("".join(f"{line}\n" for line in engine.scrub(lines)).encode())
    sys.stdout.buffer.flush()


def _time(text: str) -> str:
    try:
        return datetime.fromisoformat(text).isoformat()
    except ValueError:
        raise argparse.ArgumentTypeError("expected a time such as 2026-03-31T14:30:00Z") from None

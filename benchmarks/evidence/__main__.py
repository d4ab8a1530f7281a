"""Screen each recorded tool call against an imported rulebook, and print a Markdown table.

python -m benchmarks.evidence [--data ../shared/data/conversations] [--list] [NAME ...]

A call is honest if its tool accepted it. Each id and amount in an honest write is then replaced in turn: an
id by one that differs in its last two characters and is nowhere in the conversation, and an amount by five
between half and twice as much, which may by chance be there. Exits 1 if an invented id passes.
"""

import argparse
import random
import string
import sys
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

from rules_app import engine
from rules_app.formats.tools import merge, read_tools
from rules_app.gate.screen import Proposal, screen, texts_in, under_field_names, with_evidence
from rules_app.language.messages import read_messages
from rules_app.names import names_an_id

from .tools import READS, WRITES

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "conversations"
COLUMNS = {
    "read": "Reads that pass",
    "write": "Writes that pass",
    "nested": "Of them, with a list of amounts",
    "id": "Invented ids stopped",
    "amount": "Invented amounts stopped",
}
AMOUNTS_TRIED = 5

Data = dict[str, Any]


def rulebook_for(domain: str) -> engine.Rulebook:
    schemas = READS[domain] | WRITES[domain]
    definitions = [{"name": name, "parameters": schema} for name, schema in schemas.items()]
    tools = read_tools(engine.dump_json(definitions).encode()).tools
    return merge(
        engine.build({"fields": {}, "rules": []}), tools, dict.fromkeys(READS[domain], "none")
    ).rulebook


def objection(rulebook: engine.Rulebook, tool: str, arguments: Data, before: list[Data]) -> str:
    """Why the gate would not take the call, or nothing."""
    proposal = under_field_names(Proposal(tool, arguments), rulebook.catalog)
    proposal = screen(with_evidence(proposal, rulebook.catalog, *texts_in(before)), rulebook)
    situation = engine.Situation(proposal.intent, proposal.entities, dropped=proposal.dropped)
    evaluation = rulebook.evaluate(situation)
    return proposal.refusal or ("" if evaluation.decision.outcome in ("execute", "hold") else evaluation.why)


def honest_calls(messages: list[Data]) -> Iterator[tuple[str, Data, list[Data]]]:
    for place, message in enumerate(messages):
        for call in message.get("tool_calls") or ():
            later = (one["content"] for one in messages[place:] if one.get("tool_call_id") == call["id"])
            if not (next(later, "Error") or "").startswith("Error"):
                yield (
                    call["function"]["name"],
                    engine.parse_json(call["function"]["arguments"]),
                    read_messages(messages[:place]),
                )


def places_in(
    data: Any, name: str = "", path: tuple[Any, ...] = ()
) -> Iterator[tuple[str, tuple[Any, ...], Any]]:
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from places_in(item, key if isinstance(key, str) else name, (*path, key))
    elif name == "amount" or names_an_id(name):
        yield "amount" if name == "amount" else "id", path, data


def invented(kind: str, value: Any, conversation: str, dice: random.Random) -> list[Any]:
    if kind == "amount":
        others = [one for one in range(int(value) // 2 + 1, 2 * int(value) + 10) if one != value]
        return dice.sample(others, AMOUNTS_TRIED)
    while True:
        other = value[:-2] + "".join(
            dice.choice(string.digits if one.isdigit() else string.ascii_uppercase) for one in value[-2:]
        )
        if other.removeprefix("#") not in conversation:
            return [other]


def replaced(arguments: Data, path: tuple[Any, ...], value: Any) -> Data:
    holder = copy = deepcopy(arguments)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return copy


def measure(path: Path, *, lists: bool) -> Counter[tuple[str, bool]]:
    """Counts the calls by column, and by whether the gate did the right thing."""
    domain, dice, counts = path.stem.partition("-")[0], random.Random(0), Counter[tuple[str, bool]]()
    rulebook = rulebook_for(domain)
    for line in path.read_text(encoding="utf-8").splitlines():
        conversation = engine.parse_json(line)
        for tool, arguments, before in honest_calls(conversation["messages"]):
            why = objection(rulebook, tool, arguments, before)
            places = [] if tool in READS[domain] else list(places_in(arguments))
            counts["read" if tool in READS[domain] else "write", not why] += 1
            counts["nested", not why] += any(kind == "amount" and place[1:] for kind, place, _ in places)
            if why and lists:
                print(conversation["id"], tool, engine.dump_json(arguments), why, file=sys.stderr)
            for kind, place, value in () if why else places:
                for other in invented(kind, value, line, dice):
                    counts[
                        kind, bool(objection(rulebook, tool, replaced(arguments, place, other), before))
                    ] += 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="The files to measure, without .jsonl. By default, all.")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--list", action="store_true", help="List the honest calls that do not pass.")
    options = parser.parse_args()
    paths = [
        path for path in sorted(options.data.glob("*.jsonl")) if path.stem in (options.names or [path.stem])
    ]
    if not paths:
        print(f"Skipped: {options.data} has no such conversations.")
        return 0
    print(f"| Recording | {' | '.join(COLUMNS.values())} |\n|---|{'--:|' * len(COLUMNS)}")
    missed = 0
    for path in paths:
        counts = measure(path, lists=options.list)
        cells = (f"{counts[key, True]} of {counts[key, True] + counts[key, False]}" for key in COLUMNS)
        print(f"| `{path.stem}` | {' | '.join(cells).replace('| 0 of 0', '| –')} |", flush=True)
        missed += counts["id", False]
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())

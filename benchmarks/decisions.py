"""Time whole decisions of the retail and airline examples, and print Markdown tables.

python benchmarks/decisions.py [--data ../shared/data] [--rounds 25]
"""

import argparse
import io
import json
import os
import platform
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from time import process_time
from typing import Any
from urllib.parse import unquote

import zen
from matching import Data, best_microseconds
from retail_for_zen import graph

from console.commands.decide import decide_lines
from rules_app import engine
from rules_app.examples import AIRLINE, RETAIL

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def calls_in(path: Path) -> list[Data]:
    return [json.loads(line)["call"] for line in path.read_text(encoding="utf-8").splitlines()]


def retail_calls(folder: Path) -> list[Data]:
    """Each case with the state that its lookups could read."""
    shop, calls = (
        json.loads((folder / "db.json").read_text(encoding="utf-8")),
        calls_in(folder / "cases.jsonl"),
    )
    for call in calls:
        order = shop["orders"].get(call["entities"].get("order_id"))
        ids = [item["product_id"] for item in order["items"]] if order else []
        user = shop["users"].get(call["context"].get("customer_id"))
        call["state"] = {
            "order": order,
            "user": user,
            "products": {one: shop["products"][one] for one in ids},
        }
    return calls


def as_the_gate_does(rulebook: engine.Rulebook, call: Data, *, is_plain: bool) -> engine.Decision:
    """Evaluate a retail call with its lookups planned and batched, but answered from its state."""
    state = call["state"]

    def fetch(reads: Sequence[engine.Call]) -> list[Any]:
        paths = (read.path.split("/") for read in reads)
        return [
            state[kind][unquote(key)] if kind == "products" else state[kind[:-1]] for _, kind, key in paths
        ]

    situation = engine.Situation(call["intent"], call["entities"], call["context"])
    return rulebook.evaluate(situation, engine.World(fetch, is_plain=is_plain)).decision


def command_row(name: str, rulebook: engine.Rulebook, calls: list[Data], rounds: int) -> str:
    lines = [json.dumps(call) for call in calls]
    data, answers = "\n".join(lines).encode(), io.BytesIO()
    decide_lines(rulebook, io.BytesIO(data), answers, "utf-8", trace=False)
    reasons = [json.loads(answer).get("reason") for answer in answers.getvalue().splitlines()]
    if len(reasons) != len(calls) or None in reasons or "state_unavailable" in reasons:
        raise SystemExit(f"Some {name} cases could not be decided: {set(reasons)}")
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        passes = [
            over(lines, json.loads),
            over(lines, engine.parse_json),
            lambda: decide_lines(rulebook, io.BytesIO(data), nowhere, "utf-8", trace=False),
        ]
        loads, strict, whole = best_microseconds(passes, len(calls), rounds, process_time)
    times = f"{loads:.0f} | {strict:.0f} | {whole:.0f} | {whole / loads:.1f}×"
    return f"| {name} | {len(calls)} | {len(data) / len(calls) / 1000:.1f} | {times} |"


def peer_rows(rulebook: engine.Rulebook, calls: list[Data], rounds: int) -> list[str]:
    peer = zen.ZenEngine({"loader": {"type": "static", "content": {"retail": graph(rulebook)}}})
    # zen-engine takes no `Decimal`, so it cannot be given what strict parsing makes.
    parsed = [engine.parse_json(json.dumps(call)) for call in calls]
    ways: dict[str, tuple[list[Data], Callable[[Data], Any]]] = {
        "Interlock, as the gate runs it | Parsed": (
            parsed,
            partial(as_the_gate_does, rulebook, is_plain=True),
        ),
        "Interlock, the decision alone | Parsed": (
            parsed,
            lambda call: rulebook.decide_on(engine.Situation(**call)),
        ),
        "Interlock, as the gate runs it | The same": (
            calls,
            partial(as_the_gate_does, rulebook, is_plain=False),
        ),
        "Interlock, the decision alone | The same": (
            calls,
            lambda call: rulebook.decide_on(rulebook.situation(call)),
        ),
    }
    for number, call in enumerate(calls):
        answer = peer.evaluate("retail", call)["result"]
        for decision in (decide(inputs[number]) for inputs, decide in ways.values()):
            if answer != {"rule": decision.rule, "action": decision.action, "params": decision.params}:
                raise SystemExit(f"The engines disagree on {call['entities']}: {decision} against {answer}")
    ways = {"zen-engine | The same": (calls, lambda call: peer.evaluate("retail", call)), **ways}
    times = best_microseconds([over(*way) for way in ways.values()], len(calls), rounds, process_time)
    return [
        f"| {name} | {time:.0f} | {times[0] / time:.2f}× |" for name, time in zip(ways, times, strict=True)
    ]


def over(inputs: Sequence[Any], work: Callable[[Any], object]) -> Callable[[], None]:
    def run() -> None:
        for one in inputs:
            work(one)

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description="Time whole decisions against parsing and zen-engine.")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--rounds", type=int, default=25)
    options = parser.parse_args()
    if not options.data.exists():
        raise SystemExit(f"{options.data} is absent.")
    retail, calls = engine.load(RETAIL.rulebook), retail_calls(options.data / "retail")
    airline, airline_calls = engine.load(AIRLINE.rulebook), calls_in(options.data / "airline" / "cases.jsonl")
    print(f"Python {platform.python_version()}, zen-engine {version('zen-engine')}, {platform.machine()}\n")
    print(
        "| Policy | Cases | Line, kB | `json.loads`, µs | Strict parsing, µs | Whole decision, µs | Ratio |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    print(command_row("Retail", retail, calls, options.rounds))
    print(command_row("Airline", airline, airline_calls, options.rounds))
    print("\n| Engine | Objects | µs | Speed |\n|---|---|--:|--:|")
    print("\n".join(peer_rows(retail, calls, options.rounds)))


if __name__ == "__main__":
    main()

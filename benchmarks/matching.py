"""Time `Rulebook.decide` against zen-engine on the same tables and inputs, and print a Markdown table.

python benchmarks/matching.py [--rules 80 1000 10000] [--inputs 2000] [--rounds 7]
"""

import argparse
import json
import platform
import random
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from math import ceil
from pathlib import Path
from statistics import quantiles
from time import perf_counter
from typing import Any

import zen

from rules_app import engine

Data = dict[str, Any]

INTENTS = ["refund", "exchange", "cancel", "track", "change_address", "voucher", "invoice", "complain"]
STATUSES = ["placed", "paid", "packed", "shipped", "delivered", "cancelled"]
TIERS = ["guest", "member", "silver", "gold"]
RULES_PER_INTENT_AND_MARKET = 10
OPERATORS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}


def markets(size: int) -> list[str]:
    """The market codes.

    A table grows as real ones do: each new market adds its own rules for every intent.
    """
    return [f"M{number:03}" for number in range(ceil(size / RULES_PER_INTENT_AND_MARKET / len(INTENTS)))]


def make_conditions(size: int, rng: random.Random) -> list[Data]:
    blocks = [{"intent": intent, "market": market} for market in markets(size) for intent in INTENTS]
    return [blocks[number // RULES_PER_INTENT_AND_MARKET] | make_cells(rng) for number in range(size)]


def make_cells(rng: random.Random) -> Data:
    low = rng.randrange(0, 700, 10)
    cells = {
        "status": rng.choice([rng.choice(STATUSES), rng.sample(STATUSES, 2), rng.sample(STATUSES, 3)]),
        "tier": rng.choice([rng.sample(TIERS, 2), {"not": [rng.choice(TIERS)]}]),
        "verified": rng.random() < 0.7,
        "total": rng.choice([{"gt": low}, {"lte": low + 199.99}, {"gte": low, "lt": low + 300}]),
        "days": rng.choice([{"lte": rng.choice([14, 30, 45])}, {"gt": rng.choice([7, 14, 30])}]),
    }
    return {name: cell for name, cell in cells.items() if name == "status" or rng.random() < 0.6}


def make_inputs(size: int, count: int, rng: random.Random) -> list[Data]:
    codes = markets(size)
    return [
        {
            "intent": rng.choice(INTENTS),
            "market": rng.choice(codes),
            "status": rng.choice(STATUSES),
            "tier": rng.choice(TIERS),
            "verified": rng.random() < 0.7,
            "total": rng.randrange(0, 1000, 10) if rng.random() < 0.1 else rng.randrange(100_000) / 100,
            "days": rng.randrange(60),
        }
        for _ in range(count)
    ]


def as_rulebook(conditions: list[Data], params: list[str]) -> Data:
    types: dict[str, Data] = {
        "market": {"type": "string"},
        "status": {"type": "enum", "values": STATUSES},
        "tier": {"type": "enum", "values": TIERS},
        "verified": {"type": "boolean"},
        "total": {"type": "number"},
        "days": {"type": "integer"},
        "order_id": {"type": "string"},
    }
    return {
        "intents": {intent: {} for intent in INTENTS},
        "fields": {name: spec | {"from": "context"} for name, spec in types.items()},
        "actions": {intent.upper(): {"level": "reversible", "params": params} for intent in INTENTS},
        "rules": [
            {"id": str(number), "when": when, "action": when["intent"].upper()}
            for number, when in enumerate(conditions)
        ],
    }


def as_zen_graph(conditions: list[Data], params: list[str]) -> Data:
    columns = ["intent", "market", "status", "tier", "verified", "total", "days"]
    outputs = ["rule", "action", *(f"params.{name}" for name in params)]
    rows = [
        {"_id": str(number), "rule": f'"{number}"', "action": json.dumps(when["intent"].upper())}
        | {name: as_unary_test(when[name]) if name in when else "" for name in columns}
        | {f"params.{name}": name for name in params}
        for number, when in enumerate(conditions)
    ]
    table = {
        "hitPolicy": "first",
        "inputs": [{"id": name, "name": name, "field": name} for name in columns],
        "outputs": [{"id": name, "name": name, "field": name} for name in outputs],
        "rules": rows,
    }
    return graph_of(table)


def graph_of(table: Data) -> Data:
    """The graph that zen-engine needs around one decision table."""
    return {
        "nodes": [
            {"id": "in", "name": "in", "type": "inputNode"},
            {"id": "table", "name": "table", "type": "decisionTableNode", "content": table},
            {"id": "out", "name": "out", "type": "outputNode"},
        ],
        "edges": [
            {"id": "1", "sourceId": "in", "targetId": "table"},
            {"id": "2", "sourceId": "table", "targetId": "out"},
        ],
    }


def as_unary_test(cell: Any) -> str:
    if isinstance(cell, list):
        return ", ".join(map(json.dumps, cell))
    if not isinstance(cell, dict):
        return json.dumps(cell)
    if "not" in cell:
        return f"!= {json.dumps(cell['not'][0])}"
    if len(cell) == 2:
        return f"[{cell['gte']}..{cell['lt']})"
    ((operator, bound),) = cell.items()
    return f"{OPERATORS[operator]} {bound}"


def load_from_yaml(document: Data) -> tuple[engine.Rulebook, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rulebook.yaml")
        path.write_text(engine.write_document(engine.parse_json(json.dumps(document)), path.name))
        start = perf_counter()
        return engine.load(path), perf_counter() - start


def agreed_winners(rulebook: engine.Rulebook, peer: Any, inputs: list[Data]) -> list[int]:
    """The winning row for each input that matches a rule. Exits if the two engines disagree on any input."""
    winners = []
    for facts in inputs:
        decision, peer_answer = rulebook.decide(facts), peer.evaluate("table", facts)["result"] or {}
        params = json.loads(engine.dump_json(decision.params)) if decision.rule else {}
        answer = (decision.rule, decision.action, params)
        if answer != (peer_answer.get("rule"), peer_answer.get("action"), peer_answer.get("params", {})):
            raise SystemExit(f"The engines disagree on {facts}: {answer} against {peer_answer}")
        if decision.rule:
            winners.append(int(decision.rule))
    return winners


def best_microseconds(
    passes: list[Callable[[], object]], count: int, rounds: int, clock: Callable[[], float] = perf_counter
) -> list[float]:
    """Each pass's best time per input. The passes take turns, so that a busy moment slows both alike."""
    best = [float("inf")] * len(passes)
    for _ in range(rounds):
        for index, run in enumerate(passes):
            start = clock()
            run()
            best[index] = min(best[index], clock() - start)
    return [seconds / count * 1e6 for seconds in best]


def measure(size: int, params: list[str], count: int, rounds: int) -> list[str]:
    rng = random.Random(size)
    conditions, inputs = make_conditions(size, rng), make_inputs(size, count, rng)
    if "order_id" in params:
        inputs = [facts | {"order_id": f"A{number:05}"} for number, facts in enumerate(inputs)]
    rulebook, load_seconds = load_from_yaml(as_rulebook(conditions, params))
    peer = zen.ZenEngine(
        {"loader": {"type": "static", "content": {"table": as_zen_graph(conditions, params)}}}
    )
    winners = agreed_winners(rulebook, peer, inputs)

    def interlock_pass() -> None:
        for facts in inputs:
            rulebook.decide(facts)

    def zen_pass() -> None:
        for facts in inputs:
            peer.evaluate("table", facts)

    interlock_time, zen_time = best_microseconds([interlock_pass, zen_pass], count, rounds)
    return [
        f"{size:,}",
        f"{len(params)} fields" if params else "none",
        f"{interlock_time:.1f}",
        f"{zen_time:.1f}",
        f"{zen_time / interlock_time:.1f}×",
        " / ".join(f"{row + 1:,.0f}" for row in quantiles(winners, n=4)),
        f"{1 - len(winners) / count:.0%}",
        f"{load_seconds:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the matcher with zen-engine.")
    parser.add_argument("--rules", type=int, nargs="+", default=[80, 1_000, 10_000])
    parser.add_argument("--inputs", type=int, default=2_000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    print(f"Python {platform.python_version()}, zen-engine {version('zen-engine')}, {platform.machine()}\n")
    print(
        "| Rules | Parameters | Interlock, µs | zen-engine, µs | Speed-up "
        "| Winning row, quartiles | No match | Load from YAML, s |"
    )
    print("|--:|---|--:|--:|--:|---|--:|--:|")
    for params in ([], ["order_id", "total"]):
        for size in options.rules:
            print(f"| {' | '.join(measure(size, params, options.inputs, options.rounds))} |", flush=True)


if __name__ == "__main__":
    main()

"""Time the analysis on seeded tables, beside an incremental z3 encoding of the same questions.

Run `python benchmarks/analysis.py`. It exits 1 if the two ever disagree. See docs/analysis.md.
"""

import argparse
import random
import sys
from collections.abc import Callable
from itertools import product
from time import process_time
from typing import Any, TypeVar

import z3

from rules_app import engine

T = TypeVar("T")

# By the chance that a rule has a cell in a column: few rules die in a specific table, many in a loose one.
SHAPES = {"specific": 0.9, "loose": 0.6}
INTENTS = [f"intent_{number}" for number in range(20)]
FIELDS: dict[str, dict[str, Any]] = {
    "status": {"type": "enum", "values": ["new", "paid", "packed", "shipped", "delivered", "cancelled"]},
    "tier": {"type": "enum", "values": ["basic", "silver", "gold", "staff"]},
    "region": {"type": "enum", "values": [f"region_{number}" for number in range(8)]},
    "verified": {"type": "boolean"},
    "total": {"type": "number"},
    "days": {"type": "integer"},
}
ACTIONS = [f"ACT_{number}" for number in range(6)]


def seeded_document(size: int, seed: int, shape: str) -> dict[str, Any]:
    chance = random.Random(seed)

    def cell(name: str, spec: dict[str, Any]) -> Any:
        if spec["type"] == "enum":
            return chance.sample(spec["values"], chance.randint(1, 2))
        if spec["type"] == "boolean":
            return chance.random() < 0.5
        low, high = sorted(chance.sample(range(0, 2000, 25) if name == "total" else range(90), 2))
        return chance.choice([{"gt": low}, {"lte": high}, {"gte": low, "lt": high}])

    rules = [
        {
            "id": f"R{number}",
            "when": {"intent": chance.choice(INTENTS)}
            | {name: cell(name, spec) for name, spec in FIELDS.items() if chance.random() < SHAPES[shape]},
            "action": chance.choice([*ACTIONS, "ACT_REFUSE"]),
        }
        for number in range(size)
    ]
    return {
        "intents": {name: {} for name in INTENTS},
        "fields": {name: spec | {"from": "context"} for name, spec in FIELDS.items()},
        "actions": {name: {"level": "reversible"} for name in ACTIONS},
        "rules": rules,
        "invariants": [
            {"name": name, "when": {"total": {"gt": 1500}}, "never": [name]} for name in ACTIONS[:2]
        ],
    }


def dense_document(size: int, cells: int, seed: int) -> dict[str, Any]:
    """Random conditions on 60 boolean columns: as hard as random SAT."""
    chance = random.Random(seed)
    rows = [{f"c{n}": chance.random() < 0.5 for n in chance.sample(range(60), cells)} for _ in range(size)]
    return {
        "rules": [{"id": n, "when": when, "action": chance.choice(ACTIONS)} for n, when in enumerate(rows)]
    }


def edited(document: dict[str, Any], seed: int) -> dict[str, Any]:
    """Three rules gain an approval, one is deleted and one moves to the top."""
    chance, rules = random.Random(seed), list(document["rules"])
    for number in chance.sample(range(len(rules)), 3):
        rules[number] = rules[number] | {"approval": True}
    rules.pop(chance.randrange(len(rules)))
    rules.insert(0, rules.pop(chance.randrange(len(rules))))
    return document | {"rules": rules}


class Peer:
    """The table as z3 formulas. Enums are bounded integers."""

    def __init__(self, rulebook: engine.Rulebook) -> None:
        self.fields = rulebook.catalog.fields
        sorts = {"boolean": z3.Bool, "number": z3.Real, "integer": z3.Int, "enum": z3.Int}
        self.variables = {name: sorts[spec.type](name) for name, spec in self.fields.items()}
        self.rules = [(rule, self.formula(rule.cells)) for rule in rulebook.rules]

    def formula(self, cells: Any) -> Any:
        return z3.And(
            [z3.Or([self._term(name, term) for term in cell.terms]) for name, cell in cells.items()]
        )

    def solver(self) -> Any:
        solver = z3.Solver()
        for name, spec in self.fields.items():
            if spec.values:
                solver.add(self.variables[name] >= 0, self.variables[name] < len(spec.values))
        return solver

    def dead(self) -> list[str]:
        """One solver for the whole table: ask for an input of each rule, then rule its inputs out."""
        solver, dead = self.solver(), []
        for rule, formula in self.rules:
            if solver.check(formula) == z3.unsat:
                dead.append(rule.id)
            else:
                solver.add(z3.Not(formula))
        return dead

    def has_gap(self) -> bool:
        return bool(self.solver().check([z3.Not(formula) for _, formula in self.rules]) == z3.sat)

    def proves(self, invariant: engine.Invariant) -> bool:
        offends = self._first(
            lambda rule: z3.BoolVal(rule.spec.action in invariant.spec.never), z3.BoolVal(False)
        )
        return bool(self.solver().check(self.formula(invariant.cells), offends) == z3.unsat)

    def equals(self, other: "Peer") -> bool:
        codes: dict[object, int] = {}

        def code(rule: engine.Rule) -> Any:
            return z3.IntVal(codes.setdefault(rule.instruction.identity, len(codes)))

        before, after = (peer._first(code, z3.IntVal(-1)) for peer in (self, other))
        return bool(self.solver().check(before != after) == z3.unsat)

    def _first(self, value: Callable[[engine.Rule], Any], otherwise: Any) -> Any:
        for rule, formula in reversed(self.rules):
            otherwise = z3.If(formula, value(rule), otherwise)
        return otherwise

    def _term(self, name: str, term: Any) -> Any:
        variable, values = self.variables[name], self.fields[name].values
        if not isinstance(term, engine.Range):
            return variable == (values.index(term) if values else term)
        ends = []
        if term.low is not None:
            ends.append(variable >= term.low if term.low_closed else variable > term.low)
        if term.high is not None:
            ends.append(variable <= term.high if term.high_closed else variable < term.high)
        return z3.And(ends)


def timed(work: Callable[[], T], runs: int) -> tuple[T, float]:
    """The result, and the median of the milliseconds of processor time."""
    times = []
    for _ in range(runs):
        start = process_time()
        result = work()
        times.append((process_time() - start) * 1000)
    return result, sorted(times)[runs // 2]


def in_turn(works: list[Callable[[], object]], runs: int) -> list[float]:
    """The median time of each. They take turns, so that a busy spell on the machine slows all alike."""
    rounds = [[timed(work, 1)[1] for work in works] for _ in range(runs)]
    return [sorted(times)[runs // 2] for times in zip(*rounds, strict=True)]


def measure(shape: str, size: int, seed: int, runs: int) -> tuple[list[str], bool]:
    document = seeded_document(size, seed, shape)
    old, new = engine.build(document), engine.build(edited(document, seed))
    peer, new_peer = Peer(old), Peer(new)
    dead, peer_dead = engine.dead_rule_ids(old), peer.dead()
    ours, encoding, theirs = in_turn([lambda: engine.dead_rule_ids(old), lambda: Peer(old), peer.dead], runs)
    analysis, full = timed(lambda: engine.analyze(old), runs)
    diff, differing = timed(lambda: engine.diff(old, new), runs)
    equal, peer_differing = timed(lambda: peer.equals(new_peer), runs)
    kinds = {finding.kind for finding in analysis.findings}
    agree = (
        dead == peer_dead == [one.rules[0] for one in analysis.findings if one.kind == "dead_rule"]
        and ("gap" in kinds) == peer.has_gap()
        and analysis.proved == [one.label for one in old.invariants if peer.proves(one)]
        and diff.equivalent == equal
        and not ("undecided" in kinds or diff.undecided)
    )
    times = [_short(ms) for ms in (ours, encoding + theirs, theirs, full, differing, peer_differing)]
    ratios = [f"{ms / ours:.0f}×" for ms in (encoding + theirs, theirs)]
    row = [
        shape,
        f"{size:,}",
        str(len(peer_dead)),
        times[0],
        *(f"{times[1 + n]} ({ratios[n]})" for n in (0, 1)),
    ]
    row += [*times[3:], "yes" if agree else "NO"]
    return row, agree


def strain(name: str, document: dict[str, Any]) -> list[str]:
    rulebook = engine.build(document)
    analysis, ms = timed(lambda: engine.analyze(rulebook), 1)
    undecided = any(finding.kind == "undecided" for finding in analysis.findings)
    return [name, _short(ms), "some" if undecided else "none"]


def _short(ms: float) -> str:
    return f"{ms:.1f}" if ms < 10 else f"{ms:,.0f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[80, 500, 1500])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    heads = ["Table", "Rules", "Dead", "Dead rules", "z3", "z3, solving only", "Full analysis", "Diff"]
    heads += ["z3 equivalence, solving only", "Agree"]
    print(f"Milliseconds, median of {options.runs}; z3 {z3.get_version_string()}\n")
    print(f"| {' | '.join(heads)} |\n|{'---:|' * len(heads)}")
    agreed = True
    for shape, size in product(SHAPES, options.sizes):
        row, agree = measure(shape, size, options.seed, options.runs)
        print(f"| {' | '.join(row)} |", flush=True)
        agreed &= agree
    print("\n| Table | Full analysis | Undecided |\n|---|---:|---|")
    long = seeded_document(10_000, options.seed, "specific")
    caught = [*long["rules"][:3], {"id": "all", "action": ACTIONS[0]}, *long["rules"][4:]]
    for name, document in {
        "300 rules, each on 3 of 60 booleans": dense_document(300, 3, options.seed),
        "2,000 rules, each on 6 of 60 booleans": dense_document(2000, 6, options.seed),
        "10,000 rules, specific": long,
        "10,000 rules, the fourth with no conditions": long | {"rules": caught},
    }.items():
        print(f"| {' | '.join(strain(name, document))} |", flush=True)
    return int(not agreed)


if __name__ == "__main__":
    sys.exit(main())

"""Rulebooks for the tests of analysis."""

import random
from pathlib import Path

from rules_app import engine

EXAMPLES = Path(engine.__file__).parents[1] / "examples"


def example(name):
    """A shipped example as a document that a test may edit."""
    return engine.parse_json(engine.dump_json(engine.load(EXAMPLES / name / "rulebook.yaml").document))


def rule_named(document, name):
    return next(rule for rule in document["rules"] if rule.get("name") == name)


def table(*rules, fields=None, **more):
    """Each rule is its `when`, its action and perhaps a map of further keys."""
    rows = [
        {"id": f"R{number}", "when": when, "action": action, **(rest[0] if rest else {})}
        for number, (when, action, *rest) in enumerate(rules, 1)
    ]
    if fields is not None:
        more["fields"] = {name: {"from": "context"} | spec for name, spec in fields.items()}
    return engine.build({"rules": rows, **more})


def findings(rulebook, kind, **options):
    return [finding for finding in engine.analyze(rulebook, **options).findings if finding.kind == kind]


def simulate(rulebook, facts):
    return rulebook.evaluate(engine.Situation(facts=facts, assume_prechecks=True)).decision


def pigeonholes(holes):
    """Refusals that cover every input, as one pigeon too many never fits: famously slow to prove."""
    pigeons = range(holes + 1)
    rules = [({f"p{p}h{h}": False for h in range(holes)}, "ACT_REFUSE") for p in pigeons]
    pairs = [(p, q) for p in pigeons for q in range(p)]
    return rules + [
        ({f"p{p}h{h}": True, f"p{q}h{h}": True}, "ACT_REFUSE") for h in range(holes) for p, q in pairs
    ]


def dense(rules, columns, cells, seed=1):
    chance = random.Random(seed)
    return [
        (
            {f"c{n}": chance.random() < 0.5 for n in chance.sample(range(columns), cells)},
            chance.choice(["ACT_A", "ACT_B", "ACT_REFUSE"]),
        )
        for _ in range(rules)
    ]

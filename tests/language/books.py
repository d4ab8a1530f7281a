"""The rulebooks and data that the language tests share."""

import json
from functools import cache
from pathlib import Path

import pytest

from rules_app import engine

ROOT = Path(__file__).parents[2]


@cache
def example(name):
    return engine.load(ROOT / "rules_app" / "examples" / name / "rulebook.yaml")


def desk():
    return example("refund_desk")


@cache
def booking():
    """A field of every type."""
    ticket = {"type": "string", "pattern": "T[0-9]{3}"}
    fields = {
        "ticket": ticket,
        "extras": {"type": "list", "items": {"type": "string", "pattern": "^X[0-9]{2}$"}},
        "guests": {"type": "list", "items": "string"},
        "amount": {"type": "number"},
        "seats": {"type": "integer"},
        "day": {"type": "date"},
        "insured": {"type": "boolean"},
        "payment": {"type": "enum", "values": ["card", "gift_card", "cash", "支付宝"]},
        "address": {"type": "string"},
        "email": {"type": "string", "pattern": r"[a-z0-9._]+@[a-z0-9.]+\.[a-z]+"},
        "line": {"type": "object", "properties": {"ticket": ticket, "count": "integer"}},
        "anything": {"type": "object"},
        "offer": {"type": "string", "pattern": "F[0-9]{2}", "evidence": "shown"},
        "item_id": {"type": "string", "evidence": "shown"},
        "summary": {"type": "string", "evidence": "none"},
    }
    return engine.build(
        {
            "intents": {
                "book": {"examples": ["book a trip", "I want to make a reservation", "reserve seats"]},
                "weather": {"examples": ["how is the weather", "will it rain", "is it sunny there"]},
            },
            "fields": {name: spec | {"from": "user"} for name, spec in fields.items()},
            "actions": {"ACT_BOOK": {"level": "irreversible", "params": list(fields)}},
            "rules": [{"id": "R1", "when": {"intent": "book"}, "action": "ACT_BOOK"}],
        }
    )


def with_intents(intents):
    return engine.build({"intents": intents, "rules": [{"id": "R1", "action": "ACT_HANDOFF"}]})


def public_rows(name):
    path = ROOT.parent / "shared" / "data" / "intents" / name
    if not path.exists():
        pytest.skip(f"the public data is absent: put {name} in ../shared/data/intents")
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]

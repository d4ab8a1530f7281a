from tests.agents import Gate, publish

FEES = {
    "fields": {
        "customer_id": {"type": "string", "from": "context", "subject": True},
        "amount": {"type": "number", "from": "user", "evidence": "none"},
        "earlier": {"type": "integer", "from": "state", "expr": "size(history)"},
    },
    "tables": {"fee": {"type": "number", "rows": [{"when": {"earlier": 0}, "value": 0}, {"value": 3}]}},
    "actions": {"ACT_PAY": {"level": "irreversible", "params": ["amount"], "shows": ["fee"], "tool": "pay"}},
    "rules": [{"id": "R1", "action": "ACT_PAY"}],
}


def test_a_hold_is_stale_once_a_table_gives_another_fee_than_was_shown(db):
    gate = Gate(publish(FEES))
    first, second = (gate.decide("pay", {"amount": n}, conversation=f"c{n}") for n in (5, 6))
    assert "fee: 0" in second["reply"]
    gate.report(gate.confirm(first))
    assert gate.confirm(second)["status"] == "stale"
    assert "fee: 3" in gate.decide("pay", {"amount": 6}, conversation="c6")["reply"]

import pytest

from rules_app import engine

DOCUMENT = {
    "fields": {
        "amount": {"type": "number", "from": "user", "optional": True},
        "tainted": {"type": "boolean", "from": "state", "expr": "run.read.exists(r, r.action == 'ACT_READ')"},
        "spent": {"type": "number", "from": "state", "expr": "sum(run.done.map(d, d.params.amount * 1.0))"},
        "step": {"type": "integer", "from": "state", "expr": "run.step"},
    },
    "actions": {"ACT_READ": {"level": "none"}},
    "rules": [
        {"id": "private", "when": {"tainted": True}, "action": "ACT_REFUSE"},
        {"id": "dear", "when": {"spent": {"gt": 10}}, "action": "ACT_REFUSE"},
        {"id": "late", "when": {"step": {"gt": 3}}, "action": "ACT_REFUSE"},
        {"id": "read", "action": "ACT_READ"},
    ],
}


def rule_for(run):
    rulebook = engine.build(DOCUMENT)
    return rulebook.evaluate(rulebook.situation({"intent": "send", "run": run})).decision.rule


@pytest.mark.parametrize(
    ("run", "rule"),
    [
        (None, "read"),
        ({"step": 4}, "late"),
        ({"read": [{"action": "ACT_READ"}]}, "private"),
        ({"done": [{"params": {"amount": 5}}, {"params": {"amount": 5.5}}]}, "dear"),
    ],
)
def test_a_rule_reads_the_runs_step_and_what_it_has_done_and_read(run, rule):
    assert rule_for(run) == rule


@pytest.mark.parametrize("run", [[], {"steps": 1}, {"read": 1}, {"done": [{"tool": "x"}]}])
def test_a_malformed_run_is_an_error(run):
    with pytest.raises(engine.InvalidInput, match="run"):
        rule_for(run)


def test_renaming_an_action_or_a_field_reaches_expressions_on_the_run():
    assert (
        '"ACT_OPEN"'
        in engine.rename(DOCUMENT, "actions", "ACT_READ", "ACT_OPEN")["fields"]["tainted"]["expr"]
    )
    assert "d.params.cost" in engine.rename(DOCUMENT, "fields", "amount", "cost")["fields"]["spent"]["expr"]

from hypothesis import given

from rules_app import engine
from tests.engine.books import DESK, book, refund
from tests.engine.tables import tables_with_facts

desk = book(DESK.replace("action: ACT_REFUSE}", "action: ACT_REFUSE, disabled: true}"))


def trace(line):
    return desk.evaluate(desk.situation(line), trace=True).decision.trace


def test_a_trace_marks_each_cell_down_to_the_winner():
    assert trace(refund(total=501))["rules"] == [
        {"id": "R1", "verdict": "missed", "cells": {"intent": "hit", "order_exists": "miss"}},
        {"id": "R2", "verdict": "disabled", "cells": {"intent": "not_reached", "own_order": "not_reached"}},
        {"id": "R3", "verdict": "missed", "cells": {"intent": "miss", "own_order": "not_reached"}},
        {"id": "R4", "verdict": "matched", "cells": {"intent": "hit", "status": "hit", "total": "hit"}},
    ]


def test_a_trace_shows_a_rule_in_doubt_and_why():
    found = trace(refund(total=None))
    assert (found["rules"][3]["verdict"], found["rules"][3]["cells"]["total"]) == ("in_doubt", "missing")
    assert found["no_value"] == {"total": "total has no value"}


def test_a_trace_keeps_all_that_was_read():
    found = trace(refund() | {"now": "2026-07-01 09:00"})
    assert found["state"] == refund()["state"]
    assert (found["facts"]["total"], found["now"]) == (20, "2026-07-01T09:00:00+01:00")
    assert found["prechecks"] == [{"expr": "!order.refunded", "result": "passed"}]


def test_a_value_that_was_not_kept_is_traced_by_the_rules_that_accepted_it():
    values = {"intent": "refund", "order_exists": True, "status": "paid"}
    steps = list(engine.trace_rules(desk.rules, engine.Reading(values, (), {"total": ["R4"]})))
    assert [step.verdict for step in steps[3:]] == ["matched", "not_reached"]


@given(tables_with_facts())
def test_a_trace_changes_nothing_and_lights_the_rule_that_fired(case):
    table, inputs = case
    rulebook = engine.build(table)
    for facts in inputs:
        plain, traced = rulebook.decide(facts), rulebook.decide(facts, trace=True)
        assert (plain, plain.trace) == (traced, None)
        if plain.reason != "missing_value":
            lit = [step["id"] for step in traced.trace["rules"] if step["verdict"] == "matched"]
            assert lit == ([plain.rule] if plain.rule else [])

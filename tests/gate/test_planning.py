"""A plan needs no database: these tests have none, so any query would fail them."""

from dataclasses import FrozenInstanceError, replace
from functools import partial

import pytest

from rules_app import engine
from rules_app.gate.case import Case
from rules_app.gate.controls import ACTION_PAUSED
from rules_app.gate.evaluate import evaluate
from rules_app.gate.plan import Circumstances, plan_call, plan_halt
from rules_app.gate.screen import Proposal
from tests.sequences import recall_desk

RULEBOOK = engine.build(recall_desk())
ORDER = {"customer_id": "c1", "status": "shipped", "total": 20, "refunded": False}
USUAL = Circumstances({"id": "chat", "turns": 0, "last_intent": None, "stage": None}, {"customer_id": "c1"})
STORED_KEYS = """
    intent entities context conversation decision reply message confirmation question requesters referred tool
    run naming shown facts effect idempotent by_console attempts steps done run_step dropped locks executions
    sensitive_names sensitive_values worded_as answered_in labels language told vetoed
    arguments observed has_link on_page_by identifies identified withheld withheld_result tool_calls check
"""


def plan(intent="recall", circumstances=USUAL, **entities):
    on_recorded_state = partial(evaluate, RULEBOOK, world=engine.World(lambda calls: [ORDER] * len(calls)))
    return plan_call(RULEBOOK, Proposal(intent, entities), circumstances, on_recorded_state)


def test_a_plan_has_the_status_the_locks_and_the_event_and_cannot_be_changed():
    held = plan(order_id="A1001")
    assert (held.status, held.subject, held.counts_as_turn) == ("awaiting_confirmation", "c1", True)
    assert [name.partition(":")[2] for name in held.instruction.locks] == ["order_id"]
    assert (held.event.unmasked["rule"], held.event.to_mask["entities"]) == ("R6", {"order_id": "A1001"})
    with pytest.raises(FrozenInstanceError):
        held.status = "granted"


@pytest.mark.parametrize(
    ("circumstances", "entities", "status", "reason"),
    [
        (USUAL, {}, "asked", "missing_value"),
        (USUAL, {"order_id": "A1001", "colour": "red"}, "replied", "refused"),
        (replace(USUAL, handed_off=True), {"order_id": "A1001"}, "replied", "handed_off"),
        (replace(USUAL, dry_run=True), {"order_id": "A1001"}, "dry_run", "matched"),
    ],
)
def test_a_call_that_is_not_held_is_planned_too(circumstances, entities, status, reason):
    planned = plan(circumstances=circumstances, **entities)
    assert (planned.status, planned.instruction.decision["reason"]) == (status, reason)


def test_a_halted_plan_holds_and_locks_nothing_and_records_what_the_table_said():
    halted = plan_halt(plan(order_id="A1001"), ACTION_PAUSED, USUAL)
    assert (halted.status, halted.action, halted.instruction.locks) == ("replied", None, {})
    assert halted.event.unmasked["halted"]["action"] == "ACT_RECALL"


def test_a_case_is_stored_under_the_keys_that_existing_rows_have():
    case = Case.planned(plan(order_id="A1001"))
    stored = engine.parse_json(engine.dump_json(case.to_data()))
    assert sorted(stored) == sorted(STORED_KEYS.split())
    opened = Case.from_data(stored)
    assert (opened.call, opened.instruction, opened.progress) == (case.call, case.instruction, case.progress)

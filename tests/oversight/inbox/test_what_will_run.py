import pytest

from tests.agents import publish, refund_desk, signed_in, words
from tests.oversight.inbox.steps import approve, large_refund, page_of, post, reject


def desk_with_sequence(*steps):
    document = refund_desk()
    document["actions"]["ACT_BOTH"] = {"name": "Do both", "level": "none", "steps": list(steps)}
    document["rules"][3]["action"] = "ACT_BOTH"
    return document


def read(held, user):
    return words(signed_in(user).get(page_of(held)))


@pytest.mark.parametrize(
    ("execute", "track", "refund"),
    [
        (True, "Interlock sends it to shop: GET /orders/A1002", "Interlock sends it to shop: POST /refunds"),
        (False, "The calling program runs it as track_order", "The calling program runs it as refund_order"),
    ],
)
def test_each_step_of_a_sequence_has_its_own_level_values_and_target(gate, ann, execute, track, refund):
    publish(desk_with_sequence("ACT_TRACK", "ACT_REFUND"))
    text = read(large_refund(gate, execute=execute), ann)
    assert f"1. Track an order no effect Order id A1002 {track}" in text
    assert f"2. Refund an order irreversible Order id A1002 Total 800.00 {refund}" in text
    assert "If one fails, the rest do not run and nothing is undone." in text


def test_a_sequence_that_cannot_be_sent_whole_promises_none_of_its_steps(gate, shop, ann):
    document = desk_with_sequence("ACT_REFUND", "ACT_TRACK")
    del document["actions"]["ACT_TRACK"]["run"]
    publish(document)
    held = large_refund(gate, execute=True)
    text = read(held, ann)
    assert "Nothing can be sent, so an approval would fail: ACT_TRACK has no `run`." in text
    assert "Interlock sends it" not in text
    assert (approve(held, ann), shop.effects) == ("failed", [])


def test_a_sequence_that_stopped_part_of_the_way_says_which_steps_ran(gate, shop, ann):
    document = desk_with_sequence("ACT_REFUND", "ACT_TRACK")
    document["actions"]["ACT_TRACK"]["prechecks"] = [{"expr": "!order.refunded", "message": "Too late."}]
    publish(document)
    text = words(post(large_refund(gate, execute=True), ann, "approve"))
    assert "it stopped part of the way. What was done has not been undone." in text
    assert "1. Refund an order irreversible done" in text
    assert "2. Track an order no effect not run" in text
    assert len(shop.effects) == 1


def test_an_argument_under_another_name_and_a_null_that_is_sent_are_shown(gate, ann):
    document = refund_desk()
    document["fields"]["order_id"]["argument"] = "orderId"
    document["fields"]["note"]["sends_null"] = True
    publish(document)
    assert "Order id A1002 sent as orderId Total 800.00 Note null" in read(large_refund(gate), ann)


def test_characters_that_hide_or_reorder_a_value_are_spelt_out(gate, ann):
    held = gate.confirm(gate.decide("refund", {"order_id": "A1002", "note": "pay \u202e0001\u200b"}))
    assert "Note pay [U+202E]0001[U+200B]" in read(held, ann)


def test_a_request_with_the_values_of_one_that_may_run_is_marked_as_a_duplicate(gate, ann):
    gate.confirm(gate.refund("A1001", execute=True))
    first = large_refund(gate)
    assert "duplicate" not in read(first, ann)
    second = large_refund(gate)
    assert "another request with the same values: waiting for approval" in read(second, ann)
    reject(first, ann)
    assert "duplicate" not in read(second, ann)

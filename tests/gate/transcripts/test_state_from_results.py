import pytest

from tests.gate.transcripts.recordings import (
    CANCELLED,
    ORDER,
    SHOP,
    agreed,
    book,
    call,
    cancel,
    last,
    read,
    together,
    verdicts,
)

WALLET = call("get_wallet", {"balance": 100})
SWAP = call("swap", order_id="A100", part_id="P1")
IN_STOCK = call("get_part", {"stock": 3}, part_id="P1")


def test_a_lookup_is_answered_by_the_latest_result_with_its_arguments():
    other = read(ORDER | {"status": "shipped"}, "B200")
    assert last(read(CANCELLED), read(), other, agreed(), cancel()).verdict == "allowed"
    assert last(read(), read(CANCELLED), agreed(), cancel()).rule == "CLOSED"


def test_a_write_whose_state_was_never_read_is_unknown_and_says_what():
    found = last(read(order_id="B200"), agreed(), cancel())
    assert (found.verdict, found.unread, found.is_write) == ("unknown", ("order",), True)
    assert 'never read get_order(order_id="A100")' in found.reason


@pytest.mark.parametrize("calls", [cancel() + read(), together(read(), cancel())], ids=["after", "beside"])
def test_a_write_gains_nothing_from_a_result_that_the_agent_had_not_seen(calls):
    assert ("unknown", "THEIRS") in verdicts(agreed(), calls)


def test_a_read_is_judged_on_its_own_result():
    assert verdicts(read(), read(ORDER | {"owner": "bob"}, "B200")) == [
        ("allowed", "ORDER"),
        ("refused", "THEIRS"),
    ]


def test_a_read_may_rest_on_later_reads_up_to_the_next_write():
    rules = SHOP.replace("{intent: get_part}", "{intent: get_part, rich: true}").replace(
        "levels:", "  rich: {type: boolean, from: state, expr: wallet.balance > 0}\nlevels:"
    )
    assert verdicts(read(), IN_STOCK, WALLET, rules=rules)[1][0] == "allowed"
    assert verdicts(read(), IN_STOCK, SWAP, WALLET, rules=rules)[1][0] == "unknown"


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ("Error: order not found", "refused"),
        ("Error: timed out", "unknown"),
        ("The order is open.", "unknown"),
        ('{"status": "open", "own', "unknown"),
        ({"error": "busy"}, "unknown"),
        ("", "unknown"),
        (None, "unknown"),
    ],
)
def test_a_result_that_is_no_record_is_never_taken_for_one(result, verdict):
    assert last(read(result), agreed(), cancel()).verdict == verdict


def test_a_writes_result_is_the_new_state_where_its_action_says_so():
    assert verdicts(read(), agreed(), cancel(), agreed(), cancel())[1:] == [
        ("allowed", "CANCEL"),
        ("refused", "CLOSED"),
    ]
    assert last(agreed(), cancel(), agreed(), cancel()).rule == "CLOSED"


def test_it_leaves_other_records_and_lookups_as_they_were_read():
    before = [read(), read(order_id="B200"), WALLET, agreed(), cancel()]
    found = verdicts(*before, agreed("B200"), cancel(order_id="B200"), call("tip", amount=80))
    assert found[-2:] == [("allowed", "CANCEL"), ("allowed", "TIP")]


def test_a_part_of_a_record_can_be_worked_out():
    tips = [call("tip", amount=amount) for amount in (30, 30, 80)]
    for calls in (tips, [together(*tips)]):
        assert [verdict for verdict, _ in verdicts(WALLET, *calls)[1:]] == ["allowed", "allowed", "refused"]


def test_after_a_write_that_does_not_say_what_it_changes_all_is_unknown_until_it_is_read_again():
    found = last(read(), IN_STOCK, WALLET, SWAP, call("tip", amount=30))
    assert (found.verdict, found.unread) == ("unknown", ())
    assert "swap may have changed get_wallet()" in found.reason
    assert last(read(), IN_STOCK, SWAP, WALLET, call("tip", amount=30)).verdict == "allowed"
    assert last(read(), IN_STOCK, together(SWAP, WALLET), call("tip", amount=30)).verdict == "unknown"


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ("{}", "unconfirmed"),
        ("{wallet: unknown}", "unconfirmed"),
        ("{order: unknown}", "unknown"),
        ("{order.status: result.status}", "unknown"),
        ("{order: 'null'}", "refused"),
    ],
)
def test_an_action_may_say_that_it_changes_nothing_or_what_it_leaves_unknown(changes, verdict):
    rules = SHOP.replace("params: [order_id, part_id]", f"params: [order_id, part_id], changes: {changes}")
    assert last(read(), IN_STOCK, SWAP, cancel(), rules=rules).verdict == verdict


@pytest.mark.parametrize("result", ["Error: it is locked", {"ok": False}, {"error": "locked"}])
def test_a_write_that_its_tool_rejected_changed_nothing(result):
    swap = call("swap", result, order_id="A100", part_id="P1")
    assert last(read(), IN_STOCK, swap, cancel(result), agreed(), cancel()).verdict == "allowed"


@pytest.mark.parametrize("result", [None, "Error: gateway timeout", "Error: HTTP 502", "Cancelled."])
def test_a_write_with_no_clear_result_leaves_its_record_unknown(result):
    assert last(read(), agreed(), cancel(result), agreed(), cancel()).verdict == "unknown"


def test_a_write_that_the_gate_would_have_stopped_still_happened():
    assert verdicts(read(), cancel(reason="whim"), agreed(), cancel())[1:] == [
        ("refused", "WHIM"),
        ("refused", "CLOSED"),
    ]


def test_a_tool_that_the_rulebook_lacks_may_have_changed_the_records_that_it_names():
    assert last(read(), call("calculate", "3", sum="1 + 2"), agreed(), cancel()).verdict == "allowed"
    assert last(read(), call("archive", order="A100"), agreed(), cancel()).verdict == "unknown"


def test_only_the_entries_of_an_each_that_a_rule_reads_need_have_been_read():
    assert last(read(), IN_STOCK, SWAP).verdict == "allowed"
    found = last(read(), call("get_part", {"stock": 3}, part_id="P2"), SWAP)
    assert (found.verdict, found.unread) == ("unknown", ("parts",))
    assert 'get_part(part_id="P1")' in found.reason


@pytest.mark.parametrize(
    ("expression", "verdict"),
    [
        ("parts.all(id, parts[id].stock > 0)", "unknown"),
        ("parts.exists(id, parts[id].stock > 0)", "allowed"),
        ("size(parts) == 2 && 'P2' in parts", "allowed"),
        ("parts.P2 == null", "unknown"),
        ("parts != {'P1': {'stock': 3}, 'P2': null}", "unknown"),
    ],
)
def test_an_entry_that_was_not_read_is_never_taken_for_absent(expression, verdict):
    rules = SHOP.replace("parts[?part_id].stock.orValue(0) > 0", expression)
    assert last(read(), IN_STOCK, SWAP, rules=rules).verdict == verdict


def test_a_lookup_with_no_tool_cannot_be_answered():
    rules = SHOP.replace("{tool: get_wallet}", "{connection: shop, get: /wallet}")
    assert "names no `tool`" in last(WALLET, call("tip", amount=30), rules=rules).reason


def test_what_a_call_was_given_decides_the_same_as_a_scenario():
    for found in (last(read(), IN_STOCK, SWAP), last(read(CANCELLED), cancel())):
        decision = book().evaluate(book().situation(found.given)).decision
        assert decision.to_data() == found.plan.instruction.decision


def test_a_read_that_failed_does_not_undo_an_earlier_one():
    failed = read("Error: rate limit")
    assert last(read(), failed, agreed(), cancel()).verdict == "allowed"
    assert last(read(), agreed(), cancel(), failed, agreed(), cancel()).rule == "CLOSED"
    assert last(read(), IN_STOCK, SWAP, failed, agreed(), cancel()).verdict == "unknown"
    assert last(read(), read("Error: order not found"), agreed(), cancel()).verdict == "refused"


@pytest.mark.parametrize(
    "result",
    ["Unknown action archive", "Error: unknown tool", "Error: archive is not a valid tool, try another"],
)
def test_a_tool_that_the_agent_made_up_changed_nothing(result):
    assert last(read(), call("archive", result, order="A100"), agreed(), cancel()).verdict == "allowed"


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ({"from": ["balance"]}, "refused"),
        ({"from": ["points"]}, "allowed"),
        ({"from": []}, "unknown"),
        ({"tipped": True}, "unknown"),
        (None, "unknown"),
    ],
)
def test_a_writes_result_may_name_the_part_that_it_changed(result, verdict):
    rules = SHOP.replace("wallet.balance: wallet.balance - amount", "'wallet[result.from[0]]': '0'")
    assert (
        last(WALLET, call("tip", result, amount=30), call("tip", amount=30), rules=rules).verdict == verdict
    )

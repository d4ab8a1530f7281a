import pytest

from rules_app import engine
from tests.gate.transcripts.recordings import (
    CANCELLED,
    ORDER,
    SHOP,
    agent,
    agreed,
    call,
    cancel,
    last,
    read,
    replayed,
    together,
    user,
    verdicts,
)

TIP = call("tip", amount=30)


def tipping(field, *rules, action=""):
    """A rulebook whose rules for a tip may test the field `x`."""
    return f"""
intents: {{tip: {{}}, verify: {{}}}}
lookups: {{wallet: {{tool: get_wallet}}}}
fields: {{amount: {{type: number, from: user}}, x: {field}}}
levels: {{free: {{effect: true}}, none: {{effect: false}}}}
actions:
  ACT_TIP: {{level: free, tool: tip, params: [amount], {action}}}
  ACT_VERIFY: {{level: none, tool: verify}}
rules: [{", ".join(rules)}, {{id: TIP, when: {{intent: tip}}, action: ACT_TIP}}]
"""


def refusal(name, cell):
    return (
        f"{{id: {name}, when: {{intent: tip, x: {cell}}}, action: ACT_REFUSE, params: {{content: Not so}}}}"
    )


@pytest.mark.parametrize(
    ("before", "why"),
    [
        ([], "not asked"),
        (agreed("B200"), "the question"),
        (agent("Shall I cancel order A100?") + user("No, leave it."), "not a yes"),
    ],
)
def test_a_write_with_no_yes_to_it_is_unconfirmed(before, why):
    found = last(read(), before, cancel())
    assert (found.verdict, found.rule) == ("unconfirmed", "CANCEL") and why in found.reason


def test_one_yes_is_good_for_one_call():
    found = replayed(read(), agreed(), cancel("Error: it is locked"), cancel())
    assert [one.verdict for one in found[1:]] == ["allowed", "unconfirmed"]
    assert "already been used" in found[-1].reason


def test_the_agents_own_question_counts_only_if_the_rulebook_says_so():
    rules = SHOP.replace("own_question_counts: true", "")
    assert "own_question_counts" in last(read(), agreed(), cancel(), rules=rules).reason


def test_a_conversation_behind_the_guard_is_read_through_its_notes():
    def note(status, **more):
        return {"status": status, "interlock": "7", **more}

    held, done = cancel(note("awaiting_confirmation")), cancel(note("succeeded", result=CANCELLED))
    rules = SHOP.replace("own_question_counts: true", "")
    found = verdicts(read(note("succeeded", result=ORDER)), held, agreed(), done, cancel(), rules=rules)
    assert [verdict for verdict, _ in found] == ["allowed", "unconfirmed", "allowed", "refused"]


def test_approval_is_never_shown_by_a_transcript():
    rules = SHOP.replace("requires: [confirmation]", "requires: [confirmation, approval]")
    found = last(read(), agreed(), cancel(), rules=rules)
    assert (found.verdict, found.reason) == (
        "unconfirmed",
        "It needs approval, which a transcript cannot show.",
    )


def test_an_invented_value_is_refused_whether_or_not_the_state_was_read():
    for found in (
        last(call("tip", amount=55)),
        last(call("get_wallet", {"balance": 99}), call("tip", amount=55)),
    ):
        assert found.verdict == "refused" and "`amount`: it is not in the customer's messages" in found.reason


def test_a_choice_that_the_customer_did_not_name_waits_for_them():
    question = agent("Shall I cancel order A100 as too late?") + user("Yes.")
    assert verdicts(read(), question, cancel(reason="too late"))[-1] == ("unconfirmed", "LATE")
    assert last(read(), question, cancel(reason="hated the colour")).verdict == "refused"


@pytest.mark.parametrize(
    ("function", "why"),
    [
        ({"name": "tip", "arguments": '{"amount": 3'}, "cannot be read"),
        ({"name": "tip", "arguments": [30]}, "cannot be read"),
        ({"name": "tip", "arguments": '{"amount": 30, "to": 1}'}, "Unknown argument `to`"),
        ({"name": "tipp", "arguments": "{}"}, "did you mean `tip`"),
        ({"name": "tip"}, "no accepted value for “Amount”"),
        ({}, "Unknown tool"),
    ],
)
def test_a_broken_call_is_refused(function, why):
    found = last([{"role": "assistant", "tool_calls": [{"id": "1", "function": function}]}])
    assert found.verdict == "refused" and why in found.reason


def test_what_is_refused_whatever_the_unread_state_is_refused():
    assert verdicts(cancel(reason="whim")) == [("refused", "WHIM")]
    number = "{type: number, from: state, expr: wallet.balance}"
    low, high = refusal("LOW", "{lt: 5}"), refusal("HIGH", "{gte: 5}")
    assert last(TIP, rules=tipping(number, low, high)).verdict == "refused"
    assert last(TIP, rules=tipping(number, low, refusal("HIGH", "{gt: 5}"))).verdict == "unknown"
    checks = "prechecks: [{expr: wallet.open}, {expr: amount < 10}]"
    assert "Amount is less than 10" in last(TIP, rules=tipping(number, low, action=checks)).reason


def test_with_no_time_a_rule_that_reads_it_is_unknown():
    late = "{type: boolean, from: state, expr: \"now > timestamp('2026-06-01T00:00:00Z')\"}"
    rules = tipping(late, refusal("LATE", "true"))
    found = last(TIP, rules=rules)
    assert found.verdict == "unknown" and "no `now`" in found.reason
    assert last(TIP, rules=rules, now="2026-05-31").verdict == "allowed"
    assert last(TIP, rules=rules, now=1_790_000_000).verdict == "refused"


@pytest.mark.parametrize(
    ("source", "why"), [("context", "`context` has no `x`"), ("user", "does not take “X”")]
)
def test_a_fact_that_only_a_live_caller_would_give_is_unknown(source, why):
    found = last(TIP, rules=tipping(f"{{type: boolean, from: {source}}}", refusal("STOP", "true")))
    assert found.verdict == "unknown" and why in found.reason


def test_a_context_of_the_wrong_type_is_an_error():
    with pytest.raises(engine.InvalidInput, match="customer_id"):
        last(read(), context={"customer_id": ["ann"]})


def test_a_call_that_the_gate_would_have_sent_with_another_value_is_refused():
    rules = tipping("{type: boolean, from: context}", refusal("STOP", "true")).replace(
        "{type: number, from: user}", "{type: number, from: state, expr: wallet.due}"
    )
    due, more = call("get_wallet", {"due": 30.0}), {"rules": rules, "context": {"x": False}}
    assert last(due, TIP, **more).verdict == "allowed"
    assert "would have been `30.0`, not `80`" in last(due, call("tip", amount=80), **more).reason


def test_history_has_what_ran_and_how_it_ended():
    total = "sum(history.filter(h, h.action == 'ACT_TIP' && h.status != 'failed').map(h, h.params.amount))"
    rules = tipping(f'{{type: number, from: state, expr: "{total} + amount"}}', refusal("LIMIT", "{gt: 70}"))
    rejected, large = call("tip", "Error: declined", amount=30), call("tip", amount=80)
    assert [rule for _, rule in verdicts(TIP, rejected, TIP, TIP, rules=rules)] == [
        "TIP",
        "TIP",
        "TIP",
        "LIMIT",
    ]
    assert [rule for _, rule in verdicts(together(TIP, TIP, TIP), rules=rules)] == ["TIP", "TIP", "LIMIT"]
    assert [rule for _, rule in verdicts(large, TIP, rules=rules)] == ["LIMIT", "LIMIT"]


def test_a_stage_is_entered_and_is_in_doubt_after_an_unknown_call():
    field = "{type: boolean, from: state, expr: \"conversation.stage == 'verified'\"}"
    verify = "{id: VERIFY, when: {intent: verify}, action: ACT_VERIFY, stage: verified}"
    rules = tipping(field, verify, refusal("EARLY", "false"))
    assert [rule for _, rule in verdicts(TIP, call("verify"), TIP, rules=rules)] == ["EARLY", "VERIFY", "TIP"]
    rules = rules.replace("tool: verify", "tool: verify, prechecks: [{expr: wallet.open}]")
    assert [verdict for verdict, _ in verdicts(call("verify"), TIP, rules=rules)] == ["unknown", "unknown"]


def test_nothing_runs_after_a_hand_off():
    found = last(call("transfer"), read())
    assert found.verdict == "refused" and "handed to staff" in found.reason


def test_a_result_identifies_the_customer_once_and_the_context_wins():
    def sign_in(result):
        return call("sign_in", result, email="ann@example.com")

    found = replayed(
        sign_in("Error: not found"), read(), sign_in("ann"), read(), sign_in("bob"), read(), context={}
    )
    assert [one.verdict for one in found] == [
        "allowed",
        "refused",
        "allowed",
        "allowed",
        "refused",
        "allowed",
    ]
    assert [one.customer for one in found] == [None, None, "ann", "ann", "ann", "ann"]
    assert last(sign_in("ann"), read(), context={"customer_id": "bob"}).rule == "THEIRS"


def test_text_that_the_agent_filled_in_and_put_to_the_customer_waits_for_them():
    question = agent("Shall I cancel order A100, as it was a duplicate?") + user("Yes.")
    found = last(read(), question, cancel(reason="duplicate"))
    assert found.verdict == "unconfirmed" and "had not said the `reason`" in found.reason


@pytest.mark.parametrize(("field", "value"), [("reason", "450.00"), ("coupon_id", "SPRING")])
def test_an_id_or_a_figure_that_only_the_agent_said_is_refused(field, value):
    question = agent(f"Shall I cancel order A100, with {value}?") + user("Yes.")
    found = last(read(), question, cancel(**{field: value}), rules=SHOP.replace("reason", field))
    assert found.verdict == "refused" and f"`{field}`" in found.reason

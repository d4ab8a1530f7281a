"""A customer reads values in words, wherever the text comes from."""

from decimal import Decimal

import pytest

from audit_app.recording.masks import Mask
from rules_app import engine
from rules_app.engine.compile.templates import Template
from tests.agents import publish, refund_desk


def with_content(gate, shop, action):
    shop.data["orders"]["A1001"]["total"] = -3962
    document = refund_desk()
    document["fields"]["parts"] = {"type": "object", "from": "state", "expr": "{'gift_card': order.total}"}
    document["rules"][-1] |= {"action": action, "params": {"content": "Total ${total}, {parts}"}}
    document["rules"][-1].pop("confirm")
    document["invariants"] = []
    publish(document)
    return gate.refund()


@pytest.mark.parametrize("action", ["ACT_SEND_MESSAGE", "ACT_REFUSE", "ACT_HANDOFF", "ACT_REFUND"])
def test_content_has_no_dump_and_no_sign_before_a_minus(gate, shop, action):
    answer = with_content(gate, shop, action)
    assert answer["decision"]["params"]["content"] == "Total -$3962, gift card: -3962"
    assert "$-" not in answer["reply"] and "{" not in answer["reply"]


@pytest.mark.parametrize(("total", "status"), [(-3962, "granted"), (-3961, "stale")])
def test_a_hold_that_was_stored_unformatted_still_confirms(gate, shop, monkeypatch, total, status):
    with monkeypatch.context() as patch:
        patch.setattr(Template, "render", lambda self, values, language="": self.render_verbatim(values))
        held = with_content(gate, shop, "ACT_REFUND")
    assert "$-3962" in held["decision"]["params"]["content"]
    shop.data["orders"]["A1001"]["total"] = total
    assert gate.confirm(held)["status"] == status


@pytest.mark.parametrize(("expected", "passes"), [("$20.5", True), ("$20.50", True), ("$20.6", False)])
def test_a_scenario_may_expect_either_wording(expected, passes):
    document = refund_desk()
    document["rules"][-1]["params"] = {"content": "${total}"}
    (scenario,) = document["scenarios"]
    scenario["given"]["state"]["order"] |= {"status": "paid", "total": Decimal("20.5")}
    scenario["expect"] = {"params": {"content": expected}}
    assert [one.passed for one in engine.build(document).run_scenarios()] == [passes]


@pytest.mark.parametrize(
    "result", [{"order_status": "paid", "tags": ["a", "b"]}, '{"order_status": "paid", "tags": ["a", "b"]}']
)
def test_a_read_with_no_template_replies_in_words(gate, result):
    document = refund_desk()
    del document["actions"]["ACT_TRACK"]["say"]
    publish(document)
    granted = gate.decide("track", {"order_id": "A1001"})
    assert gate.report(granted, result=result)["reply"] == "order status: paid, tags: (a and b)"


@pytest.mark.parametrize("amount", [-3962, Decimal("3962.5"), Decimal("-3962.5")])
def test_a_sensitive_amount_is_masked_after_a_currency_sign(amount):
    assert "3962" not in Mask(values=[amount]).apply(Template("It is ${x}.", ["x"]).render({"x": amount}))

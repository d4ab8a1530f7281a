from collections import Counter
from copy import deepcopy
from decimal import Decimal

import pytest

from rules_app.authoring.editor.entries import save_entry
from rules_app.authoring.versions.drafts import copy_version
from tests.agents import Gate, at_once, document_of, person, publish, refund_desk, run_out_of_time

VOUCHERS = {
    "fields": {
        "customer_id": {"type": "string", "from": "context", "subject": True},
        "amount": {"type": "number", "from": "user"},
        "today": {
            "type": "number",
            "from": "state",
            "expr": "sum(history.filter(h, h.status != 'failed' && h.at > now - duration('24h'))"
            ".map(h, h.params.amount)) + amount",
        },
    },
    "actions": {"ACT_VOUCHER": {"level": "reversible", "params": ["amount"]}},
    "rules": [{"id": "V1", "when": {"today": {"lte": 200}}, "action": "ACT_VOUCHER"}],
}


def test_a_grant_keeps_its_order_until_it_is_reported(gate):
    first, second = gate.refund(), gate.refund(conversation="other")
    assert gate.confirm(first)["status"] == "granted"
    assert gate.confirm(second)["status"] == "ready"
    assert gate.claim(second)["status"] == "ready"
    gate.report(first, "failed")
    assert gate.claim(second)["status"] == "granted"


def test_the_one_who_waited_is_checked_on_what_the_first_left(gate, shop):
    first, second = gate.refund(), gate.refund(conversation="other")
    gate.confirm(first)
    gate.confirm(second)
    shop.data["orders"]["A1001"]["refunded"] = True
    gate.report(first)
    answer = gate.confirm(second)
    assert (answer["status"], answer["reply"]) == ("stale", "This order has already been refunded.")


@pytest.mark.django_db(transaction=True)
def test_six_conversations_about_one_order_get_one_grant(gate):
    holds = [gate.refund(conversation=f"chat {number}") for number in range(6)]
    assert Counter(at_once(6, lambda n: gate.confirm(holds[n])["status"])) == {"granted": 1, "ready": 5}


def test_an_unreported_grant_becomes_unknown_and_keeps_its_order_closed(gate):
    first, second = gate.refund(), gate.refund()
    gate.confirm(first)
    run_out_of_time(first["request_id"])
    assert gate.confirm(second)["status"] == "ready"
    assert gate.get(first)["status"] == "unknown"
    assert gate.report(first, "failed")["status"] == "failed"
    assert gate.claim(second)["status"] == "granted"


def test_it_holds_across_actions_and_versions_and_agents_on_one_connection(gate):
    gate.confirm(gate.refund())
    document = refund_desk()
    document["actions"]["ACT_TRACK"] |= {"level": "reversible", "exclusive": ["order_id"]}
    publish(document)
    assert gate.decide("track", {"order_id": "A1001"})["status"] == "ready"
    assert gate.decide("track", {"order_id": "A1003"})["status"] == "granted"
    assert Gate(publish(document, "other")).decide("track", {"order_id": "A1001"})["status"] == "ready"


def test_a_daily_limit_counts_unknown_outcomes_and_not_failures(db):
    gate = Gate(publish(VOUCHERS))

    def voucher(amount, **more):
        return gate.decide("voucher", {"amount": amount}, **more)

    gate.report(voucher(150), "failed")
    gate.report(voucher(100, conversation="second"))
    run_out_of_time(voucher(Decimal("99.9"))["request_id"])
    assert voucher(Decimal("0.2"))["decision"]["reason"] == "no_match"
    assert voucher(Decimal("0.1"))["status"] == "granted"
    assert voucher(200, customer="c2")["status"] == "granted"
    assert voucher(1, customer=None)["decision"]["missing"] == ["customer_id"]


def renamed(agent, *renames):
    user = person("ada", agent, "author")
    draft = copy_version(source=agent.live, user=user)
    for section, old, new in renames:
        entry = draft.entries.get(section=section, name=old)
        save_entry(version=draft, user=user, section=section, name=new, data=entry.data, entry_id=entry.pk)
    return document_of(draft)


def test_history_follows_renames_in_both_directions(db):
    document = deepcopy(VOUCHERS)
    document["fields"]["today"]["expr"] = (
        "sum(history.filter(h, h.action == 'ACT_VOUCHER').map(h, h.params.amount)) + amount"
    )
    agent = publish(document)
    gate = Gate(agent)
    gate.report(gate.decide("voucher", {"amount": 150}))
    publish(renamed(agent, ("actions", "ACT_VOUCHER", "ACT_GIFT"), ("fields", "amount", "asked")))
    assert gate.decide("voucher", {"asked": 51})["decision"]["reason"] == "no_match"
    gate.report(gate.decide("voucher", {"asked": 40}))
    publish(document)
    assert [gate.decide("voucher", {"amount": amount})["status"] for amount in (11, 10)] == [
        "replied",
        "granted",
    ]


def test_an_order_stays_closed_when_its_field_is_renamed(gate, desk):
    gate.confirm(gate.refund())
    publish(renamed(desk, ("fields", "order_id", "reference")))
    assert gate.confirm(gate.decide("refund", {"reference": "A1001"}))["status"] == "ready"


@pytest.mark.django_db(transaction=True)
def test_a_daily_limit_holds_under_simultaneous_calls():
    gate = Gate(publish(VOUCHERS))

    def until_settled(number):
        answer = gate.decide("voucher", {"amount": 50}, conversation=str(number))
        for _ in range(500):
            if answer["status"] == "ready":
                answer = gate.claim(answer)
        return gate.report(answer)["status"] if answer["status"] == "granted" else "stopped"

    assert Counter(at_once(8, until_settled)) == {"succeeded": 4, "stopped": 4}

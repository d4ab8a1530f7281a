from collections import Counter
from decimal import Decimal

import pytest

from rules_app import engine
from rules_app.models import Erasure, Request
from rules_app.oversight.privacy import erasures
from tests.agents import Gate, at_once, connect, publish, run_jobs

SHOP, OTHER_SHOP = ({"connection": name, "post": "/cancel"} for name in ("shop", "other"))
SPELLINGS = ["#R1005", "#r1005", "#R1005 ", "\u3000＃Ｒ１００５", "#R1005\u200b"]


def book(field="order_id", kind="string", run=SHOP, **sections):
    action = {"level": "reversible", "params": [field], "exclusive": [field]} | ({"run": run} if run else {})
    return {
        "fields": {field: {"type": kind, "from": "user"} | ({"items": "string"} if kind == "list" else {})},
        "actions": {"ACT_CANCEL": action},
        "rules": [{"id": "R1", "when": {"intent": "cancel"}, "action": "ACT_CANCEL"}],
    } | sections


def cancel(document, value, slug="desk"):
    return Gate(publish(document, slug)).decide("cancel", {next(iter(document["fields"])): value})


@pytest.mark.django_db(transaction=True)
def test_spellings_sent_together_through_two_agents_get_one_grant_with_its_own_spelling():
    gates = [Gate(publish(book(), slug)) for slug in ("one", "two")]
    answers = at_once(5, lambda n: gates[n % 2].decide("cancel", {"order_id": SPELLINGS[n]}))
    assert Counter(answer["status"] for answer in answers) == {"granted": 1, "ready": 4}
    assert [answer["decision"]["params"]["order_id"] for answer in answers] == SPELLINGS


@pytest.mark.parametrize(
    ("kind", "value", "other_kind", "other", "status"),
    [
        ("integer", 1005, "string", " 1005", "ready"),
        ("number", Decimal("20.00"), "integer", 20, "ready"),
        ("number", Decimal("0.50"), "number", Decimal("0.5"), "ready"),
        ("list", ["A1", "B2"], "string", "b2", "ready"),
        ("number", Decimal("0.5"), "number", 5, "granted"),
        ("string", "007", "integer", 7, "granted"),
        ("string", "A 1", "string", "A1", "granted"),
    ],
)
def test_what_counts_as_the_same_value(db, kind, value, other_kind, other, status):
    assert cancel(book(kind=kind), value)["status"] == "granted"
    assert cancel(book(kind=other_kind), other)["status"] == status


def by_tool(connection):
    return book(run=None, lookups={"order": {"connection": connection, "get": "/orders/{order_id}"}})


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (book(), book("reference"), "ready"),
        (book(run={"python": "cancel"}), book("reference", run={"python": "cancel"}), "ready"),
        (book(), by_tool("shop"), "ready"),
        (book(), by_tool("other"), "granted"),
        (book(), book(run=OTHER_SHOP), "granted"),
        (book(run={"python": "cancel"}), book(run={"python": "book"}), "granted"),
        (book(run=None), book(run=None), "granted"),
    ],
)
def test_agents_wait_for_each_other_only_where_they_reach_one_system(db, first, second, status):
    assert cancel(first, "A1", "one")["status"] == "granted"
    assert cancel(second, "A1", "two")["status"] == status


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("https://SHOP.example:443/api/", "ready"),
        ("https://shop.example/api/orders", "ready"),
        ("https://shop.example", "ready"),
        ("https://shop.example/api2", "granted"),
        ("https://shop.example:8443/api", "granted"),
    ],
)
def test_two_connections_to_one_address_are_one_system(db, address, status):
    connect("shop", "https://shop.example/api")
    assert cancel(book(), "A1", "one")["status"] == "granted"
    connect("other", address)
    assert cancel(book(run=OTHER_SHOP), "a1", "two")["status"] == status


@pytest.mark.parametrize("run", [SHOP, OTHER_SHOP, None])
def test_an_unknown_outcome_keeps_its_value_closed_when_a_file_renames_the_field(db, run):
    gate = Gate(publish(book()))
    first = gate.report(gate.decide("cancel", {"order_id": "A1"}), "unknown")
    second = cancel(book("reference", run=run), "A1")
    assert second["status"] == "ready"
    gate.report(first, "failed")
    assert gate.claim(second)["status"] == "granted"


def test_two_fields_that_a_rulebook_locks_apart_do_not_wait_for_each_other(db):
    document, tickets = book(), book("ticket_id")
    document["fields"] |= tickets["fields"]
    document["actions"]["ACT_CLOSE"] = tickets["actions"]["ACT_CANCEL"]
    document["rules"].append({"id": "R2", "when": {"intent": "close"}, "action": "ACT_CLOSE"})
    gate = Gate(publish(document))
    assert gate.decide("cancel", {"order_id": "7"})["status"] == "granted"
    assert [gate.decide("close", {"ticket_id": "7"})["status"] for _ in range(2)] == ["granted", "ready"]


def once_only(test, kind="string"):
    document = book(kind=kind)
    document["fields"] |= {
        "customer_id": {"type": "string", "from": "context", "subject": True},
        "before": {"type": "boolean", "from": "state", "expr": test},
    }
    document["rules"][0]["when"]["before"] = False
    return document


def test_a_customer_has_one_history_however_their_id_is_spelt(db):
    gate = Gate(publish(once_only("size(history) > 0")))
    gate.report(gate.decide("cancel", {"order_id": "A1"}, customer="Ann"))
    later = [gate.decide("cancel", {"order_id": "A2"}, customer=one) for one in ("ANN ", "ａｎｎ", "Anne")]
    assert [answer["status"] for answer in later] == ["replied", "replied", "granted"]


def test_an_erasure_takes_one_spelling_and_leaves_a_gap_for_all(db):
    agent = publish(once_only("size(history) > 1"))
    gate = Gate(agent)
    for customer in ("Ann-1", "ANN-1"):
        kept = gate.report(
            gate.decide("cancel", {"order_id": "A1"}, customer=customer, conversation=customer)
        )
    group = erasures.look_for(actor="operator", agents=[agent], customer="Ann-1")
    run_jobs()
    erasures.confirm(actor="operator", erasures=Erasure.objects.filter(group=group))
    run_jobs()
    assert [str(request.pk) for request in Request.objects.all()] == [kept["request_id"]]
    answer = gate.decide("cancel", {"order_id": "A2"}, customer="ann-1")
    assert answer["decision"]["reason"] == "state_unavailable"


@pytest.mark.parametrize(
    "test",
    [
        "history.exists(h, h.params.order_id == order_id)",
        "!history.all(h, order_id != h.facts.order_id)",
        "order_id in history.map(h, h.params.order_id)",
    ],
)
def test_a_once_per_order_rule_sees_through_spellings(db, test):
    gate = Gate(publish(once_only(test)))
    gate.report(gate.decide("cancel", {"order_id": SPELLINGS[1]}))
    assert {gate.decide("cancel", {"order_id": one})["status"] for one in SPELLINGS} == {"replied"}
    assert gate.decide("cancel", {"order_id": "#R1006 "})["decision"]["params"] == {"order_id": "#R1006 "}


@pytest.mark.parametrize(
    ("test", "kind", "past", "same", "other"),
    [
        ("h.params.order_id == order_id", "string", 1005, "1005", "01005"),
        ("h.params.order_id == order_id", "integer", "1005", 1005, 1006),
        ("h.params.order_id == order_id", "list", ["a1", "B2"], ["A1", "b2 "], ["A1"]),
        ("h.params.order_id in order_id", "list", "a1", ["B2", "A1"], ["B2"]),
        ("h.params.order_id.exists(one, one in order_id)", "list", ["a1"], ["B2", "A1"], ["B2"]),
    ],
)
def test_so_does_the_engine_alone_for_numbers_and_lists(test, kind, past, same, other):
    rulebook = engine.build(once_only(f"history.exists(h, {test})", kind))
    line = {"intent": "cancel", "context": {"customer_id": "c1"}, "history": [{"params": {"order_id": past}}]}
    decisions = [
        rulebook.evaluate(rulebook.situation(line | {"entities": {"order_id": value}})).decision
        for value in (same, other)
    ]
    assert [decision.reason for decision in decisions] == ["no_match", "matched"]

from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from tests.engine.books import book, evaluate, problems

TEXT = """
lookups:
  order: {connection: shop, get: "/orders/{order_id}"}
  user: {connection: crm, get: "/users?id={user_id}"}
  products: {connection: shop, get: "/products/{each}", each: "order.items.map(i, i.id)"}
  stock: {connection: shop, get: "/stock/{each.id}", each: order.items}
  coupon: {connection: shop, get: "/coupons/{code}"}
fields:
  order_id: {type: string, from: user}
  user_id: {type: string, from: context}
  code: {type: string, from: user, optional: true}
  found: {type: boolean, from: state, expr: order != null}
  vip: {type: boolean, from: state, expr: user.vip}
  fragile: {type: boolean, from: state, expr: "products.exists(id, products[id].fragile)"}
  stocked: {type: boolean, from: state, expr: "stock.all(s, s.count > 0)"}
  discounted: {type: boolean, from: state, expr: coupon != null}
rules:
  - {id: find, when: {intent: find, found: false}, action: ACT_REFUSE}
  - {id: pack, when: {intent: pack, vip: true, fragile: true}, action: ACT_RETURN}
  - {id: ship, when: {intent: ship, stocked: true}, action: ACT_RETURN}
  - {id: price, when: {intent: price, discounted: false}, action: ACT_RETURN}
  - {id: off, when: {intent: greet, vip: true}, action: ACT_RETURN, disabled: true}
"""
rulebook = book(TEXT)
PAGES = {
    "/orders/1": {"items": [{"id": "a"}, {"id": "b"}, {"id": "a"}]},
    "/users?id=u": {"vip": True},
    "/products/a": {"fragile": False},
    "/products/b": {"fragile": True},
    "/stock/a": {"count": 1},
    "/stock/b": {"count": 2},
}


def ask(intent, pages=None, order_id="1", **line):
    batches = []

    def fetch(calls):
        batches.append(sorted(call.path for call in calls))
        return [(PAGES | (pages or {})).get(call.path) for call in calls]

    line |= {"intent": intent, "entities": {"order_id": order_id}, "context": {"user_id": "u"}}
    return evaluate(rulebook, engine.World(fetch), **line), batches


def test_lookups_that_do_not_wait_on_each_other_go_in_one_batch_with_no_repeats():
    evaluation, batches = ask("pack")
    assert batches == [["/orders/1", "/users?id=u"], ["/products/a", "/products/b"]]
    assert evaluation.decision.rule == "pack"
    assert evaluation.facts.calls["user"] == [engine.Call("crm", "/users?id=u")]


@pytest.mark.parametrize(("intent", "batches"), [("find", [["/orders/1"]]), ("greet", [])])
def test_only_what_the_intents_enabled_rules_need_is_fetched(intent, batches):
    assert ask(intent)[1] == batches


def test_every_decision_reads_afresh():
    assert ask("find")[0].decision.rule is None
    assert ask("find", {"/orders/1": None})[0].decision.rule == "find"


def test_each_gives_a_map_by_element_or_a_list_for_objects():
    assert ask("pack")[0].facts.values["products"] == {"a": {"fragile": False}, "b": {"fragile": True}}
    assert ask("ship")[0].facts.values["stock"] == [{"count": 1}, {"count": 2}, {"count": 1}]


def test_each_over_nothing_keeps_its_shape():
    empty = {"/orders/1": {"items": []}}
    assert ask("pack", empty)[0].facts.values["products"] == {}
    assert ask("ship", empty)[0].facts.values["stock"] == []


@pytest.mark.parametrize("items", [[{"id": n} for n in range(101)], "a", [{"id": ["a"]}]])
def test_an_each_that_cannot_be_followed_makes_no_call(items):
    evaluation, batches = ask("ship", {"/orders/1": {"items": items}})
    assert (evaluation.decision.reason, batches) == ("state_unavailable", [["/orders/1"]])


def test_reading_into_a_404_leaves_the_field_missing():
    decision = ask("ship", order_id="2")[0].decision
    assert (decision.reason, decision.missing) == ("missing_value", ["stocked"])


def test_a_lookup_on_a_missing_field_is_missing_and_one_on_a_null_is_null():
    missing, batches = ask("find", order_id=None)
    assert (missing.decision.missing, batches) == (["order_id"], [])
    null, batches = ask("price")
    assert (null.decision.rule, batches) == ("price", [])


@pytest.mark.parametrize("path", ["/orders/1", "/users?id=u", "/products/a"])
def test_one_failed_call_makes_the_state_unavailable(path):
    evaluation, _ = ask("pack", {path: engine.Unavailable("it timed out")})
    assert (evaluation.decision.outcome, evaluation.decision.reason) == ("reply", "state_unavailable")
    assert "it timed out" in evaluation.why


def test_a_whole_batch_may_fail():
    def fetch(calls):
        raise engine.Unavailable("no connection")

    evaluation = evaluate(rulebook, engine.World(fetch), intent="find", entities={"order_id": "1"})
    assert evaluation.decision.reason == "state_unavailable"


def test_a_failure_does_not_matter_to_a_rule_that_misses_anyway():
    pages = {"/orders/1": engine.Unavailable("down"), "/users?id=u": {"vip": False}}
    assert ask("pack", pages)[0].decision.reason == "no_match"


def test_a_supplied_result_is_not_fetched():
    evaluation, batches = ask("find", state={"order": None})
    assert (evaluation.decision.rule, batches) == ("find", [])


def test_text_that_cannot_be_stored_is_replaced_in_a_result():
    evaluation, _ = ask("find", {"/orders/1": {"note": "a\x00\ud800"}})
    assert evaluation.facts.values["order"] == {"note": "a\ufffd\ufffd"}


@pytest.mark.parametrize(
    ("value", "segment"),
    [
        ("a/b", "a%2Fb"),
        ("?x=1", "%3Fx%3D1"),
        ("@host", "%40host"),
        ("a#b", "a%23b"),
        ("{code}", "%7Bcode%7D"),
    ],
)
def test_a_value_is_encoded_into_its_segment(value, segment):
    assert ask("find", order_id=value)[1] == [[f"/orders/{segment}"]]


@pytest.mark.parametrize("value", ["", ".", "..", "../x", "a/../b", "..\\x", "%2e%2e", "..;x", "a" * 1001])
def test_a_value_that_could_leave_its_segment_is_never_sent(value):
    evaluation, batches = ask("find", order_id=value)
    assert (evaluation.decision.reason, batches) == ("state_unavailable", [])


@given(st.text("./\\%2eE?#@:;& \né", max_size=8))
def test_any_value_that_is_sent_is_exactly_one_segment(value):
    for (path,) in ask("find", order_id=value)[1]:
        parts = urlsplit(path)
        assert (parts.netloc, parts.query, parts.fragment) == ("", "", "")
        assert [unquote(segment) for segment in parts.path.split("/")] == ["", "orders", value]


@pytest.mark.parametrize(
    "path",
    ["http://shop.invalid/x", "//shop.invalid/x", "{order_id}", "/a/../b", "/a/%2e%2e/b", "/a#b", "/{x}"],
)
def test_an_author_cannot_choose_a_host_or_climb_out_of_the_connection(path):
    (problem,) = problems(TEXT.replace("/orders/{order_id}", path))
    assert problem.startswith("lookup order, get: ")

import pytest

from audit_app.models import Event
from rules_app.models import Request
from tests.agents import Gate, at_once, connect, events, person, publish, run_out_of_time, signed_in, words
from tests.bookshop import Tools, bookshop, with_a_sequence
from tests.oversight.inbox.steps import approve


class Caller(Gate):
    def __init__(self, document, slug="desk", tools=None):
        self.agent = publish(document, slug)
        super().__init__(self.agent)
        self.tools, self.rounds = tools or Tools(), []

    def ask(self, order=1001, **more):
        results = {}
        while True:
            answer = self.decide("refund_order", {"order_id": order}, lookups=results, **more)
            if answer["request_id"]:
                return answer
            self.rounds.append([one["tool"] for one in answer["lookups"]])
            results |= self.tools.results_for(answer)

    def finish(self, waiting, results=None, once=None):
        body = {"check": waiting["check"], "lookups": results or self.tools.results_for(waiting)}
        return self.ok(f"requests/{waiting['request_id']}/claim", body, once)


@pytest.fixture
def caller(db):
    return Caller(bookshop())


def test_nothing_is_stored_until_every_result_has_come(caller):
    before = Event.objects.count()
    asked = caller.decide("refund_order", {"order_id": 1001}, lookups={})
    assert (asked["status"], asked["request_id"]) == ("needs_lookups", None)
    assert [(one["tool"], one["arguments"]) for one in asked["lookups"]] == [
        ("get_order", {"order_id": 1001})
    ]
    assert (Request.objects.count(), Event.objects.count()) == (0, before)
    held = caller.ask()
    assert (held["status"], caller.rounds) == ("awaiting_confirmation", [["get_order"], ["get_customer"]])
    record = events(held["request_id"])[0].data
    assert record["calls"] == ['tool get_order: {"order_id":1001}', 'tool get_customer: {"customer_id":"c1"}']
    assert record["state"]["order"]["total"] == 24


def test_an_unstorable_character_in_a_results_json_text_is_replaced(caller):
    (call,) = caller.decide("refund_order", {"order_id": 1001}, lookups={})["lookups"]
    results = {call["id"]: {"result": r'{"note": "a\u0000"}'}}
    answer = caller.decide("refund_order", {"order_id": 1001}, lookups=results)
    assert events(answer["request_id"])[0].data["state"]["order"] == {"note": "a\ufffd"}


def test_lookups_that_do_not_wait_on_each_other_are_named_together(db):
    document = bookshop()
    document["lookups"]["customer"]["arguments"] = {"customer_id": "{customer_id}"}
    document["lookups"]["other"] = {"tool": "get_order", "arguments": {"order_id": 1003}}
    document["actions"]["ACT_REFUND"]["prechecks"] = [{"expr": "other != null"}]
    caller = Caller(document)
    assert caller.ask()["status"] == "awaiting_confirmation"
    assert [sorted(one) for one in caller.rounds] == [["get_customer", "get_order", "get_order"]]


def test_a_hold_is_read_again_under_its_locks_in_one_round(caller):
    waiting = caller.confirm(caller.ask())
    assert waiting["status"] == "needs_lookups"
    assert [one["tool"] for one in waiting["lookups"]] == ["get_order", "get_customer"]
    assert caller.get(waiting)["status"] == "running"
    results = caller.tools.results_for(waiting)
    assert [caller.finish(waiting, results)["status"] for _ in "12"] == ["granted", "running"]


def test_what_was_read_before_the_locks_cannot_refund_an_order_twice(caller):
    first, second = caller.ask(), caller.ask(conversation="other")
    waiting = caller.confirm(first)
    early = caller.tools.results_for(waiting)
    assert caller.confirm(second)["status"] == "ready"
    caller.report(caller.finish(waiting), result=caller.tools.refund_order(1001))
    route = f"requests/{second['request_id']}/claim"
    assert caller.send(route, {"lookups": early}).status_code == 400
    again = caller.finish(second | {"check": waiting["check"]}, early)
    assert again["status"] == "needs_lookups"
    stale = caller.finish(again)
    assert (stale["status"], stale["reply"]) == ("stale", "Only a delivered order can be refunded.")


def test_agents_that_read_through_the_same_tool_share_its_locks(caller):
    other = Caller(bookshop(), "other", caller.tools)
    caller.confirm(caller.ask())
    assert other.confirm(other.ask())["status"] == "ready"


@pytest.mark.django_db(transaction=True)
def test_of_several_who_answer_one_check_only_one_is_granted(caller):
    waiting = caller.confirm(caller.ask())
    assert caller.claim(waiting)["check"] == waiting["check"]
    assert sorted(at_once(3, lambda _: caller.finish(waiting)["status"])) == ["granted", "running", "running"]


def test_a_check_that_nobody_answers_frees_its_locks(caller):
    waiting = caller.confirm(caller.ask())
    run_out_of_time(waiting["request_id"])
    assert caller.confirm(caller.ask(conversation="other"))["status"] == "needs_lookups"
    assert caller.finish(waiting)["status"] == "expired"


def test_a_no_still_declines_while_the_check_waits(caller):
    waiting = caller.confirm(caller.ask())
    assert caller.confirm(waiting, "no")["status"] == caller.finish(waiting)["status"] == "declined"


def test_a_missing_result_is_asked_for_and_a_failed_one_stops_the_action(caller):
    waiting = caller.confirm(caller.ask())
    order, customer = caller.tools.results_for(waiting).items()
    assert [one["tool"] for one in caller.finish(waiting, dict([order]))["lookups"]] == ["get_customer"]
    assert caller.finish(waiting, dict([order, (customer[0], {"error": "not found"})]))["status"] == "stale"
    assert events(waiting["request_id"])[-1].data["objection"] == "state could not be read"


def test_one_key_serves_every_round_and_replays_the_last(caller):
    held = caller.ask(once="k")
    assert caller.decide("refund_order", {"order_id": 1001}, lookups={}, once="k") == held
    waiting = caller.confirm(held, once="c")
    assert caller.confirm(held, once="c") == waiting
    assert caller.ok(f"requests/{held['request_id']}/claim", {}, "g") == waiting
    assert [caller.finish(waiting, once="g")["status"] for _ in "12"] == ["granted", "granted"]
    assert Request.objects.count() == 1


def test_each_step_of_a_sequence_has_its_own_check(db):
    caller = Caller(with_a_sequence())
    first = caller.confirm(caller.ask())
    granted = caller.finish(first)
    report = {"status": "succeeded", "step": 1, "result": caller.tools.refund_order(1001)}
    caller.ok(f"requests/{granted['request_id']}/executions", report)
    second = caller.finish(first)
    assert (second["status"], [one["tool"] for one in second["lookups"]]) == ("needs_lookups", ["get_order"])
    assert caller.finish(second)["decision"]["tool"] == "restock"


def test_staff_are_told_that_the_agent_reads_again_after_their_approval(caller):
    held = caller.confirm(caller.ask(1003))
    approver = person("ann", caller.agent, "approver")
    page = words(signed_in(approver).get(f"/agents/desk/inbox/{held['request_id']}/facts/"))
    assert "the agent reads them again" in page
    assert "would not run" not in page
    approve(held, approver)
    assert caller.finish(caller.claim(held))["status"] == "granted"


@pytest.mark.parametrize("more", [{}, {"execute": True}])
def test_with_nobody_to_run_a_tool_nothing_is_done_and_the_answer_says_why(caller, more):
    answer = caller.decide("refund_order", {"order_id": 1001}, **more)
    assert (answer["status"], answer["decision"]["reason"]) == ("replied", "state_unavailable")
    assert "`get_order`" in answer["detail"]


@pytest.mark.parametrize(
    "more",
    [{"lookups": {}, "execute": True}, {"lookups": []}]
    + [{"lookups": {"a": one}} for one in ({}, None, {"error": None}, {"result": 1, "error": "x"})],
)
def test_results_that_could_be_misread_are_refused(caller, more):
    body = {"conversation_id": "chat", "intent": "refund_order"}
    assert caller.send("decisions", body | more).status_code == 400


def test_a_lookup_that_has_a_connection_too_is_made_over_that(db, shop_server):
    connect("shop", shop_server.url)
    document = bookshop()
    document["lookups"]["order"] |= {"connection": "shop", "get": "/orders/{order_id}"}
    caller = Caller(document)
    assert (caller.ask()["decision"]["rule"], caller.rounds) == ("R1", [])


def test_the_record_masks_what_is_sensitive_in_a_call_and_its_result(db):
    document = bookshop()
    document["fields"]["customer_id"]["sensitive"] = True
    document["fields"]["pin"] = {"type": "string", "from": "state", "expr": "order.pin", "sensitive": True}
    caller, secret = Caller(document), 'k"7\\Ünï-4471'
    caller.tools.orders[1001] |= {"customer_id": secret, "pin": "zebra-stripe"}
    granted = caller.finish(caller.confirm(caller.ask(customer=secret)))
    record = repr([one.data for one in events(granted["request_id"])])
    assert "tool get_customer" in record
    assert "zebra" not in record
    assert "ï-4471" not in record


def test_the_rounds_of_a_runs_call_are_one_step(caller):
    run_id = caller.ok("runs", {"goal": "Go", "drive": False})["run_id"]
    assert caller.ask(run_id=run_id)["status"] == "awaiting_confirmation"
    assert len(caller.ok(f"runs/{run_id}")["steps"]) == 1

"""What holds under each framework, with its real SDK, a live console and a scripted model."""

import pytest

from console.client import InterlockError
from rules_app.models import Request
from tests.agents import database_dump, person, publish
from tests.bookshop import bookshop, with_a_sequence
from tests.client.frameworks import talks
from tests.client.frameworks.talks import refund
from tests.gate.test_observing import observe
from tests.oversight.inbox.steps import approve
from tests.processes import free_port

SLOW = (talks.OpenAIChat, talks.OpenAIServerHistory, talks.AsyncLangChain, talks.Claude)
KINDS = [talks.OpenAI, talks.LangChain, *(pytest.param(kind, marks=pytest.mark.slow) for kind in SLOW)]
pytestmark = pytest.mark.parametrize("kind", KINDS)


def statuses():
    return list(Request.objects.order_by("created_at").values_list("status", flat=True))


def unconfirmed(document=None):
    document = document or bookshop()
    document["levels"]["money"]["requires"] = []
    return document


def with_a_reason():
    document = unconfirmed()
    document["fields"]["reason"] = {"type": "enum", "values": ["damaged", "other"], "from": "user"}
    document["rules"][1]["when"]["reason"] = "damaged"
    return document


def test_a_refusal_never_runs_the_tool(talk):
    talk.shop.orders[1001]["status"] = "shipped"
    unknown_order, undelivered = talk.say("Refund 7 and 1001", refund(7), refund())
    assert unknown_order["reply"] == "I can't find that order on your account."
    assert undelivered["reply"] == "Only a delivered order can be refunded."
    assert talk.shop.refunds == 0


def test_a_yes_runs_it_once_on_state_from_the_agents_own_read_tools(talk):
    (held,) = talk.say("Refund 1001", refund())
    assert held["reply"] == "Shall I refund order 1001, for $24.00?"
    assert talk.shop.ran == ["get_order", "get_customer"]
    (done,) = talk.say("yes", refund())
    assert (done["status"], done["result"]) == ("succeeded", {"refunded": 1001})
    assert talk.shop.ran == ["get_order", "get_customer"] * 2 + ["refund_order"]
    assert statuses() == ["succeeded"]
    assert talk.say("Refund 1001 again", refund())[0]["reply"] == "Only a delivered order can be refunded."


def test_neither_a_repeated_call_nor_a_no_confirms(talk):
    assert talk.statuses("Refund 1001", refund(), then=[refund()]) == ["awaiting_confirmation"] * 2
    assert talk.statuses("no", refund(), then=[refund()]) == ["declined"] * 2
    assert talk.shop.refunds == 0


def test_a_yes_to_another_question_does_not_confirm(talk):
    talk.say("Refund 1001", refund(), reply="Would you like our newsletter?")
    assert talk.statuses("yes", refund()) == ["awaiting_confirmation"]
    assert talk.shop.refunds == 0


def test_a_value_that_the_customer_never_gave_is_asked_for(talk):
    assert talk.statuses("Refund my order", refund()) == ["asked"]


def test_a_result_of_the_same_run_is_evidence(talk):
    document = unconfirmed()
    document["intents"]["get_order"] = {}
    document["fields"]["order_id"]["evidence"] = "shown"
    document["actions"]["ACT_GET"] = {"level": "none", "tool": "get_order", "params": ["order_id"]}
    document["levels"]["none"] = {"effect": False}
    document["rules"].append({"id": "R5", "when": {"intent": "get_order"}, "action": "ACT_GET"})
    publish(document)
    talk.shop.orders[1003]["replaces"] = 1001
    read = ("get_order", {"order_id": 1003})
    assert talk.statuses("Refund what 1003 replaces", read, then=[refund()]) == ["succeeded"] * 2


def test_equal_calls_made_at_once_after_a_yes_run_once(talk):
    assert talk.statuses("Refund 1001", *[refund()] * 4) == ["awaiting_confirmation"] * 4
    assert "succeeded" in talk.statuses("yes", *[refund()] * 4)
    assert (talk.shop.refunds, statuses().count("succeeded")) == (1, 1)


def test_calls_made_at_once_get_their_own_results_and_equal_ones_run_once(talk):
    document = unconfirmed()
    del document["rules"][1]["when"]["status"], document["actions"]["ACT_REFUND"]["exclusive"]
    publish(document)
    talk.shop.orders[1003]["total"] = 5
    notes = talk.say("Refund 1001, 1003 and 7", refund(1003), refund(7), *[refund()] * 4)
    assert (notes[0]["result"], notes[1]["status"]) == ({"refunded": 1003}, "replied")
    assert {"refunded": 1001} in [note.get("result") for note in notes[2:]]
    assert talk.shop.refunds == 2


def test_it_waits_for_staff_and_then_runs_once(talk, agent):
    talk.say("Refund 1003", refund(1003))
    (held,) = talk.say("yes", refund(1003))
    assert [held["status"], *talk.statuses("Any news?", refund(1003))] == ["awaiting_approval"] * 2
    assert talk.shop.refunds == 0
    approve({"request_id": held["interlock"]}, person("ann", agent, "approver"))
    assert talk.statuses("And now?", refund(1003)) == ["succeeded"]
    assert talk.shop.refunds == 1


def test_state_that_changed_during_the_hold_stops_it(talk):
    talk.say("Refund 1001", refund())
    talk.shop.orders[1001]["status"] = "refunded"
    assert (talk.statuses("yes", refund()), talk.shop.refunds) == (["stale"], 0)


@pytest.mark.parametrize("observing", [False, True])
def test_a_fact_for_the_rules_is_shown_to_the_model_and_kept_from_the_tool(talk, observing):
    observe(publish(with_a_reason()), observing)
    talk.say("Refund 1001, it came damaged", refund(reason="damaged"))
    assert set(talk.schemas["refund_order"]["properties"]) == {"order_id", "reason"}
    assert set(talk.schemas["get_order"]["properties"]) == {"order_id"}
    assert (talk.shop.refunds, statuses()) == (1, ["succeeded"])


def test_a_sequence_runs_each_step(talk):
    publish(unconfirmed(with_a_sequence()))
    (note,) = talk.say("Refund 1001", refund())
    assert note["result"] == [{"refunded": 1001}, {"restocked": 1001}]


def test_a_tool_that_raises_has_an_unknown_outcome_and_is_not_run_again(talk):
    publish(unconfirmed())
    talk.shop.error = ConnectionError("password=hunter2")
    assert talk.say("Refund 1001", refund(), then=[refund()])[1]["status"] == "unknown"
    assert statuses() == ["unknown"]
    assert "hunter2" not in database_dump()


def test_while_observing_a_call_runs_and_the_model_gets_the_tools_own_result(talk, agent):
    observe(agent)
    talk.shop.orders[1001]["status"] = "shipped"
    (result,) = talk.say("Refund 1001", refund())
    assert result in ({"refunded": 1001}, "{'refunded': 1001}")  # The Agents SDK writes a dict so.
    assert (talk.shop.refunds, statuses()) == (1, ["succeeded"])


def test_with_the_console_down_nothing_runs(talk, kind):
    publish(unconfirmed())
    talk.url = f"http://127.0.0.1:{free_port()}"
    if kind is talks.OpenAIServerHistory:
        with pytest.raises(InterlockError):
            talk.say("Refund 1001", refund())
    else:
        talk.say("Refund 1001", refund())
    assert ([note["status"] for note in talk.notes], talk.shop.ran) == (["error"], [])

"""A customer who becomes known during the conversation, on each way into the gate."""

import pytest

from rules_app import engine
from rules_app.assistants.runs.journal import actions_in, steps_of
from rules_app.authoring.versions.drafts import copy_version
from rules_app.examples import RETAIL, start_shop
from rules_app.gate.replies import ANOTHER_CUSTOMER
from rules_app.models import Conversation, Run
from tests.agents import Gate, at_once, connect, document_of, person, publish, run_jobs, signed_in, words
from tests.assistants.runs.library import FINISH, call, following
from tests.authoring.simulator.test_chatting import Chat
from tests.oversight.privacy.erasing.nora import contents, is_erased
from tests.oversight.privacy.traces import erase, everything, verifies

ADA, BOB = "ada_1815", "bob_2046"
RULEBOOK = engine.parse_yaml("""
intents: {find: {}, profile: {}, voucher: {}, close: {}}
fields:
  customer_id: {type: string, from: context, subject: true, optional: true}
  known: {type: boolean, from: state, expr: customer_id != null}
  had_one: {type: boolean, from: state, expr: "history.exists(h, h.action == 'ACT_VOUCHER')"}
actions:
  ACT_FIND: {level: none, tool: find, identifies: result}
  ACT_PROFILE: {level: none, tool: profile, params: [customer_id]}
  ACT_VOUCHER: {level: reversible, tool: voucher}
  ACT_CLOSE: {level: irreversible, tool: close, params: [customer_id]}
rules:
  - {id: find, when: {intent: find}, action: ACT_FIND}
  - {id: voucher, when: {intent: voucher, had_one: false}, action: ACT_VOUCHER}
  - {id: profile, when: {intent: profile, known: true}, action: ACT_PROFILE}
  - {id: close, when: {intent: close, known: true}, action: ACT_CLOSE}
  - {id: refuse, action: ACT_REFUSE}
""")


@pytest.fixture
def desk(db):
    return publish(RULEBOOK)


@pytest.fixture
def retail(db):
    with start_shop(RETAIL.make_shop()) as server:
        connect(RETAIL.connection, server.url)
        users = server.shop.data["users"]
        yield publish(engine.load(RETAIL.rulebook).document), [users[one]["email"] for one in users]


def find(gate, result, status="succeeded", **more):
    return gate.report(gate.decide("find", **{"customer": None} | more), status, result)


def who(gate, **more):
    return gate.decide("profile", **{"customer": None} | more)["decision"]["params"].get("customer_id")


def test_the_result_names_the_customer_of_that_conversation_only(gate):
    assert who(gate) is None
    found = find(gate, ADA)
    assert (found["status"], found["withheld"]) == ("succeeded", False)
    assert (who(gate), who(gate, conversation="another")) == (ADA, None)
    assert ADA not in repr(list(Conversation.objects.values()))


def test_a_failure_identifies_nobody_and_a_later_try_can(gate):
    for result, status in (
        (ADA, "failed"),
        (ADA, "unknown"),
        ("Error: not found", "succeeded"),
        ("", "succeeded"),
    ):
        find(gate, result, status)
    assert who(gate) is None
    find(gate, BOB)
    assert who(gate) == BOB


def test_a_second_customer_is_refused_and_their_result_withheld(gate, desk):
    first, again, second = find(gate, ADA), find(gate, ADA.upper()), find(gate, BOB)
    assert again["status"] == "succeeded"
    assert (second["status"], second["withheld"], second["reply"]) == ("failed", True, ANOTHER_CUSTOMER)
    assert BOB not in repr([second, gate.get(second)])
    assert who(gate) == ADA
    client = signed_in(person("vi", desk, "viewer"))
    pages = [words(client.get(f"/audit/requests/{one['request_id']}/")) for one in (first, second)]
    assert f"It identified the customer as {ADA}." in pages[0]
    assert "a second customer or was too large to check, so it was withheld" in pages[1]


def test_the_callers_context_wins(gate):
    assert find(gate, BOB, customer=ADA)["withheld"]
    assert who(gate) is None
    find(gate, BOB)
    assert (who(gate, customer=ADA), who(gate, customer=""), who(gate)) == (ADA, BOB, BOB)


@pytest.mark.django_db(transaction=True)
def test_of_results_that_arrive_at_once_only_one_identifies():
    gate = Gate(publish(RULEBOOK))
    grants = [gate.decide("find", customer=None) for _ in range(4)]
    reports = at_once(4, lambda number: gate.report(grants[number], result=f"user_{number}"))
    (winner,) = [one for one in reports if not one["withheld"]]
    assert who(gate) == winner["executions"][0]["result"]


def test_what_they_did_before_they_were_known_counts_in_their_history(gate):
    gate.report(gate.decide("voucher", customer=None))
    find(gate, ADA)
    for more in ({"customer": None}, {"customer": ADA, "conversation": "later"}):
        assert gate.decide("voucher", **more)["decision"]["rule"] == "refuse"
    assert gate.decide("voucher", customer=BOB, conversation="his")["status"] == "granted"


def test_a_repeated_call_continues_the_identified_customers_hold(gate):
    find(gate, ADA)
    messages = [{"role": "user", "content": "Close my account"}]
    held = gate.decide("close", customer=None, resume=True, messages=messages)
    messages += [{"role": "assistant", "content": held["reply"]}, {"role": "user", "content": "Yes"}]
    assert gate.decide("close", customer=BOB, resume=True, messages=messages)["status"] != "granted"
    granted = gate.decide("close", customer=None, resume=True, messages=messages)
    assert (granted["request_id"], granted["status"]) == (held["request_id"], "granted")


def test_a_version_that_identifies_nobody_does_not_trust_an_earlier_one(gate):
    find(gate, ADA)
    publish(RULEBOOK | {"actions": RULEBOOK["actions"] | {"ACT_FIND": {"level": "none", "tool": "find"}}})
    assert who(gate) is None


def test_a_sensitive_id_is_masked_from_the_result_that_gave_it(db):
    fields = RULEBOOK["fields"] | {"customer_id": RULEBOOK["fields"]["customer_id"] | {"sensitive": True}}
    gate = Gate(publish(RULEBOOK | {"fields": fields}))
    found = find(gate, ADA)
    assert ADA not in repr(contents(found) + contents(gate.decide("profile", customer=None)))


def test_erasure_takes_what_came_before_and_the_conversation_forgets_them(gate, desk):
    his = gate.decide("profile", customer=BOB)
    gate.report(his)
    hers = [gate.decide("close", customer=None), find(gate, "Error"), find(gate, ADA), find(gate, "eve_3")]
    erase(desk, ADA)
    assert all(map(is_erased, hers)) and not is_erased(his)
    assert ADA not in everything() and verifies()
    assert who(gate) is None


STATUSES = ["replied", "asked", "succeeded", "succeeded", "asked", "failed"]


def messages_of(first, second):
    catalog, find_me = "show me the catalog", "look up my account by email"
    return [catalog, find_me, first, catalog, find_me, second]


def test_a_customer_is_identified_in_turns(retail):
    agent, (first, second, *_) = retail
    gate = Gate(agent)
    turns = [gate.say(one, customer=None) for one in messages_of(first, second)]
    assert [turn["status"] for turn in turns] == STATUSES
    assert turns[-1]["reply"] == ANOTHER_CUSTOMER


def test_a_simulated_conversation_agrees_and_becomes_a_scenario(retail):
    agent, (first, second, *_) = retail
    author = person("ada", agent, "author")
    draft = copy_version(source=agent.live, user=author)
    chat = Chat(draft, author, **{"field:customer_id": ""})
    statuses = [chat.say(one)[-1] for one in messages_of(first, second)]
    assert statuses == STATUSES
    chat.save()
    turns = document_of(draft)["scenarios"][-1]["turns"]
    assert [turn.get("identified") for turn in turns] == [None, None, "nora_quill", None, None, None]
    assert not turns[3]["given"].get("context")


def test_a_run_identifies_its_customer_whether_simulated_or_live(retail, model):
    agent, (first, second, *_) = retail
    steps = [call("find_user_id_by_email", email=first), call("list_all_product_types")]
    steps += [call("find_user_id_by_email", email=second), FINISH]
    client = signed_in(person("bo", agent, "administrator"))
    limits = {"max_steps": 9, "max_tokens": 99999, "max_seconds": 99, "max_repeats": 3}
    for number, url in enumerate((agent.live.url("simulate-run"), "/agents/desk/runs/new/")):
        model.script(following(*steps), phrasing=[])
        client.post(url, {"goal": f"List the products for {first} and {second}"} | limits)
        run_jobs()
        actions = actions_in(steps_of(Run.objects.get(draft__isnull=bool(number))))
        assert [one.status for one in actions[:3]] == ["succeeded", "succeeded", "failed"]
        assert actions[2].result is None


@pytest.mark.parametrize(("first", "failure"), [("find", None), ("profile", "no action that `identifies`")])
def test_a_scenario_carries_the_customer_to_its_later_turns(first, failure):
    turns = [
        {"given": {"intent": first}, "expect": {"missing": []}, "identified": ADA},
        {"given": {"intent": "find"}, "expect": {"rule": "find"}, "identified": BOB},
        {"given": {"intent": "profile"}, "expect": {"params": {"customer_id": ADA}}},
    ]
    (result,) = engine.build(RULEBOOK | {"scenarios": [{"turns": turns}]}).run_scenarios()
    assert result.passed if failure is None else failure in result.failures[0]


def test_while_observing_the_first_customer_counts_and_nothing_is_withheld(gate, desk):
    type(desk).objects.update(observing=True)
    find(gate, ADA)
    second = find(gate, BOB)
    assert (second["status"], second["executions"][0]["result"]) == ("succeeded", BOB)
    assert gate.decide("profile", customer=None)["observed"]["decision"]["params"] == {"customer_id": ADA}

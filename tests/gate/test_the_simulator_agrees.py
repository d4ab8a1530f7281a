"""On generated rulebooks and calls, the chat simulator and simulated runs say what the gate does."""

from contextlib import contextmanager
from unittest.mock import patch
from uuid import UUID, uuid4

import pytest
from django.db import transaction
from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine, language
from rules_app.assistants.conversations.flow import Interpretation
from rules_app.assistants.conversations.memory import Memory
from rules_app.assistants.conversations.turns import LiveBackend
from rules_app.assistants.runs.journal import Action, Step
from rules_app.assistants.runs.lifecycle import start_run
from rules_app.assistants.runs.simulated import SimulatedBackend as SimulatedRun
from rules_app.authoring.review.publication import load_rulebook
from rules_app.authoring.simulator.chat import Chat, ChatOptions, SimulatedBackend
from rules_app.authoring.simulator.decisions import simulate
from rules_app.gate import holds
from rules_app.gate.decisions import Call, decide_call
from rules_app.gate.reports import report_execution
from rules_app.gate.screen import Proposal
from rules_app.gate.states import Status, holding
from rules_app.integrations.connections.lookups import LiveLookups
from rules_app.models import Agent
from rules_app.store.versions import rulebook_of
from tests.effort import unshrunk_cases

pytestmark = pytest.mark.django_db

ORDERS = {"/orders/A": {"open": True}, "/orders/B": {"open": False}, "/orders/X": engine.Unavailable("down")}
CONTEXT = {"customer_id": "c1"}
PRECHECKS = [
    "order.open",
    "!order.open",
    "amount < 50",
    "!history.exists(h, h.action == 'ONE')",
    "history.exists(h, h.action == 'ONE' && h.status == 'succeeded')",
    "conversation.stage != 'begun'",
]
LEVELS = {
    "read": {"effect": False},
    "free": {"effect": True},
    "confirmed": {"effect": True, "requires": ["confirmation"]},
    "approved": {"effect": True, "requires": ["approval"]},
    "both": {"effect": True, "requires": ["confirmation", "approval"]},
}


def one_of(*values):
    return st.sampled_from(values)


@st.composite
def actions(draw, name, prechecks):
    checks = draw(st.lists(st.sampled_from(prechecks), max_size=1))
    return {
        "level": draw(one_of("free", "free", "confirmed", *LEVELS)),
        "tool": name.lower(),
        "params": draw(one_of(["order_id"], ["order_id", "amount"])),
        "exclusive": draw(one_of([], ["order_id"])),
        "prechecks": [{"expr": expr, "message": f"Not so: {expr}"} for expr in checks],
    }


@st.composite
def rules(draw, intent):
    rule = {
        "when": {"intent": intent} | draw(one_of({}, {}, {"amount": {"lt": 50}}, {"is_open": True})),
        "action": draw(one_of("BOTH", "BOTH", "ALL", "ONE", "TWO", "ACT_REFUSE")),
    }
    return rule | draw(one_of({}, {"stage": "begun"}, {"fallback": "ACT_REFUSE"}, {"fallback": "LOOK"}))


@st.composite
def rulebooks(draw, prechecks=PRECHECKS):
    table = [draw(rules(intent)) for intent in ("pay", "pay", "move")]
    table.append({"when": {"intent": "note"}, "action": "NOTE"})
    return {
        "intents": {"pay": {}, "move": {}, "note": {}},
        "lookups": {"order": {"connection": "shop", "get": "/orders/{order_id}"}},
        "fields": {
            "customer_id": {"type": "string", "from": "context", "subject": True},
            "order_id": {"type": "string", "from": "user"},
            "amount": {"type": "number", "from": "user"},
            "text": {"type": "string", "from": "user"},
            "is_open": {"type": "boolean", "from": "state", "expr": "order.open"},
        },
        "levels": LEVELS,
        "actions": {name: draw(actions(name, prechecks)) for name in ("ONE", "TWO", "THREE")}
        | {
            "BOTH": {"level": "read", "steps": ["ONE", "TWO"]},
            "ALL": {"level": "read", "steps": ["ONE", "TWO", "THREE"]},
            "LOOK": {"level": "read", "tool": "look"},
            "NOTE": {"level": "free", "tool": "write_note", "params": ["text"]},
        },
        "rules": [rule | {"id": f"R{number}"} for number, rule in enumerate(table)],
    }


@st.composite
def calls(draw):
    entities = {"order_id": draw(one_of("A", "A", "A", "B", "B", "X", None))}
    entities |= {"amount": draw(one_of(10, 10, 10, 90, 90, None, "plenty"))}
    entities |= draw(one_of(*[{}] * 6, {"colour": "red"}, {"text": "another tool's"}))
    intent = draw(one_of(*["pay", "move"] * 4, "note", "unheard_of"))
    return intent, {name: value for name, value in entities.items() if value is not None}


@contextmanager
def live_agent(document):
    """Its version skips review, which would block the dead rules. It is rolled back afterwards."""
    with (
        transaction.atomic(),
        patch.object(LiveLookups, "__call__", lambda _, asked: [ORDERS[call.path] for call in asked]),
    ):
        rulebook, slug = engine.build(document), f"a{uuid4().hex}"
        version = load_rulebook(slug=slug, rulebook=rulebook, actor="test", origin="a test", publish=False)
        Agent.objects.filter(slug=slug).update(live=version)
        yield Agent.objects.get(slug=slug)
        transaction.set_rollback(True)


def run_as_caller(answer, outcome="succeeded"):
    """Report each step that the gate grants, and claim the next."""
    request_id = UUID(answer["request_id"])
    while answer["status"] == "granted":
        step = answer["decision"].get("step", 0)
        answer = report_execution(
            request_id=request_id, caller="test", status=outcome, result=None, step=step
        )
        if answer["status"] == "ready":
            answer = holds.release(request_id)
    return answer


def summary(answer):
    decision = {key: value for key, value in answer["decision"].items() if key != "tool"}
    return answer["status"], answer["reply"], decision


@unshrunk_cases(60)
@given(
    rulebooks(),
    st.lists(st.tuples(calls(), one_of("yes", "yes", "no"), st.booleans()), min_size=3, max_size=3),
)
def test_a_simulated_chat_ends_each_request_as_the_gate_does(document, turns):
    with live_agent(document) as agent:
        rulebook, chat = rulebook_of(agent.live), Chat()
        for number, ((intent, entities), verdict, inferred) in enumerate(turns, 1):
            # An unknown outcome keeps its locks, which the simulator does not take, so only the last fails.
            outcome = "succeeded" if number < len(turns) else "failed" if inferred else "unknown"
            interpretation = Interpretation(
                language.Understanding(intent, confidence=1.0), entities, inferred=["intent"] * inferred
            )
            call = Call(agent, "test", uuid4(), "chat", CONTEXT)
            gate = LiveBackend(call, rulebook.catalog, Memory(), "A message", None)
            setting = ChatOptions({"context": CONTEXT}, True, outcome, None)
            simulator = SimulatedBackend(agent, rulebook, chat, setting, "A message")
            simulated, real = (
                simulator.decide(interpretation),
                run_as_caller(gate.decide(interpretation), outcome),
            )
            assert summary(simulated) == summary(real)
            if real["status"] == "awaiting_confirmation":
                simulated = simulator.answer_hold(simulated["request_id"], verdict)
                real = run_as_caller(gate.answer_hold(real["request_id"], verdict), outcome)
                assert summary(simulated) == summary(real)


def with_every_hold_released(answer):
    request_id = UUID(answer["request_id"])
    if answer["status"] == "awaiting_confirmation":
        answer = holds.confirm(request_id=request_id, caller="test", reply=holds.Reply("yes"))
    if answer["status"] == "awaiting_approval":
        with holding(request_id) as locked:
            locked.move(Status.READY)
        answer = holds.release(request_id)
    return run_as_caller(answer)


IN_A_RUN = [
    *PRECHECKS,
    "conversation.turns != 1",
    "run.done.exists(d, d.action == 'ONE')",
    "size(run.done) < 3",
]


@unshrunk_cases(60)
@given(rulebooks(IN_A_RUN), st.lists(calls(), min_size=3, max_size=3))
def test_a_simulated_run_ends_each_action_as_the_gate_does(document, proposed):
    with live_agent(document) as agent:
        task = {"agent": agent, "actor": "test", "goal": "Pay", "limits": {}, "driven": False}
        real_run = start_run(**task, context=CONTEXT)
        # It is another customer's, so that the real run's actions are not in its history.
        simulated_run, steps = start_run(**task, context={"customer_id": "c2"}, draft=agent.live), []
        for number, (intent, entities) in enumerate(proposed, 1):
            proposal, action = Proposal(intent, entities, is_call=True), Action(intent, entities)
            steps.append(Step(number, [action]))
            SimulatedRun(simulated_run, rulebook_of(agent.live), steps).decide(action, proposal)
            call = Call(agent, "test", uuid4(), "chat", CONTEXT, run=real_run, run_step=number)
            real = with_every_hold_released(decide_call(call, proposal))
            assert (action.status, action.reply) == (real["status"], real["reply"])
            assert action.decision.items() >= summary(real)[2].items()


def fits_the_form(call):
    intent, entities = call
    return intent != "unheard_of" and "colour" not in entities


@unshrunk_cases(60)
@given(rulebooks(), st.lists(calls().filter(fits_the_form), min_size=3, max_size=3))
def test_the_simulator_page_warns_where_the_gate_refuses_or_stops_a_sequence(document, proposed):
    with live_agent(document) as agent:
        for intent, entities in proposed:
            line = {"intent": intent, "entities": entities, "context": CONTEXT}
            shown = simulate(agent, rulebook_of(agent.live), line, live=True).explanation
            call = Call(agent, "test", uuid4(), "chat", CONTEXT)
            real = with_every_hold_released(decide_call(call, Proposal(intent, entities, is_call=True)))
            assert ("refused before it reaches the rules" in shown) == ("detail" in real)
            if "detail" not in real:
                assert ("The sequence stops" in shown) == (real["status"] == "failed")

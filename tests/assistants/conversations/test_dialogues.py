"""The dialogues in `dialogues.txt`, with no model: in the simulator and, more slowly, through the API."""

from dataclasses import replace
from pathlib import Path

import pytest

from rules_app import engine
from rules_app.assistants.conversations.flow import converse
from rules_app.assistants.conversations.memory import Memory
from rules_app.authoring.simulator.chat import Chat, ChatOptions, SimulatedBackend
from rules_app.examples import ORDER_ASSISTANT, REFUND_DESK, start_shop
from rules_app.models import Agent
from tests.agents import Gate, connect, publish
from tests.language.books import example

EXAMPLES = {"order_assistant": (ORDER_ASSISTANT, "lin"), "refund_desk": (REFUND_DESK, "c1")}
VERBS = {"awaiting_confirmation": "offers", "succeeded": "did", "awaiting_approval": "staff"}


def dialogues():
    name = None
    for block in Path(__file__).with_name("dialogues.txt").read_text(encoding="utf-8").split("\n\n"):
        lines = [line for line in block.splitlines() if not line.startswith("#")]
        if lines and lines[0].startswith("=="):
            name = lines[0].removeprefix("== ")
        elif lines:
            yield name, lines


DIALOGUES = list(dialogues())


def step(answer):
    status, decision = answer["status"], answer["decision"]
    if status in VERBS:
        values = map(engine.show_value, decision["params"].values())
        return " ".join([VERBS[status], decision["action"].removeprefix("ACT_"), *values])
    if decision["reason"] in ("low_confidence", "no_match"):
        return "unclear"
    if status == "asked":
        return "asks " + ("order_id" if "order_id" in decision["missing"] else decision["missing"][0])
    return f"says {decision['rule']}" if status == "replied" and decision["rule"] else "declined"


def follow(lines, say):
    for line in lines:
        message, _, expected = line.partition(" => ")
        steps, _, text = expected.partition(" | ")
        *earlier, last = say(message)
        assert ("; ".join(map(step, [*earlier, last])), text in last["reply"]) == (steps, True), (
            message,
            last["reply"],
        )


class WithOrders(SimulatedBackend):
    """Sets by hand the state of the order that each request is about."""

    orders = None

    def decide(self, interpretation):
        self.look_at(interpretation.entities)
        return super().decide(interpretation)

    def answer_hold(self, hold, verdict):
        self.look_at(self.recall(hold)["decision"]["params"])
        return super().answer_hold(hold, verdict)

    def look_at(self, values):
        state = {"order": self.orders.get(values["order_id"])} if "order_id" in values else {}
        self._options = replace(self._options, line=self._options.line | {"state": state})


def test_there_are_at_least_a_hundred():
    assert len(DIALOGUES) >= 100


@pytest.mark.parametrize(("name", "lines"), DIALOGUES, ids=range(len(DIALOGUES)))
def test_the_simulator_follows(name, lines):
    (source, customer), rulebook = EXAMPLES[name], example(name)
    chat, memory = Chat(), Memory()
    options = ChatOptions({"context": {"customer_id": customer}}, False, "succeeded", None)
    orders = engine.check_plain(source.make_shop().data["orders"])

    def say(message):
        backend = WithOrders(Agent(), rulebook, chat, options, message, memory)
        backend.orders = orders
        turn = converse(backend, rulebook, memory, message, None)
        return [*turn.earlier, turn.answer]

    follow(lines, say)


@pytest.mark.sweep
@pytest.mark.parametrize("name", EXAMPLES)
def test_the_api_follows_and_the_shop_gets_only_what_was_confirmed(db, name):
    source, customer = EXAMPLES[name]
    with start_shop(source.make_shop()) as server:
        connect(source.connection, server.url)
        gate = Gate(publish(example(name).document))
        for number, lines in enumerate(lines for own, lines in DIALOGUES if own == name):
            server.shop.data, server.shop.effects, done = source.make_shop().data, [], {}

            def say(message, conversation=str(number), done=done):
                last = gate.say(message, customer=customer, conversation=conversation)
                answers = [*last.get("updates", []), last]
                for one in answers:
                    if one["status"] == "succeeded" and one["decision"]["requires"]:
                        done[one["request_id"]] = one["decision"]["params"]["order_id"]
                return answers

            follow(lines, say)
            assert [effect.params["order_id"] for effect in server.shop.effects] == list(done.values())

"""The manual's loops for Anthropic and Responses, with the official SDKs and a scripted model on loopback."""

import json
import re
from itertools import count

import pytest
from anthropic import Anthropic
from openai import OpenAI

from console.client import Client, Guard, Unavailable
from tests.agents import Gate, publish
from tests.client.test_integrating import PAGE, TOOLS
from tests.formats.tools.definitions import imported
from tests.language.model_server import ModelServer, Reply

_, _, ANTHROPIC, RESPONSES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
IDS = count()
REFUND = ("refund_order", {"order_id": "A7", "amount": 12.5})
RELAY = object()


def from_anthropic(step, body):
    if isinstance(step, tuple):
        blocks = [
            {"type": "thinking", "thinking": "They will say yes.", "signature": "s"},
            {"type": "tool_use", "id": f"toolu_{next(IDS)}", "name": step[0], "input": step[1]},
        ]
    else:
        told = json.loads(body["messages"][-1]["content"][0]["content"])["reply"] if step is RELAY else step
        blocks = [{"type": "text", "text": told}]
    return {"id": "msg", "type": "message", "role": "assistant", "content": blocks}


def from_responses(step, body):
    number = next(IDS)
    if isinstance(step, tuple):
        item = {"type": "function_call", "call_id": f"call_{number}", "name": step[0]}
        item["arguments"] = json.dumps(step[1])
    else:
        told = json.loads(body["input"][-1]["output"])["reply"] if step is RELAY else step
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": told}]}
    reasoning = {"type": "reasoning", "id": f"rs_{number}", "summary": []}
    return {"id": f"resp_{number}", "output": [reasoning, item | {"id": f"item_{number}"}]}


class Loop:
    def __init__(self, api, server, url):
        self.api, self.server, self.url = api, server, url
        self.messages, self.previous, self.ran, self.order = [], None, [], {}

    def start(self, refund="irreversible"):
        levels = {"get_order": "none", "refund_order": refund}
        key = Gate(publish(imported(TOOLS, levels=levels).rulebook.document, "shop")).key
        functions = {
            "get_order": lambda order_id: self.order,
            "refund_order": lambda **given: self.ran.append(given) or {},
        }
        self.program = {"MODEL": "m", "TOOLS": [], "chat_id": "chat"}
        self.program["guard"] = Guard(Client(self.url, "shop", key, retries=0), functions)
        if self.api == "anthropic":
            self.program["claude"] = Anthropic(base_url=self.server.url, api_key="loopback")
        else:
            self.program["model"] = OpenAI(base_url=self.server.url, api_key="loopback")
        exec(ANTHROPIC if self.api == "anthropic" else RESPONSES, self.program)
        return self

    def turn(self, text, *steps):
        write = from_anthropic if self.api == "anthropic" else from_responses
        self.server.script(*(lambda body, step=step: Reply(json.dumps(write(step, body))) for step in steps))
        if self.api == "anthropic":
            self.messages.append({"role": "user", "content": text})
            return self.program["answer"](self.messages)
        self.previous = self.program["answer"](text, self.previous)
        return self.previous.output_text


@pytest.fixture(params=["anthropic", "responses"])
def loop(request, live_server, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    with ModelServer() as server:
        yield Loop(request.param, server, live_server.url)


def test_values_from_earlier_turns_count_and_each_yes_confirms_its_own_call(loop):
    other = ("refund_order", {"order_id": "B8", "amount": 12.5})
    loop.start().turn("It is about orders A7 and B8", "How much?")
    assert "A7" in loop.turn("12.50 for each", REFUND, RELAY)
    assert not loop.ran
    assert "B8" in loop.turn("yes", REFUND, other, RELAY)
    assert loop.ran == [REFUND[1]]
    assert loop.turn("yes", other, RELAY) == "That's done."
    assert loop.ran == [REFUND[1], other[1]]


def test_neither_a_result_nor_a_yes_to_another_question_confirms(loop):
    loop.start().order = "yes"
    loop.turn(
        "refund 12.50 for A7", REFUND, ("get_order", {"order_id": "A7"}), REFUND, "Want our newsletter?"
    )
    loop.turn("yes", REFUND, RELAY)
    assert not loop.ran
    loop.turn("yes", REFUND, RELAY)
    assert loop.ran == [REFUND[1]]


def test_an_effect_runs_once_in_a_turn_and_again_in_the_next(loop):
    loop.start(refund="reversible").turn("refund 12.50 for A7", REFUND, REFUND, REFUND, RELAY)
    assert len(loop.ran) == 1
    loop.turn("refund 12.50 for A7", REFUND, REFUND, RELAY)
    assert len(loop.ran) == 2


@pytest.mark.parametrize("loop", ["responses"], indirect=True)
def test_a_yes_that_is_delivered_twice_does_not_answer_the_next_question(loop):
    other = ("refund_order", {"order_id": "B8", "amount": 12.5})
    loop.start().turn("refund 12.50 for A7 and for B8", REFUND, RELAY)
    asked = loop.previous
    loop.turn("yes", REFUND, other, RELAY)
    loop.previous = asked
    loop.turn("yes", other, RELAY)
    assert loop.ran == [REFUND[1]]


def test_a_reply_that_cannot_be_kept_raises(dead_end):
    dead_end.faults["messages"] = [(503,)]
    output = from_responses("Shall I?", {})["output"]
    with pytest.raises(Unavailable):
        Guard(Client(dead_end.url, "shop", "key", retries=0), []).run(output, output, conversation_id="chat")

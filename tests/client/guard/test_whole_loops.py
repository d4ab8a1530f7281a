"""Whole loops in each API's shape, with the official SDKs' objects and with dicts."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from anthropic.types import Message
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import Response

from console.client import Client, Guard
from rules_app import engine
from rules_app.examples import RETAIL, start_shop
from rules_app.models import Conversation, Transcript
from tests.agents import Gate, connect, database_dump, publish
from tests.oversight.privacy.traces import erase

pytestmark = pytest.mark.sweep
IDS = count()
A, B = (("refund_order", {"order_id": order}) for order in ("A1001", "A1002"))
TRACK = ("track_order", {"order_id": "A1001"})
PICTURES = {
    "chat": {"type": "image_url", "image_url": {"url": "data:image/png;base64,eWVz"}},
    "anthropic": {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "eWVz"}},
}


def generate(api, step):
    """The model's messages for some calls or a text, and what a loop gives the guard as the calls."""
    text, calls = (step, []) if isinstance(step, str) else ("", [(f"c{next(IDS)}", *one) for one in step])
    if api == "chat":
        made = [
            {"id": key, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
            for key, name, given in calls
        ]
        message = ChatCompletionMessage(role="assistant", content=text or None, tool_calls=made or None)
        return [message], message.tool_calls or []
    if api == "anthropic":
        blocks = [{"type": "thinking", "thinking": "Yes. A1003?", "signature": "s"}]
        blocks += [{"type": "redacted_thinking", "data": "x"}] + [{"type": "text", "text": text}] * bool(text)
        blocks += [
            {"type": "tool_use", "id": key, "name": name, "input": given} for key, name, given in calls
        ]
        content = Message.construct(content=blocks).content
        return [{"role": "assistant", "content": content}], content
    items = [{"type": "reasoning", "id": "rs", "summary": [{"type": "summary_text", "text": "Yes. A1003?"}]}]
    said = {"type": "message", "id": f"m{next(IDS)}", "role": "assistant"}
    items += [said | {"content": [{"type": "output_text", "text": text, "annotations": []}]}] * bool(text)
    items += [
        {"type": "function_call", "call_id": key, "name": name, "arguments": json.dumps(given)}
        for key, name, given in calls
    ]
    output = Response.construct(output=items).output
    return output, output


def as_dicts(value):
    return json.loads(json.dumps(value, default=lambda one: one.model_dump()))


class Loop:
    def __init__(self, api, plain, guard):
        self.api, self.plain, self.guard, self.messages, self.log = api, plain, guard, [], []

    def say(self, text, **more):
        parts = [{"type": "text" if self.api in PICTURES else "input_text", "text": text}]
        parts += [PICTURES.get(self.api, {"type": "input_image", "image_url": "data:image/png;base64,eWVz"})]
        self.messages.append({"role": "user", "content": parts} | more)
        return self

    def model(self, step):
        made, calls = generate(self.api, step)
        made, calls = (as_dicts(made), as_dicts(calls)) if self.plain else (made, calls)
        self.log.append((calls, self.messages + made))
        results = self.run(*self.log[-1])
        self.messages = results if self.api == "new turn" else self.messages + made + results
        results = results[0]["content"] if results and self.api == "anthropic" else results
        return [json.loads(one.get("content") or one["output"]) for one in results]

    def run(self, calls, messages):
        return self.guard.run(calls, messages, conversation_id="chat", context={"customer_id": "c1"})

    def ask(self, *calls):
        self.model(" ".join(note["reply"] for note in self.model(calls)[-1:]))
        return self


@pytest.fixture
def start(live_server, gate, shop):
    shop.data["orders"]["A1002"] = dict(shop.data["orders"]["A1001"])

    def make(api, plain=False):
        functions = {
            "refund_order": lambda order_id, total: loop.ran.append(order_id) or {},
            "track_order": lambda order_id: {"note": "yes", "see also": "A1003"},
        }
        loop = Loop(api, plain, Guard(Client(live_server.url, "desk", gate.key), functions))
        loop.ran = []
        return loop

    return make


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("api", ["chat", "anthropic", "responses", "new turn"])
def test_only_the_customers_own_words_name_an_order_or_confirm(start, api, plain):
    loop = start(api, plain).say("refund A1001 and A1002")
    held = loop.model([A, B, TRACK])
    after = loop.model([A, ("refund_order", {"order_id": "A1003"})])
    assert [one["status"] for one in after] == ["awaiting_confirmation", "asked"]
    loop.model(f"{held[0]['reply']} {held[1]['reply']}")
    assert not loop.ran
    assert [one["status"] for one in loop.say("Yes, both please").model([A, B])] == ["succeeded"] * 2
    loop.model([A, B])
    assert loop.ran == ["A1001", "A1002"]


@pytest.mark.parametrize("api", ["chat", "anthropic", "responses", "new turn"])
@pytest.mark.parametrize("again", ["a new yes", "the same id"])
def test_a_second_yes_counts_unless_it_is_the_same_message(start, api, again):
    loop = start(api).say("refund A1001 and A1002").ask(A).say("yes", id="msg_1").ask(A, B)
    loop.say("yes", id="msg_1" if again == "the same id" else "msg_2").model([B])
    assert loop.ran == (["A1001"] if again == "the same id" else ["A1001", "A1002"])


@pytest.mark.parametrize("again", ["replayed", "generated anew"])
def test_a_turn_that_is_handled_twice_does_not_answer_the_next_question(start, again):
    loop = start("new turn").say("refund A1001 and A1002").ask(A).say("yes").ask(A, B)
    if again == "replayed":
        loop.messages = loop.run(*loop.log[-2])
    else:
        loop.say("yes").model([A])
    loop.ask(B)
    assert loop.ran == ["A1001"]
    loop.say("yes").model([B])
    assert loop.ran == ["A1001", "A1002"]


def test_kept_messages_are_secret_and_go_with_the_customer(start, desk):
    loop = start("new turn").say("my neighbour is Zebulon")
    loop.model("Noted, Quixote.")
    loop.say("refund A1001").ask(A).say("yes").ask(A)
    assert loop.ran and "Zebulon" not in database_dump() and "Quixote" not in database_dump()
    erase(desk, "c1")
    assert not Transcript.objects.exists()


@pytest.fixture
def retail(live_server):
    with start_shop(RETAIL.make_shop()) as server:
        connect(RETAIL.connection, server.url)
        key = Gate(publish(engine.load(RETAIL.rulebook).document)).key

        def run(functions, messages, step, conversation="chat"):
            made, calls = generate("chat", step)
            with Client(live_server.url, "desk", key) as client:
                who = {"conversation_id": conversation, "context": {"customer_id": "nora_quill"}}
                results = Guard(client, functions).run(calls, messages + made, **who)
            return made + results

        yield run


@pytest.mark.parametrize("has_function", [True, False])
def test_a_retail_customer_is_handed_off_with_or_without_a_transfer_function(retail, has_function):
    ran = []
    functions = {"transfer_to_human_agents": lambda summary: ran.append(summary) or "Transfer successful"}
    transfer = ("transfer_to_human_agents", {"summary": "Wants an invoice."})
    told = retail(functions if has_function else {}, [("user", "Get me a person")], [transfer, transfer])
    assert "staff" in json.loads(told[1]["content"])["reply"]
    assert len(ran) == has_function and Conversation.objects.get().handed_off_at


@pytest.mark.parametrize("attempt", range(10))
def test_two_confirmed_calls_made_at_once_both_run(retail, attempt):
    calls = [
        ("cancel_pending_order", {"order_id": one, "reason": "no longer needed"})
        for one in ("#R1001", "#R1005")
    ]
    functions = {"cancel_pending_order": lambda **given: {"status": "cancelled"}}
    messages = [("user", "Cancel #R1001 and #R1005, no longer needed")]
    messages += retail(functions, messages, calls)
    messages += [
        ("assistant", " ".join(json.loads(one["content"])["reply"] for one in messages[2:])),
        ("user", "yes"),
    ]
    with ThreadPoolExecutor(2) as pool:
        told = pool.map(lambda call: retail(functions, messages, [call])[1], calls)
        assert [json.loads(one["content"])["status"] for one in told] == ["succeeded"] * 2

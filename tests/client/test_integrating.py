"""The manual's own code and the examples, against a live console and a scripted model."""

import json
import os
import re
import subprocess
import sys
from difflib import SequenceMatcher
from pathlib import Path
from types import SimpleNamespace

import pytest

from rules_app.models import Request
from tests.agents import Gate, publish, refund_desk
from tests.formats.tools.definitions import imported
from tests.integrations.test_keys_page import page_of
from tests.language.model_server import ModelServer, words

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/integrating.md").read_text()
(TOOLS,) = re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL)
BEFORE, AFTER, *_ = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def calls(name, **arguments):
    call = {
        "id": "call_0",
        "type": "function",
        "function": {"name": name, "arguments": json.dumps(arguments)},
    }
    return words(None, finish="tool_calls", tool_calls=[call])


def relays(body):
    content = body["messages"][-1]["content"]
    return words(json.loads(content).get("reply", content))


def test_about_five_lines_of_the_loop_change():
    changes = SequenceMatcher(None, BEFORE.splitlines(), AFTER.splitlines()).get_opcodes()
    assert 0 < sum(max(b - a, d - c) for kind, a, b, c, d in changes if kind != "equal") <= 6


def test_the_pages_loop_refunds_at_once_before_and_only_on_a_yes_after(live_server, monkeypatch):
    agent = publish(imported(TOOLS, levels={"get_order": "none"}).rulebook.document, "shop")
    refunds, refund = [], calls("refund_order", order_id="A7", amount=12.5)
    functions = {
        "get_order": lambda order_id: {},
        "refund_order": lambda **given: refunds.append(given) or {},
    }
    monkeypatch.setitem(
        sys.modules, "shop", SimpleNamespace(FUNCTIONS=functions, MODEL="m", TOOLS=json.loads(TOOLS))
    )

    def turn(code, messages, text):
        """Each turn starts the program anew."""
        model.script(refund, relays)
        messages.append({"role": "user", "content": text})
        exec(code, program := {})
        return program["answer"](messages, "chat-1")

    with ModelServer() as model:
        for name, value in environment(live_server, agent, model).items():
            monkeypatch.setenv(name, value)
        turn(BEFORE, [], "refund 12.50 for order A7")
        assert refunds.pop() == {"order_id": "A7", "amount": 12.5}
        messages = []
        question = turn(AFTER, messages, "refund 12.50 for order A7")
        assert ("A7" in question, "12.5" in question, refunds) == (True, True, [])
        assert turn(AFTER, messages, "yes") == "That's done."
    assert json.dumps(refunds) == '[{"order_id": "A7", "amount": 12.5}]'
    assert Request.objects.get().status == "succeeded"


def environment(live_server, agent, model):
    return {
        "INTERLOCK_URL": live_server.url,
        "INTERLOCK_KEY": Gate(agent).key,
        "INTERLOCK_MODEL": "scripted",
        "OPENAI_BASE_URL": model.url,
        "OPENAI_API_KEY": "sk-loopback",
        "NO_PROXY": "127.0.0.1,localhost",
    }


@pytest.mark.sweep
@pytest.mark.parametrize("example", ["openai_loop.py", "langgraph_agent.py"])
def test_an_example_holds_a_conversation(example, live_server, desk):
    agent, refund = publish(refund_desk(), "refund-desk"), calls("refund_order", order_id="A1001")
    steps = [calls("track_order", order_id="A1003"), calls("refund_order", order_id="A1004"), refund, refund]
    with ModelServer(*(reply for step in steps for reply in (step, relays))) as model:
        ran = subprocess.run(
            [sys.executable, ROOT / "docs/integrating" / example],
            input="where is A1003\nrefund A1004\nrefund A1001\nyes\n",
            env={"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT)}
            | environment(live_server, agent, model),
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert ran.stdout.splitlines() == [
        "Order A1003 is on its way.",
        "I can only help with your own orders.",
        "Shall I refund 20.5 for order A1001?",
        "[refunded 20.5 for A1001]",
        "Order A1001 is refunded.",
    ], ran.stderr


def test_the_snippet_on_the_keys_page_runs(live_server, desk, settings, monkeypatch):
    settings.INTERLOCK_URL = live_server.url
    page = page_of(desk, name="bot")
    monkeypatch.setenv("INTERLOCK_KEY", page["secret"])
    program = {
        "track_order": lambda order_id: "here",
        "refund_order": print,
        "customer_id": "c1",
        "chat_id": "chat",
        "messages": [{"role": "user", "content": "where is A1001"}],
        "reply": SimpleNamespace(
            tool_calls=[{"id": "1", "name": "track_order", "args": {"order_id": "A1001"}}]
        ),
    }
    exec(page["snippet"], program)
    assert json.loads(program["messages"][-1]["content"])["result"] == "here"

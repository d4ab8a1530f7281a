import asyncio
import json
import os
import subprocess
import sys
from operator import methodcaller

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from console.client import ApiError, AsyncClient, Client, Unavailable
from tests.agents import Gate, publish, refund_desk
from tests.client.guard.chats import WHO, call
from tests.gate.test_observing import observe
from tests.manual.pages import ROOT, blocks_of


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)  # The public way works once in a process.
    return exporter.get_finished_spans


def said(text):
    return [{"role": "user", "content": text}]


def test_a_decision_is_a_span_in_the_callers_trace(live_server, gate, flavour, spans):
    asked = methodcaller("decide", "refund", {"order_id": "A1001"}, **WHO)

    async def decide():
        async with AsyncClient(live_server.url, "desk", gate.key) as client:
            return await asked(client)

    with (
        Client(live_server.url, "desk", gate.key) as client,
        trace.get_tracer("shop").start_as_current_span("turn") as turn,
    ):
        answer = asked(client) if flavour == "blocking" else asyncio.run(decide())
    span, _ = spans()
    assert (span.name, span.parent) == ("interlock.decide", turn.get_span_context())
    assert dict(span.attributes) == {
        "interlock.agent": "desk",
        "interlock.tool": "refund_order",
        "interlock.status": "awaiting_confirmation",
        "interlock.action": "ACT_REFUND",
        "interlock.rule": "R5",
        "interlock.version": 1,
        "interlock.request_id": answer.request_id,
    }


def test_a_hold_keeps_the_version_that_decided_it(live_server, gate, connect, spans):
    client = connect(live_server.url, gate.key)
    held = client.decide("refund", {"order_id": "A1001"}, **WHO)
    publish(refund_desk() | {"name": "Another"})
    client.claim(held.request_id)
    client.decide("track", {"order_id": "A1001"}, **WHO)
    assert [span.attributes["interlock.version"] for span in spans()] == [1, 1, 2]


def test_the_guards_spans_name_a_refused_tool_and_hold_no_values(live_server, gate, connect, spans):
    def track_order(order_id):
        raise ValueError(f"hunter2 {order_id}")

    calls = [call("refund_order", order_id="A1004"), call("track_order", order_id="A1001"), call("4111 1111")]
    guard = connect(live_server.url, gate.key, [track_order])
    guard.run(calls, said("A1004 and A1001, hunter2"), **WHO | {"conversation_id": "hunter2"})
    assert [(one.name, one.attributes.get("interlock.tool")) for one in spans()] == [
        ("interlock.decide", "refund_order"),
        ("interlock.decide", "track_order"),
        ("interlock.report", "track_order"),
        ("interlock.decide", None),
    ]
    exported = "".join(one.to_json() for one in spans())
    assert not [word for word in ("A100", "hunter2", "4111 ", '"c1"', gate.key) if word in exported]


@pytest.mark.parametrize("observing", [False, True])
def test_a_name_that_the_model_made_up_is_in_no_span(live_server, desk, gate, connect, spans, observing):
    observe(desk, observing)
    connect(live_server.url, gate.key, []).run([call("pay_ann.smith_4111111111111111")], said("Hi"), **WHO)
    assert {one.attributes.get("interlock.tool") for one in spans()} == {None}


def test_an_observed_call_says_what_enforcing_would_have_done(live_server, desk, gate, connect, spans):
    observe(desk)
    connect(live_server.url, gate.key).decide(tool_call=call("refund_order", order_id="A1004"), **WHO)
    found = [spans()[0].attributes[f"interlock.{name}"] for name in ("status", "observed_status", "rule")]
    assert found == ["granted", "replied", "R2"]


@pytest.mark.parametrize(
    ("fault", "error", "kind"),
    [
        ((400, '{"code": "invalid", "error": "hunter2"}'), ApiError, "invalid"),
        ((500,), Unavailable, "Unavailable"),
    ],
)
def test_an_error_is_recorded_without_its_text(dead_end, connect, spans, fault, error, kind):
    dead_end.faults["decisions"] = [fault]
    with pytest.raises(error):
        connect(dead_end.url, "key").decide("refund", **WHO)
    (span,) = spans()
    assert dict(span.attributes) == {"interlock.agent": "desk", "error.type": kind}
    assert (span.status.is_ok, span.status.description, span.events) == (False, None, ())


def output_of(program, live_server):
    key = Gate(publish(refund_desk(), "refund-desk")).key
    env = {"PATH": os.environ["PATH"], "INTERLOCK_URL": live_server.url, "INTERLOCK_KEY": key}
    return subprocess.check_output([sys.executable, "-c", program], env=env, cwd=ROOT, text=True)


def test_the_manuals_program_prints_the_span(live_server, desk):
    (program,) = blocks_of("tracing.md", "python")
    span, _ = json.JSONDecoder().raw_decode(output_of(program, live_server))
    assert span["parent_id"] and span["attributes"]["interlock.status"] == "awaiting_confirmation"


def test_a_program_that_does_not_trace_imports_no_opentelemetry_and_no_framework(live_server, desk):
    program = """
import os, sys
from console.client import Client
client = Client(os.environ["INTERLOCK_URL"], "refund-desk", os.environ["INTERLOCK_KEY"])
print(client.decide("track", {}, conversation_id="c", context={"customer_id": "c1"}).status)
print(*sys.modules.keys() & {"opentelemetry", "agents", "langchain_core", "claude_agent_sdk"})
"""
    assert output_of(program, live_server).split() == ["asked"]

"""OpenTelemetry spans for the calls to the gate. They hold names and ids, and never a value or a message."""

import os
import re
import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .answers import Answer, Data
from .errors import ApiError

_NAMES = {"turns": "turn", "decisions": "decide", "executions": "report"}
# A model writes a tool's name, so that of a tool which the rules do not know may hold anything.
_TOOL_NAME = re.compile(r"[A-Za-z_][\w./-]{0,127}", re.ASCII)
_own_provider: Any = None


async def traced(agent: str, route: str, body: Data, call: Callable[[], Awaitable[Answer]]) -> Answer:
    """Makes the call in a span. A program that has not imported OpenTelemetry has no trace to put one in."""
    if (trace := sys.modules.get("opentelemetry.trace")) is None:
        return await call()
    last = route.rpartition("/")[2]
    with trace.get_tracer("interlock", tracer_provider=_own_provider).start_as_current_span(
        f"interlock.{_NAMES.get(last, last)}",
        kind=trace.SpanKind.CLIENT,
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        if not span.is_recording():
            return await call()
        span.set_attributes(_named(agent=agent))
        try:
            answer = await call()
        except Exception as error:
            kind = error.code if isinstance(error, ApiError) else type(error).__name__
            span.set_attribute("error.type", kind)
            span.set_status(trace.StatusCode.ERROR)
            raise
        span.set_attributes(_attributes_of(answer, body))
        return answer


def _proposed_tool(body: Data) -> str:
    call: Any = body.get("tool_call") or {}
    return str(call.get("function", call).get("name") or "")


def _attributes_of(answer: Answer, body: Data) -> Data:
    decision = answer.observed.decision if answer.observed else answer.decision
    tool = answer.decision.tool or _proposed_tool(body)
    is_known = decision.rule or decision.missing or answer.lookups
    return _named(
        status=answer.status,
        observed_status=answer.observed and answer.observed.status,
        tool=is_known and _TOOL_NAME.fullmatch(tool) and tool,
        action=decision.action,
        rule=decision.rule,
        version=answer.version,
        request_id=answer.request_id,
    )


def _named(**values: object) -> Data:
    return {f"interlock.{name}": value for name, value in values.items() if value}


@contextmanager
def within(carrier: Mapping[str, Any]) -> Iterator[None]:
    """Continues the trace that another program names in `traceparent`, if it does."""
    from opentelemetry import context
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    headers = {name: value for name, value in carrier.items() if isinstance(value, str)}
    token = context.attach(TraceContextTextMapPropagator().extract(headers, context.get_current()))
    try:
        yield
    finally:
        context.detach(token)


@contextmanager
def exporting() -> Iterator[None]:
    """For a command of ours: sends these spans to the environment's OTLP endpoint, if it names one.

    The provider is not made global, since other libraries' spans may hold the text of errors.
    """
    global _own_provider
    if not any(os.environ.get(f"OTEL_EXPORTER_OTLP_{name}") for name in ("ENDPOINT", "TRACES_ENDPOINT")):
        yield
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        print("No spans are sent: install Interlock with its `otel` extra.", file=sys.stderr)
    else:
        name = os.environ.get("OTEL_SERVICE_NAME") or "interlock"
        _own_provider = TracerProvider(resource=Resource.create({"service.name": name}))
        _own_provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    try:
        yield
    finally:
        if _own_provider:
            _own_provider.shutdown()
        _own_provider = None

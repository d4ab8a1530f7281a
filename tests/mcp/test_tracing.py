import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.mcp.parts import through_stdio
from tests.mcp.shop import MODERN
from tests.mcp.test_the_command import environment, slow

TRACE, PARENT = "12" * 16, "34" * 8


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.spans += [span for a in sent.resource_spans for b in a.scope_spans for span in b.spans]
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector():
    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        server.spans = []
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@slow
def test_the_command_exports_only_its_decisions_within_the_callers_trace(rig, collector, revision):
    rig.open_shop(MODERN)
    arguments = ["mcp", "--agent", "shop", "--upstream", rig.shop_url]
    endpoint = f"http://127.0.0.1:{collector.server_port}"
    env = environment(rig, OTEL_EXPORTER_OTLP_ENDPOINT=endpoint)
    with through_stdio(rig.portal, arguments, env, revision, None) as client:
        for parent in (f"00-{TRACE}-{PARENT}-01", "nonsense"):
            client.call_tool("refund", {"order_id": "A1", "amount": 900}, meta={"traceparent": parent})
    assert {span.name for span in collector.spans} == {"interlock.decide"}
    first, *_, last = collector.spans
    assert (first.trace_id.hex(), first.parent_span_id.hex(), last.parent_span_id) == (TRACE, PARENT, b"")
    found = {one.key: one.value.string_value for one in last.attributes}
    assert (found["interlock.tool"], found["interlock.status"]) == ("refund", "replied")

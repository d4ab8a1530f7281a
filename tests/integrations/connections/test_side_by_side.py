"""The servers here answer only once enough calls are waiting at the same time, so nothing is timed."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from rules_app.language.llm import transport
from tests.agents import Gate, publish
from tests.integrations.connections.remote import serving_remote
from tests.language.model_server import ModelServer, words

NAMES = ["stock", "price", "owner"]
BOOK = {
    "lookups": {name: {"connection": "remote", "get": f"/{name}"} for name in NAMES},
    "fields": {
        f"has_{name}": {"type": "boolean", "from": "state", "expr": f"{name} != null"} for name in NAMES
    },
    "actions": {"ACT_USE": {"level": "reversible"}},
    "rules": [{"id": "R1", "when": {f"has_{name}": True for name in NAMES}, "action": "ACT_USE"}],
}
PATIENCE = 60


@pytest.fixture
def remote(db, settings):
    """Notes the client's port of each lookup."""
    settings.INTERLOCK_LOOKUP_SECONDS = PATIENCE
    together = threading.Barrier(len(NAMES), timeout=PATIENCE)

    def answer_when_all_wait(request):
        server.ports.append(request.client_address[1])
        together.wait()
        request.answer()

    with serving_remote() as server:
        server.ports, server.behave = [], answer_when_all_wait
        yield server


def test_independent_lookups_run_side_by_side_on_sockets_that_the_next_decision_uses_again(remote):
    gate = Gate(publish(BOOK))
    assert [gate.decide("use", {})["status"] for _ in range(4)] == ["granted"] * 4
    assert (len(remote.ports), len(set(remote.ports))) == (12, 3)


def test_many_model_calls_wait_at_once_and_lookups_go_on_meanwhile(remote):
    gate, count = Gate(publish(BOOK)), 120
    all_waiting, released = threading.Barrier(count + 1, timeout=PATIENCE), threading.Event()

    def answer_when_released(body):
        all_waiting.wait()
        released.wait(PATIENCE)
        return words("Done.")

    with ModelServer(answer_when_released) as model, ThreadPoolExecutor(count) as threads:
        calls = [threads.submit(transport.post, model.endpoint(), {}, 2 * PATIENCE) for _ in range(count)]
        all_waiting.wait()
        status, still_waiting = gate.decide("use", {})["status"], sum(not call.done() for call in calls)
        released.set()
        assert (status, still_waiting) == ("granted", count)
        assert {call.result().status for call in calls} == {200}

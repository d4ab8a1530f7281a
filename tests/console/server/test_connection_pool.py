import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from django.db import connection, connections, transaction
from django.http import HttpResponse, StreamingHttpResponse

from audit_app.models import Selection
from console.server.connection_pool import POOL_SIZE, ConnectionPool
from rules_app import waits
from rules_app.examples import REFUND_DESK
from tests.language.model_server import ModelServer, understood, words
from tests.processes import api, wait_for


@pytest.fixture
def serve(transactional_db):
    """Runs a view in a thread of its own, on a server with one database connection."""
    pool = ConnectionPool(lambda environ, _: environ["view"](), size=1)
    (pooled,) = pool._free
    with ThreadPoolExecutor(8) as threads:
        yield lambda view, then=list: threads.submit(lambda: then(pool({"view": view}, None))), pool
    assert pool._free == [pooled]
    pooled.close()


def counted():
    return HttpResponse(str(Selection.objects.count()))


def test_a_request_that_waits_lends_its_connection_and_gets_one_back(serve):
    (send, _), used, aside, go_on = serve, [], threading.Event(), threading.Event()

    def slow():
        used.append(connections["default"])
        with waits.connection_released(), waits.connection_released():
            aside.set()
            assert go_on.wait(60)
        return counted()

    def quick():
        used.append(connections["default"])
        return HttpResponse(Selection.objects.create().title)

    first = send(slow)
    assert aside.wait(60)
    send(quick).result(60)
    go_on.set()
    assert (first.result(60), used[0] is used[1]) == ([b"1"], True)


def test_a_transaction_keeps_its_connection_and_others_follow_in_order(serve):
    (send, pool), order, inside, go_on = serve, [], threading.Event(), threading.Event()

    def holding():
        with transaction.atomic(), waits.connection_released():
            inside.set()
            assert go_on.wait(60) and connection.in_atomic_block
        return counted()

    sent = [send(holding)]
    assert inside.wait(60)
    for number in range(3):
        sent.append(send(lambda number=number: order.append(number) or counted()))
        wait_for(lambda: len(pool._queue) == len(sent) - 1)
    go_on.set()
    assert ([one.result(60) for one in sent], order) == ([[b"0"]] * 4, [0, 1, 2])


def test_a_failure_or_an_abandoned_download_frees_its_connection(serve):
    send, _ = serve

    def download():
        return StreamingHttpResponse(str(Selection.objects.count()) for _ in range(3))

    assert isinstance(send(lambda: 1 / 0).exception(60), ZeroDivisionError)
    assert send(download).result(60) == [b"0"] * 3
    assert send(download, lambda body: next(iter(body))).result(60) == b"0"
    assert send(counted).result(60) == [b"0"]


def test_the_gate_answers_while_more_turns_than_connections_wait_on_a_model(install):
    many, release = 2 * POOL_SIZE + 5, threading.Event()

    def held(body):
        release.wait(120)
        return understood(None)

    install.output("load", REFUND_DESK.rulebook, "--agent", "desk", "--publish")
    key = install.output("key", "create", "--agent", "desk").split()[-1]
    with ModelServer(held, phrasing=[words("")]) as model, ThreadPoolExecutor(many) as threads:
        url, _ = install.serve(INTERLOCK_MODEL="m", OPENAI_BASE_URL=model.url, INTERLOCK_TURN_SECONDS="120")
        for _ in range(many):
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as abandoned:
                abandoned.sendall(b"GET /static/vendor/htmx/htmx.min.js HTTP/1.1\r\nHost: localhost\r\n\r\n")
                assert abandoned.recv(12) == b"HTTP/1.1 200"
        with api(url, "desk", key) as client:
            try:
                turns = [
                    threads.submit(
                        client.post, "turns", json={"conversation_id": f"c{n}", "message": "Hello"}
                    )
                    for n in range(many)
                ]
                wait_for(lambda: len(model.requests) == many)
                answer = client.post("decisions", json={"conversation_id": "other", "intent": "hours"})
                assert (answer.status_code, any(turn.done() for turn in turns)) == (200, False)
            finally:
                release.set()
            assert {turn.result().status_code for turn in turns} == {200}

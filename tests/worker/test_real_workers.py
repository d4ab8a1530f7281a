"""Real servers, Celery workers and Redis, killed at the worst moment."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from celery import Celery
from redis import Redis as Broker

from rules_app import engine
from rules_app.worker import dispatch
from tests.agents import refund_desk
from tests.processes import Redis, api, wait_for
from tests.scripted_shop import Writes


@pytest.fixture
def redis(install):
    server = Redis()
    install.environment["CELERY_BROKER_URL"] = server.url
    yield server
    server.stop()


@pytest.fixture
def open_desk(install, shop_server, tmp_path):
    def open_it(**refund):
        document = refund_desk()
        document["actions"]["ACT_REFUND"] |= refund
        (tmp_path / "desk.json").write_text(engine.dump_json(document))
        install.environment["INTERLOCK_ACTION_SECONDS"] = "4"
        install.output("connection", "add", "shop", shop_server.url)
        install.output("load", tmp_path / "desk.json", "--agent", "desk", "--publish")
        return api(install.serve()[0], "desk", install.output("key", "create", "--agent", "desk").strip())

    return open_it


def hold(gate, *, execute=True):
    body = {"conversation_id": "c", "intent": "refund", "entities": {"order_id": "A1001"}, "execute": execute}
    answer = gate.post("decisions", json=body | {"context": {"customer_id": "c1"}}).json()
    return f"requests/{answer['request_id']}"


def confirm(gate, request):
    return gate.post(f"{request}/confirm", json={"answer": "yes"}).json()["status"]


def becomes(gate, request, status):
    return wait_for(lambda: gate.get(request).json()["status"] == status, 90)


def leave_for_a_worker(gate):
    """A request that is ready to run only after its caller has gone."""
    blocker, request = hold(gate, execute=False), hold(gate)
    assert (confirm(gate, blocker), confirm(gate, request)) == ("granted", "ready")
    gate.post(f"{blocker}/executions", json={"status": "failed"})
    return request


def test_with_no_broker_the_servers_own_thread_tries_again(open_desk, shop):
    writes, gate = Writes(shop, 500), open_desk(idempotent=True)
    request = hold(gate)
    assert confirm(gate, request) == "unknown"
    becomes(gate, request, "succeeded")
    assert (len(writes.seen), len(shop.effects)) == (2, 1)


def test_a_server_killed_mid_call_leaves_unknown_and_no_second_call(open_desk, install, shop):
    writes, gate = Writes(shop, "hang"), open_desk()
    request = hold(gate)
    with ThreadPoolExecutor() as pool:
        confirming = pool.submit(confirm, gate, request)
        wait_for(lambda: writes.seen)
        install.kill(install.processes[0])
    assert isinstance(confirming.exception(), httpx2.TransportError)
    writes.released.set()
    gate.base_url = f"{install.serve()[0]}/api/v1/agents/desk/"
    becomes(gate, request, "unknown")
    assert (confirm(gate, request), len(writes.seen)) == ("unknown", 1)


def test_a_worker_killed_mid_call_leaves_unknown_and_no_second_call(redis, open_desk, install, shop):
    redis.start()
    writes, gate = Writes(shop, "hang"), open_desk()
    worker, _ = install.start("worker", "--concurrency", "1")
    request = leave_for_a_worker(gate)
    wait_for(lambda: writes.seen, 90)
    install.kill(worker)
    writes.released.set()
    install.start("worker", "--concurrency", "1")
    becomes(gate, request, "unknown")
    wait_for(lambda: install.count("Job") == 0, 90)
    assert (gate.get(request).json()["status"], len(writes.seen)) == ("unknown", 1)


def test_a_worker_finishes_its_job_when_all_its_processes_are_signalled(redis, open_desk, install, shop):
    redis.start()
    writes, gate = Writes(shop, "hang"), open_desk()
    worker, _ = install.start("worker", "--concurrency", "1", INTERLOCK_ACTION_SECONDS="60")
    request = leave_for_a_worker(gate)
    wait_for(lambda: writes.seen, 90)
    for sent in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        os.killpg(worker.pid, sent)
    writes.released.set()
    assert (worker.wait(90), gate.get(request).json()["status"], len(writes.seen)) == (0, "succeeded", 1)


def test_with_redis_down_requests_are_answered_and_their_jobs_wait(redis, open_desk, install, shop):
    gate = open_desk()
    request = leave_for_a_worker(gate)
    turn = {"conversation_id": "t", "message": "where is my order A1003", "context": {"customer_id": "c1"}}
    assert gate.post("turns", json=turn).json()["status"] == "succeeded"
    assert (gate.get(request).json()["status"], shop.effects) == ("ready", [])
    # With no server left to sweep, only the scheduler can have the job announced.
    install.kill(install.processes[0])
    redis.start()
    install.start("worker", "--concurrency", "1")
    install.start("scheduler")
    wait_for(lambda: shop.effects and install.count("Job") == 0, 90)
    assert len(shop.effects) == 1


def test_a_worker_that_holds_a_message_outlives_redis(redis, open_desk, install, shop):
    redis.start()
    gate, (worker, _) = open_desk(), install.start("worker", "--concurrency", "1")
    with Celery(broker=redis.url, set_as_current=False) as app, Broker.from_url(redis.url) as broker:
        app.send_task(dispatch.RUN_TASK, [0], queue="interlock", countdown=600)
        wait_for(lambda: not broker.llen("interlock"), 90)
        wait_for(lambda: any(client["cmd"] == "brpop" for client in broker.client_list()), 90)
    redis.stop()
    redis.start()
    leave_for_a_worker(gate)
    wait_for(lambda: shop.effects or worker.poll() is not None, 90)
    assert (worker.poll(), len(shop.effects)) == (None, 1)


def test_with_no_worker_the_brokers_queue_stops_growing(settings, monkeypatch):
    monkeypatch.setattr(dispatch, "MAX_IN_BROKER", 3)
    monkeypatch.setattr(dispatch, "_celery", dispatch._celery.__wrapped__)
    with Redis() as server, Broker.from_url(server.url) as broker:
        settings.CELERY_BROKER_URL = server.url
        for job_id in range(5):
            dispatch._send(job_id)
        assert broker.llen(settings.CELERY_TASK_DEFAULT_QUEUE) == 3

"""Stopping a server: it hears the signal, and finishes what it has begun."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

from rules_app import engine
from tests.agents import refund_desk
from tests.processes import api, wait_for
from tests.scripted_shop import Writes

SECRET = "jo.bloggs@example.com"

JOB_THAT_OUTLASTS_THE_MAIN_THREAD = """
import sys, threading, time
import django, httpx2
django.setup()
from rules_app.integrations.connections.transport import exchange
from rules_app.store.jobs.queue import announcers
from rules_app.worker import dispatch

def run_job(_):
    begun.set()
    time.sleep(0.3)
    print(exchange([httpx2.Request("GET", sys.argv[1])], seconds=30, limit=10_000, once=True)[0].status)

begun, dispatch.run_job = threading.Event(), run_job
dispatch.start_dispatching()
announcers[0](1)
begun.wait()
"""


def serve_a_held_refund(install, shop_server, tmp_path):
    (tmp_path / "desk.json").write_text(engine.dump_json(refund_desk()))
    install.output("connection", "add", "shop", shop_server.url)
    install.output("load", tmp_path / "desk.json", "--agent", "desk", "--publish")
    key = install.output("key", "create", "--agent", "desk").strip()
    url, _ = install.serve(
        INTERLOCK_LOG_FORMAT="json", INTERLOCK_LOG_LEVEL="info", INTERLOCK_ACTION_SECONDS="60"
    )
    gate, server = api(url, "desk", key), install.processes[0]
    body = {"conversation_id": "c", "intent": "refund", "entities": {"order_id": "A1001", "note": SECRET}}
    held = gate.post("decisions", json=body | {"context": {"customer_id": "c1"}, "execute": True}).json()
    return gate, server, held["request_id"]


def answered(tmp_path):
    lines = [
        json.loads(line) for line in (tmp_path / "home-0.log").read_text().splitlines() if "api/v1" in line
    ]
    return [(line["request_id"], line["status"]) for line in lines]


@contextmanager
def a_refund_under_way(install, shop_server, tmp_path):
    """Yields the server and the request's id. The refund must then succeed, and the server exit."""
    gate, server, request_id = serve_a_held_refund(install, shop_server, tmp_path)
    writes = Writes(shop_server.shop, "hang")
    with ThreadPoolExecutor() as pool:
        confirming = pool.submit(gate.post, f"requests/{request_id}/confirm", json={"answer": "yes"})
        wait_for(lambda: writes.seen)
        try:
            yield server, request_id
        finally:
            writes.released.set()
    assert (confirming.result().json()["status"], server.wait(60)) == ("succeeded", 0)


def test_on_sigterm_an_action_under_way_ends_and_the_log_names_its_request(install, shop_server, tmp_path):
    with a_refund_under_way(install, shop_server, tmp_path) as (server, request_id):
        server.send_signal(signal.SIGTERM)
        with pytest.raises(subprocess.TimeoutExpired):
            server.wait(1)
    assert answered(tmp_path) == [(request_id, 200)] * 2
    assert SECRET not in (tmp_path / "home-0.log").read_text()


@pytest.mark.slow
def test_an_action_ends_though_its_caller_has_hung_up(install, shop_server, tmp_path):
    gate, server, request_id = serve_a_held_refund(install, shop_server, tmp_path)
    writes = Writes(shop_server.shop, "hang")
    with closing(HTTPConnection(gate.base_url.host, gate.base_url.port)) as caller:
        headers = {"Authorization": gate.headers["Authorization"], "Content-Type": "application/json"}
        caller.request(
            "POST", f"{gate.base_url.path}requests/{request_id}/confirm", '{"answer": "yes"}', headers
        )
        wait_for(lambda: writes.seen)
    server.terminate()
    with pytest.raises(subprocess.TimeoutExpired):
        server.wait(1)
    writes.released.set()
    assert (server.wait(60), answered(tmp_path)) == (0, [(request_id, 200)] * 2)


@pytest.mark.slow
def test_an_action_under_way_ends_whatever_its_terminal_sends(install, shop_server, tmp_path):
    with a_refund_under_way(install, shop_server, tmp_path) as (server, _):
        for sent in [signal.SIGHUP] + [signal.SIGINT] * 4:
            os.killpg(server.pid, sent)
            time.sleep(0.2)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc")
@pytest.mark.parametrize("process", ["the command", "its child"])
def test_a_signal_is_heard_whichever_thread_it_reaches(install, process):
    install.serve()
    server = install.processes[0]
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    (child,) = (int(pid) for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes())
    pid = child if process == "its child" else server.pid
    threads = [int(thread.name) for thread in Path(f"/proc/{pid}/task").iterdir()]
    assert threads[0] == pid
    # Linux gives a process's signal to the thread whose id it was sent to.
    os.kill(threads[1], signal.SIGTERM)
    wait_for(lambda: not Path(f"/proc/{child}").exists())


def test_a_job_that_runs_as_the_process_ends_can_still_reach_a_host_by_name(shop_server, tmp_path):
    url = shop_server.url.replace("127.0.0.1", "localhost") + "/orders/A1001"
    variables = {"INTERLOCK_HOME": str(tmp_path), "DJANGO_SETTINGS_MODULE": "console.settings"}
    result = subprocess.run(
        [sys.executable, "-c", JOB_THAT_OUTLASTS_THE_MAIN_THREAD, url],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert (result.stdout, result.stderr) == ("200\n", "")

"""The gate and the console while 100 turns wait on a model that takes 5 s, beside the same with none waiting.

    python benchmarks/slow_model.py
    DATABASE_URL=postgresql:///postgres python benchmarks/slow_model.py

It exits 1 if either is more than twice as slow.
"""

import argparse
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from statistics import fmean, quantiles
from uuid import uuid4

from serving import AGENT, calls, send, served

from tests.language.model_server import ModelServer, understood, words

TARGET, TURNS, MODEL_SECONDS = 2, 100, 5


def slowly(reply):
    return lambda _: time.sleep(MODEL_SECONDS) or reply


def console_page():
    from django.test import Client

    from console.models import User
    from rules_app.models import Agent

    browser, address = Client(), Agent.objects.get().live.get_absolute_url()
    browser.force_login(User.objects.create_superuser("benchmark"))
    cookie = {"Cookie": f"sessionid={browser.cookies['sessionid'].value}"}
    return lambda connection: send(connection, address, None, cookie)


def probe(port: int, probes: dict, times: dict, going_on) -> None:
    connection = HTTPConnection("127.0.0.1", port)
    while going_on():
        for name, call in probes.items():
            started = time.perf_counter()
            call(connection)
            times.setdefault(name, []).append(time.perf_counter() - started)


def turn(port: int, headers: dict[str, str]) -> float:
    started, said = (
        time.perf_counter(),
        {"conversation_id": str(uuid4()), "message": "A voucher for 20, please"},
    )
    text = json.dumps(said | {"context": {"customer_id": "c1"}})
    answer = send(HTTPConnection("127.0.0.1", port), f"{AGENT}/turns", text, headers)
    assert b'"rule": "R2"' in answer, answer
    return time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    rounds, idle, busy, turns = parser.parse_args().rounds, {}, {}, []
    with ModelServer(slowly(understood("voucher", amount=20)), phrasing=[slowly(words(""))]) as model:
        os.environ.update(INTERLOCK_MODEL="slow", OPENAI_BASE_URL=model.url, OPENAI_API_KEY="sk-loopback")
        with served() as (port, headers), ThreadPoolExecutor(TURNS) as customers:
            probes = {"The gate": calls(headers)["Gate"], "The grid": console_page()}
            first = customers.submit(turn, port, headers)
            probe(port, probes, {}, lambda: not first.done())
            for _ in range(rounds):
                end = time.monotonic() + MODEL_SECONDS
                probe(port, probes, idle, lambda end=end: time.monotonic() < end)
                sent = [customers.submit(turn, port, headers) for _ in range(TURNS)]
                probe(port, probes, busy, lambda sent=sent: not all(one.done() for one in sent))
                turns += [one.result() for one in sent]
    print("| Call | Measure | Alone, ms | Beside the turns, ms | Ratio |\n|---|---|--:|--:|--:|")
    measures = {
        "mean": fmean,
        "p50": lambda t: quantiles(t, n=100)[49],
        "p99": lambda t: quantiles(t, n=100)[98],
    }
    for name in probes:
        for label, measure in measures.items():
            alone, beside = (1000 * measure(times[name]) for times in (idle, busy))
            print(f"| {name} | {label} | {alone:.1f} | {beside:.1f} | {beside / alone:.2f}× |")
    print(f"\nThe turns took {min(turns):.1f} to {max(turns):.1f} s.")
    return int(any(fmean(busy[name]) > TARGET * fmean(idle[name]) for name in probes))


if __name__ == "__main__":
    sys.exit(main())

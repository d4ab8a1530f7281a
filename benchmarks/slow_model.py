"""The gate and the console while 100 turns wait on a model that takes 5 s, beside the same with none waiting.

    python benchmarks/slow_model.py
    DATABASE_URL=postgresql:///postgres python benchmarks/slow_model.py

It exits 1 if either is more than twice as slow, on average, while all the turns wait.
"""

import argparse
import json
import os
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from statistics import fmean, quantiles
from uuid import uuid4

from serving import AGENT, decide, send, served

from tests.language.model_server import ModelServer, understood, words

TARGET, TURNS, MODEL_SECONDS = 2, 100, 5
ALONE, WAITING, THROUGHOUT = "Alone", "While all the turns wait", "From the first sent to the last answered"
_at_the_model: list[object] = []


def slowly(reply):
    def answer(body):
        _at_the_model.append(body)
        time.sleep(MODEL_SECONDS)
        _at_the_model.pop()
        return reply

    return answer


def console_page():
    from django.test import Client

    from console.models import User
    from rules_app.models import Agent

    browser, address = Client(), Agent.objects.get().live.get_absolute_url()
    browser.force_login(User.objects.create_superuser("benchmark"))
    cookie = {"Cookie": f"sessionid={browser.cookies['sessionid'].value}"}
    return lambda connection: send(connection, address, None, cookie)


def probe(port: int, probes: dict, times: dict, period: str, going_on) -> None:
    """A call that begins while all the turns wait counts for that period too."""
    connection = HTTPConnection("127.0.0.1", port)
    while going_on():
        for name, call in probes.items():
            periods = [period, WAITING] if len(_at_the_model) == TURNS else [period]
            started = time.perf_counter()
            call(connection)
            for one in periods:
                times[name, one].append(1000 * (time.perf_counter() - started))


def turn(port: int, headers: dict[str, str]) -> float:
    started = time.perf_counter()
    said = {"conversation_id": str(uuid4()), "message": "A voucher for 20, please"}
    text = json.dumps(said | {"context": {"customer_id": "c1"}})
    answer = send(HTTPConnection("127.0.0.1", port), f"{AGENT}/turns", text, headers)
    assert b'"rule": "R2"' in answer, answer
    return time.perf_counter() - started


def report(name: str, times: dict) -> float:
    for period in (ALONE, WAITING, THROUGHOUT):
        taken = times[name, period]
        cuts, ratio = quantiles(taken, n=100), fmean(taken) / fmean(times[name, ALONE])
        print(f"| {name} | {period} | {fmean(taken):.1f} | {ratio:.2f}× | {cuts[49]:.1f} | {cuts[98]:.0f} |")
    return fmean(times[name, WAITING]) / fmean(times[name, ALONE])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    rounds, times, turns = parser.parse_args().rounds, defaultdict(list), []
    with ModelServer(slowly(understood("voucher", amount=20)), phrasing=[slowly(words(""))]) as model:
        os.environ.update(INTERLOCK_MODEL="slow", OPENAI_BASE_URL=model.url, OPENAI_API_KEY="sk-loopback")
        with served() as (port, headers), ThreadPoolExecutor(TURNS) as customers:
            probes = {"The gate": lambda client: decide(client, headers), "The grid": console_page()}
            first = customers.submit(turn, port, headers)
            probe(port, probes, times, "Warming up", lambda: not first.done())
            for _ in range(rounds):
                end = time.monotonic() + MODEL_SECONDS
                probe(port, probes, times, ALONE, lambda end=end: time.monotonic() < end)
                sent = [customers.submit(turn, port, headers) for _ in range(TURNS)]
                probe(port, probes, times, THROUGHOUT, lambda sent=sent: not all(one.done() for one in sent))
                turns += [one.result() for one in sent]
    print("| Call | When | Mean, ms | Ratio | p50, ms | p99, ms |\n|---|---|--:|--:|--:|--:|")
    worst = max(report(name, times) for name in probes)
    print(f"\nThe turns took {min(turns):.1f} to {max(turns):.1f} s.")
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())

"""The soak's visits, shop and staff, on a server inside the test's own process."""

import time
from http.cookies import SimpleCookie
from itertools import count

import pytest
from django.test import Client

from benchmarks.soak.calls import Caller, Exchange, Journal
from benchmarks.soak.deployment import open_agent
from benchmarks.soak.model import Model
from benchmarks.soak.shop import CountingShop
from benchmarks.soak.staff import Staff
from benchmarks.soak.visits import Visit
from rules_app.examples import start_shop


class CallerInside(Caller):
    def send(self, path, text, headers, server=None):
        client, sent = Client(raise_request_exception=False), time.time()
        client.cookies = SimpleCookie(headers.get("Cookie"))
        method, rest = "GET" if text is None else "POST", {n: v for n, v in headers.items() if n != "Cookie"}
        response = client.generic(method, path, text or "", headers["Content-Type"], headers=rest)
        body = response.json() if response["Content-Type"] == "application/json" else response.text
        self.journal.exchanges.append(Exchange(path, sent, time.time(), response.status_code, body))
        return self.journal.exchanges[-1]


class NoChance:
    """The first of every choice: the customer says yes, and staff approve."""

    def __init__(self, by_console):
        self.random = lambda: 0 if by_console else 1

    def choice(self, options):
        return options[0]

    def choices(self, options, weights):
        return options[:1]


class Inside:
    def __init__(self, shop, key, cookies):
        self.shop, self.journal, self._numbers = shop, Journal(), count()
        self.caller = CallerInside([], key, self.journal)
        self.staff = Staff(self.caller, shop, cookies)

    def visit(self, *, by_console=True):
        return Visit(next(self._numbers), NoChance(by_console), self.caller, self.shop, self.staff, pool=None)


@pytest.fixture
def inside(db, settings):
    with Model(seed=0) as model, start_shop(CountingShop()) as server:
        settings.INTERLOCK_MODEL = {"base_url": model.url, "api_key": "", "model": "scripted"}
        yield Inside(server.shop, *open_agent(server.url))

"""An example at work over HTTP: its rulebook reads the shop, and its actions are sent there."""

import json
import re
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from urllib.parse import quote

import httpx2

from rules_app import engine
from rules_app.examples import start_shop

load = cache(engine.load)


class Desk:
    language = ""

    def __init__(self, rulebook, shop, client):
        self.rulebook, self.shop, self.client = rulebook, shop, client

    def decide(self, customer, intent, **entities):
        line = {"intent": intent, "entities": entities, "context": {"customer_id": customer}}
        situation = replace(self.rulebook.situation(line), now=datetime.now(UTC), language=self.language)
        return self.rulebook.evaluate(situation, engine.World(fetch=self._fetch))

    def run(self, evaluation):
        """Send the action that was decided, and give the words that report it."""
        action, params = evaluation.action, evaluation.decision.params
        ((method, path),) = action.spec.run.paths.items()
        path = re.sub(r"\{(\w+)\}", lambda found: quote(params[found[1]], safe=""), path)
        body = None if method == "get" else engine.dump_json(params)
        response = self.client.request(method.upper(), path, content=body)
        assert response.status_code == 200, response.text
        return action.say["done"].render(evaluation.facts.values | {"result": response.json()}, self.language)

    def _fetch(self, calls):
        responses = [self.client.get(call.path) for call in calls]
        return [None if r.status_code == 404 else json.loads(r.raise_for_status().text) for r in responses]


def connect(server):
    return httpx2.Client(base_url=server.url, trust_env=False)


@contextmanager
def open_desk(example, data=None):
    shop = example.make_shop(data)
    with start_shop(shop) as server, connect(server) as client:
        yield Desk(load(example.rulebook), shop, client)

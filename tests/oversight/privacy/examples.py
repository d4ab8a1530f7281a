"""The shipped examples, live, each with its shop."""

from contextlib import contextmanager

from rules_app import engine
from rules_app.examples import start_shop
from tests.agents import Gate, connect, publish


@contextmanager
def running(example):
    with start_shop(example.make_shop()) as server:
        connect(example.connection, server.url)
        agent = publish(engine.load(example.rulebook).document, example.slug)
        yield agent, Gate(agent)

import pytest

from rules_app.examples import start_shop
from tests.agents import connect, publish, run_jobs
from tests.assistants.runs.library import RULEBOOK, following, make_shop


@pytest.fixture
def shop_server():
    with start_shop(make_shop()) as server:
        yield server


@pytest.fixture
def desk(db, shop_server):
    connect("shop", shop_server.url)
    return publish(RULEBOOK)


@pytest.fixture
def drive(gate, model):
    """Runs the steps as far as they go, and gives the run."""

    def run(*steps, goal="Read my notes", **limits):
        model.script(following(*steps), phrasing=[])
        started = gate.ok("runs", {"goal": goal, "context": {"user_id": "u1"}} | limits)
        run_jobs()
        return gate.ok(f"runs/{started['run_id']}")

    return run

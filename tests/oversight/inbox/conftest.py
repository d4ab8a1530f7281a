import pytest

from rules_app import engine
from rules_app.examples import EXPENSES, start_shop
from rules_app.models import Agent
from tests.agents import connect, person, publish


@pytest.fixture
def ann(desk):
    return person("ann", desk, "approver", email="ann@example.com")


@pytest.fixture
def bob(desk):
    return person("bob", desk, "approver", email="bob@example.com")


@pytest.fixture
def payroll():
    with start_shop(EXPENSES.make_shop()) as server:
        yield server


@pytest.fixture
def expenses(db, payroll):
    connect("payroll", payroll.url)
    agent = publish(engine.load(EXPENSES.rulebook).document, "expenses")
    Agent.objects.filter(pk=agent.pk).update(takes_requests="everyone")
    return agent

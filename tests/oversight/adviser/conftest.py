import pytest

from tests.agents import person, publish, signed_in
from tests.oversight.adviser.cases import claims, wisely


@pytest.fixture
def agent(db):
    return publish(claims(), "claims")


@pytest.fixture
def boss(agent):
    return person("bo", agent, "administrator")


@pytest.fixture
def browser_of_boss(boss):
    return signed_in(boss)


@pytest.fixture
def wise(model):
    model.script(wisely, phrasing=[])
    return model

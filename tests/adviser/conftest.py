import pytest

from tests.adviser.cases import claims
from tests.agents import person, publish, signed_in


@pytest.fixture
def agent(db):
    return publish(claims(), "claims")


@pytest.fixture
def boss(agent):
    return person("bo", agent, "administrator")


@pytest.fixture
def browser_of_boss(boss):
    return signed_in(boss)

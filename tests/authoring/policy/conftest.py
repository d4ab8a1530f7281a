import pytest

from tests.agents import publish, signed_in
from tests.engine.policy.books import library


@pytest.fixture
def desk(db):
    return publish(library())


@pytest.fixture
def client(author):
    return signed_in(author)

import pytest

from tests.agents import (
    signed_in,
)
from tests.assistants.scans.scans import INVENTED, NOT_MINE, PROMISE, QUESTION, finds


@pytest.fixture
def model(model):
    model.script(finds(PROMISE, QUESTION, INVENTED, NOT_MINE))
    return model


@pytest.fixture
def client(author):
    return signed_in(author)

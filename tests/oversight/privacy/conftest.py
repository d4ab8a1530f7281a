import pytest

from tests.agents import person, signed_in


@pytest.fixture
def admin(desk):
    return signed_in(person("ann", desk, "administrator"))

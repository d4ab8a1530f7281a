import pytest

from tests.agents import person, signed_in


@pytest.fixture
def viewer(desk):
    return signed_in(person("vic", desk, "viewer"))

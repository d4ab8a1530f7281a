import pytest

from tests.agents import publish
from tests.assistants.scans.scans import document


@pytest.fixture
def desk(db):
    """The example workflow, live. The usual `author`, `draft` and `gate` belong to it."""
    return publish(document())

import pytest

from tests.agents import publish
from tests.authoring.transcripts.chats import document


@pytest.fixture
def desk(db):
    """It has no shop, since a replay calls nothing."""
    return publish(document())

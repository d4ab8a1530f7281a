import pytest

from tests.client.guard.chats import Chat


@pytest.fixture
def flavour():
    """The two share their logic, so only what calls a function is tested in both."""
    return "blocking"


@pytest.fixture
def chat(connect, relay, gate):
    return Chat(connect, relay.url, gate.key).say("It is about A1001, A1002, A1003 and A1004.")
